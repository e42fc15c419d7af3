package builtin

import "cairn/sql/types"

// overlapFunctions take two periods, each as its ends or as a start and a length.
func overlapFunctions() []*Func {
	functions := []*Func{overlaps(types.Timetz, nil, types.Timetz, types.Timetz)}
	for _, kind := range []struct {
		types.Type
		add shiftBody
	}{{types.Time, shiftClock(1)}, {types.Timestamp, localKind.add}, {types.Timestamptz, instantKind.add}} {
		for _, first := range []types.Type{kind.Type, types.Interval} {
			for _, second := range []types.Type{kind.Type, types.Interval} {
				f := overlaps(kind.Type, kind.add, first, second)
				if kind.Is(types.Timestamptz) && (first.Is(types.Interval) || second.Is(types.Interval)) {
					f.Volatility = Stable
				}
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// A period runs from start up to end, or is the instant start if they are equal.
type period struct {
	start, end int64
	// known counts the ends that are not NULL. If there is one, it is start.
	known int
}

func readPeriod(ctx *Context, from, to *types.Vector, row int, add shiftBody) (_ period, err error) {
	byLength := to.Type.Rep == types.RepInterval
	switch {
	case from.IsNull(row) && (byLength || to.IsNull(row)):
		return period{}, nil
	case from.IsNull(row):
		return period{start: to.Int(row), known: 1}, nil
	case to.IsNull(row):
		return period{start: from.Int(row), known: 1}, nil
	}
	var end int64
	if byLength {
		end, err = add(ctx, from.Int(row), to.Span(row))
	} else {
		end = to.Int(row)
	}
	return period{min(from.Int(row), end), max(from.Int(row), end), 2}, err
}

func overlaps(t types.Type, add shiftBody, firstEnd, secondEnd types.Type) *Func {
	return withNulls("overlaps", types.Bool, func(ctx *Context, args []*types.Vector, row int) (int64, error) {
		earlier, err := readPeriod(ctx, args[0], args[1], row, add)
		if err != nil {
			return 0, err
		}
		later, err := readPeriod(ctx, args[2], args[3], row, add)
		if later.start < earlier.start {
			earlier, later = later, earlier
		}
		switch {
		case err != nil:
			return 0, err
		case earlier.known == 2 && later.known > 0 && earlier.start < later.start && later.start < earlier.end:
			return 1, nil
		case earlier.known < 2 || later.known < 2:
			return 0, errNull
		}
		return types.Truth(earlier.start == later.start), nil
	}, t, firstEnd, t, secondEnd)
}
