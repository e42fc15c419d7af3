package builtin

import (
	"context"

	"cairn/sql/types"
)

// Sequences is the part of Session that deals with sequences, which are known by
// their OIDs.
type Sequences interface {
	// NextValues advances a sequence once for each of values, and fills them in.
	// An identity column needs no privilege for that.
	NextValues(ctx context.Context, sequence uint32, values []int64, forIdentity bool) error
	SetValue(ctx context.Context, sequence uint32, value int64, called bool) error
	CurrentValue(sequence uint32) (int64, error)
	LastValue() (int64, error)
	// SequencePosition returns the value given last or, unless called, the one to give next.
	SequencePosition(sequence uint32) (value int64, called bool, err error)
	// OwnedSequence returns the qualified name of the sequence that a column owns,
	// or "". table is a name as SQL spells it.
	OwnedSequence(table, column string) (string, error)
}

// NextIdentity is nextval as the default of an identity column.
var NextIdentity = nextValueFunc(true)

func sequenceFunctions() []*Func {
	sequence := types.Regclass
	return []*Func{
		nextValueFunc(false),
		volatile(func1("currval", sequence, types.Int8, func(ctx *Context, oid int64) (int64, error) {
			return ctx.Session.CurrentValue(uint32(oid))
		})),
		volatile(func0("lastval", types.Int8, func(ctx *Context) (int64, error) { return ctx.Session.LastValue() })),
		volatile(func3("setval", sequence, types.Int8, types.Bool, types.Int8, setValue)),
		volatile(func2("setval", sequence, types.Int8, types.Int8, func(ctx *Context, oid, value int64) (int64, error) {
			return setValue(ctx, oid, value, 1)
		})),
		stable(func2("pg_get_serial_sequence", types.Text, types.Text, types.Text, ownedSequence)),
	}
}

func nextValueFunc(forIdentity bool) *Func {
	kernel := func(ctx *Context, args []*types.Vector, rows int, out *types.Vector) error {
		return nextValues(ctx, args, rows, out, forIdentity)
	}
	return &Func{Name: "nextval", Args: []types.Type{types.Regclass}, Result: types.Int8, Volatility: Volatile, Kernel: kernel}
}

// nextValues asks once for each run of rows that name the same sequence.
func nextValues(ctx *Context, args []*types.Vector, rows int, out *types.Vector, forIdentity bool) error {
	values, sequences := strictResults[int64](ctx, args, rows, out), args[0]
	for first, end := 0, 1; first < rows; first, end = end, end+1 {
		if sequences.IsNull(first) {
			continue
		}
		for end < rows && !sequences.IsNull(end) && sequences.Int(end) == sequences.Int(first) {
			end++
		}
		if err := ctx.Session.NextValues(ctx.Cancel, uint32(sequences.Int(first)), values[first:end], forIdentity); err != nil {
			return err
		}
	}
	return nil
}

func setValue(ctx *Context, oid, value, called int64) (int64, error) {
	return value, ctx.Session.SetValue(ctx.Cancel, uint32(oid), value, called != 0)
}

func ownedSequence(ctx *Context, table, column string) (string, error) {
	name, err := ctx.Session.OwnedSequence(table, column)
	if name == "" && err == nil {
		return "", errNull
	}
	return name, err
}
