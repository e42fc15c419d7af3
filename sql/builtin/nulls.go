package builtin

import "cairn/sql/types"

func nullCounters() []*Func {
	declare := func(name string, null bool) *Func {
		body := func(_ *Context, args []*types.Vector, row int) (count int64, err error) {
			for _, arg := range args {
				count += types.Truth(arg.IsNull(row) == null)
			}
			return count, nil
		}
		return &Func{Name: name, Args: []types.Type{types.Any}, Variadic: true, Result: types.Int4, Kernel: liftRowsWithNulls(body)}
	}
	return []*Func{declare("num_nulls", true), declare("num_nonnulls", false)}
}
