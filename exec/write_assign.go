package exec

import (
	"slices"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// assignments is a compiled SET list, or the values of an INSERT.
type assignments struct {
	// values has an entry per table column, which may be nil. They read wide.
	values []eval.Expr
	shared []eval.Expr
	wide   types.Batch
}

func (b *builder) assignments(node plan.Assignments, input []*plan.Column) (a assignments, err error) {
	visible := slices.Clip(input)
	for _, shared := range node.Shared {
		value, err := b.compiler.Compile(shared.Value, input)
		if err != nil {
			return a, err
		}
		a.shared, visible = append(a.shared, value), append(visible, shared.Column)
	}
	a.values, err = b.compiler.CompileList(node.Set, visible)
	return a, err
}

// widen returns input with the shared values after its columns.
func (a *assignments) widen(input *types.Batch) (*types.Batch, error) {
	if len(a.shared) == 0 {
		return input, nil
	}
	a.wide.Columns, a.wide.Rows = types.Resize(a.wide.Columns, len(input.Columns)+len(a.shared)), input.Rows
	return &a.wide, eval.List(a.shared, input, nil, a.wide.Columns[copy(a.wide.Columns, input.Columns):])
}

// compute makes rows the checked result of assignments over input. A column that they
// leave out comes from kept, which is nil for new rows.
func (t *target) compute(rows *types.Batch, a *assignments, input, kept *types.Batch) (err error) {
	if input, err = a.widen(input); err != nil {
		return err
	}
	rows.Columns, rows.Rows = types.Resize(rows.Columns, len(a.values)), input.Rows
	for position, value := range a.values {
		switch {
		case value != nil:
			rows.Columns[position], err = value.Eval(input, nil)
		case kept != nil:
			rows.Columns[position] = kept.Columns[position]
		case t.table.Columns[position].Hidden:
			rows.Columns[position] = t.numbers(input.Rows)
		}
		if err != nil {
			return err
		}
	}
	if err := t.generate(rows); err != nil {
		return err
	}
	return t.check(rows, types.AllRows(rows.Rows))
}

// numbers returns the hidden column of new rows.
func (t *target) numbers(count int) *types.Vector {
	v, first := types.NewVector(types.Int8), t.txn().DB().NewRowIDs(int64(count))
	for i := range int64(count) {
		v.Ints = append(v.Ints, first+i)
	}
	return v
}
