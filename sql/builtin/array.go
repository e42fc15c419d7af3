package builtin

import (
	"strings"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// MakeArray is the constructor ARRAY[...]. Its arguments have the element type of
// its result.
var MakeArray = &Func{
	Name: "array", Args: []types.Type{types.AnyElement}, Variadic: true, Result: types.AnyArray,
	Kernel: liftRowsWithNulls(makeArray),
}

func arrayFunctions() []*Func {
	array, text := types.AnyArray, types.Text
	withNulls := func(name string, result types.Type, body rowBody[string], args ...types.Type) *Func {
		return &Func{Name: name, Args: args, Result: result, Kernel: liftRowsWithNulls(body)}
	}
	return []*Func{
		func1("cardinality", array, types.Int4, pure1(arrayLength)),
		func1("array_ndims", array, types.Int4, func(ctx *Context, array string) (int64, error) {
			return ofDimension(func(string) int64 { return 1 })(ctx, array, 1)
		}),
		func2("array_length", array, types.Int4, types.Int4, ofDimension(arrayLength)),
		func2("array_lower", array, types.Int4, types.Int4, ofDimension(arrayLength)),
		func2("array_upper", array, types.Int4, types.Int4, ofDimension(func(array string) int64 {
			return 1 + arrayLength(array) - 1
		})),
		withNulls("string_to_array", types.TextArray, splitToArray, text, text),
		withNulls("string_to_array", types.TextArray, splitToArray, text, text, text),
		stable(withNulls("array_to_string", text, joinArray, array, text)),
		stable(withNulls("array_to_string", text, joinArray, array, text, text)),
		{Name: "unnest", Args: []types.Type{array}, Result: types.AnyElement, NewGenerator: func() Generator { return &unnest{} }},
		aggregate("array_agg", array, func() Accumulator { return &arrayCollector{} }, types.AnyElement),
	}
}

func arrayLength(array string) int64 { return int64(types.ArrayLen(array)) }

// ofDimension gives NULL for a dimension that the array lacks. An empty one has none.
func ofDimension(measure func(array string) int64) func(*Context, string, int64) (int64, error) {
	return func(_ *Context, array string, dimension int64) (int64, error) {
		if dimension != 1 || types.ArrayLen(array) == 0 {
			return 0, errNull
		}
		return measure(array), nil
	}
}

func checkArraySize(builder *types.ArrayBuilder) error {
	if builder.Bytes() > maxTextBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxTextBytes)
	}
	return nil
}

func makeArray(ctx *Context, args []*types.Vector, row int) (string, error) {
	var builder types.ArrayBuilder
	for _, arg := range args {
		builder.Append(arg, row)
		if err := checkArraySize(&builder); err != nil {
			return "", err
		}
	}
	return builder.Array(1), ctx.admitText(builder.Bytes())
}

// nullSpelling returns the optional third argument: the text that stands for NULL.
func nullSpelling(args []*types.Vector, row int) (text string, given bool) {
	if len(args) < 3 || args[2].IsNull(row) {
		return "", false
	}
	return args[2].Text(row), true
}

// splitToArray splits into characters at a NULL separator, and nowhere at an empty one.
func splitToArray(ctx *Context, args []*types.Vector, row int) (string, error) {
	if args[0].IsNull(row) {
		return "", errNull
	}
	var builder types.ArrayBuilder
	text := args[0].Text(row)
	if text == "" {
		return builder.Array(1), nil
	}
	var separator string
	if !args[1].IsNull(row) {
		if separator = args[1].Text(row); separator == "" {
			separator = "\x00" // which no text holds
		}
	}
	nullText, hasNullText := nullSpelling(args, row)
	elem := types.NewVector(types.Text)
	for part := range strings.SplitSeq(text, separator) {
		elem.Reset()
		if elem.Texts = append(elem.Texts, part); hasNullText && part == nullText {
			elem.SetNull(0)
		}
		builder.Append(elem, 0)
		if err := checkArraySize(&builder); err != nil {
			return "", err
		}
	}
	return builder.Array(1), ctx.admitText(builder.Bytes())
}

func joinArray(ctx *Context, args []*types.Vector, row int) (string, error) {
	if args[0].IsNull(row) || args[1].IsNull(row) {
		return "", errNull
	}
	nullText, hasNullText := nullSpelling(args, row)
	elem := types.NewVector(args[0].Type.ElemType())
	var joined []byte
	var separator string
	for reader := types.ReadArray(args[0].Text(row)); reader.NextAlone(elem); {
		switch {
		case !elem.IsNull(0):
			joined = elem.Type.AppendText(ctx.Env, append(joined, separator...), elem, 0)
		case hasNullText:
			joined = append(append(joined, separator...), nullText...)
		default:
			continue
		}
		if separator = args[1].Text(row); len(joined) > maxTextBytes {
			return "", textTooLarge()
		}
	}
	return types.Freeze(joined), ctx.admitText(len(joined))
}

type unnest struct{ reader types.ArrayReader }

func (u *unnest) Start(_ *Context, args []*types.Vector, row int) error {
	u.reader = types.ArrayReader{}
	if !args[0].IsNull(row) {
		u.reader = types.ReadArray(args[0].Text(row))
	}
	return nil
}

func (u *unnest) Next(_ *Context, limit int, out *types.Vector) error {
	for ; limit > 0 && u.reader.More(); limit-- {
		u.reader.Next(out)
	}
	return nil
}

// arrayCollector is array_agg.
type arrayCollector struct{ perGroup[types.ArrayBuilder] }

func (c *arrayCollector) Add(_ *Context, groups []uint32, args []*types.Vector) error {
	for row, group := range groups {
		builder := &c.states[group]
		c.heldBytes -= builder.Bytes()
		builder.Append(args[0], row)
		c.heldBytes += builder.Bytes()
		if err := checkArraySize(builder); err != nil {
			return err
		}
	}
	return nil
}

func (c *arrayCollector) Merge(other Accumulator, moves []Move) error {
	return c.mergeStates(other, moves, func(into, from *types.ArrayBuilder) error {
		into.AppendArray(from.Array(1))
		c.heldBytes += from.Bytes()
		return checkArraySize(into)
	})
}

func (c *arrayCollector) AppendResults(first, end int, out *types.Vector) error {
	return appendResults(c.states[first:end], out, func(builder *types.ArrayBuilder) (string, error) {
		if builder.Bytes() == 0 {
			return "", errNull
		}
		return builder.Array(1), nil
	})
}
