package builtin

import "cairn/sql/types"

func bitAggregates() (functions []*Func) {
	for name, combine := range map[string]func(a, b int64) int64{
		"bit_and": func(a, b int64) int64 { return a & b },
		"bit_or":  func(a, b int64) int64 { return a | b },
		"bit_xor": func(a, b int64) int64 { return a ^ b },
	} {
		for _, t := range integerTypes {
			functions = append(functions, aggregate(name, t, func() Accumulator { return &bitFolder{combine: combine} }, t))
		}
	}
	return functions
}

type bitFolder struct {
	perGroup[candidate[int64]]
	combine func(a, b int64) int64
}

func (f *bitFolder) fold(state *candidate[int64], value int64) {
	if state.seen {
		value = f.combine(state.value, value)
	}
	state.value, state.seen = value, true
}

func (f *bitFolder) Add(_ *Context, groups []uint32, args []*types.Vector) error {
	for row, group := range groups {
		if !args[0].SlotIsNull(row) {
			f.fold(&f.states[group], args[0].Ints[row])
		}
	}
	return nil
}

func (f *bitFolder) Merge(other Accumulator, moves []Move) error {
	return f.mergeStates(other, moves, func(into, from *candidate[int64]) error {
		if from.seen {
			f.fold(into, from.value)
		}
		return nil
	})
}

func (f *bitFolder) AppendResults(first, end int, out *types.Vector) error {
	return appendResults(f.states[first:end], out, (*candidate[int64]).result)
}
