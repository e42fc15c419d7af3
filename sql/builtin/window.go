package builtin

import (
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Window describes a function that can only be called with OVER. It either
// computes its result from a row's place, or takes it from another row. Exactly
// one of NewRanker and Locate is set.
type Window struct {
	NewRanker func() Ranker
	// Locate chooses the row whose first argument is the result. If there is no
	// such row, the result is the current row's third argument, or else NULL.
	Locate Locator
	// InFrame makes Locate choose among the rows of the frame, and not those of
	// the partition.
	InFrame bool
	// LooksBack is set if the result owes nothing to the rows after the current one,
	// not even to their number. A Place may then leave them out.
	LooksBack bool
}

// Place is where a row lies in its partition. Rows count from 0.
type Place struct {
	Row, Rows int64
	// The row's peers, itself included, are those from PeersStart up to PeersEnd.
	// PeerGroup counts the sets of peers before them.
	PeersStart, PeersEnd, PeerGroup int64
}

// Ranker appends a result for each place to out. It meets every row, in order.
type Ranker func(places []Place, args []*types.Vector, out *types.Vector) error

// Locator returns the number of one of so many rows, or a number that none of them
// has. current is the current row's number in its partition, and row its position
// in args. With null set the result is NULL, whatever the third argument.
type Locator func(args []*types.Vector, row int, current, rows int64) (chosen int64, null bool, err error)

func windowFunctions() []*Func {
	value := types.AnyElement
	functions := []*Func{
		lookingBack(ranking("row_number", types.Int8, func(p *Place) int64 { return p.Row + 1 })),
		lookingBack(ranking("rank", types.Int8, rank)),
		lookingBack(ranking("dense_rank", types.Int8, denseRank)),
		ranking("percent_rank", types.Float8, percentRank),
		ranking("cume_dist", types.Float8, cumulativeShare),
		{Name: "ntile", Args: []types.Type{types.Int4}, Result: types.Int4, Window: &Window{NewRanker: newTiler}},
		locating("first_value", Window{Locate: firstRow, InFrame: true}, value),
		locating("last_value", Window{Locate: lastRow, InFrame: true}, value),
		locating("nth_value", Window{Locate: nthRow, InFrame: true}, value, types.Int4),
	}
	for _, args := range [][]types.Type{{value}, {value, types.Int4}, {types.AnyCompatible, types.Int4, types.AnyCompatible}} {
		functions = append(functions,
			locating("lag", Window{Locate: shiftedRow(-1), LooksBack: len(args) == 1}, args...),
			locating("lead", Window{Locate: shiftedRow(1)}, args...))
	}
	return functions
}

func ranking[R int64 | float64](name string, result types.Type, body func(*Place) R) *Func {
	ranker := func(places []Place, _ []*types.Vector, out *types.Vector) error {
		results := types.Slots[R](out)
		for i := range places {
			*results = append(*results, body(&places[i]))
		}
		return nil
	}
	return &Func{Name: name, Result: result, Window: &Window{NewRanker: func() Ranker { return ranker }}}
}

func lookingBack(f *Func) *Func {
	f.Window.LooksBack = true
	return f
}

func locating(name string, window Window, args ...types.Type) *Func {
	return &Func{Name: name, Args: args, Result: args[0], Window: &window}
}

func rank(p *Place) int64 { return p.PeersStart + 1 }

func denseRank(p *Place) int64 { return p.PeerGroup + 1 }

func percentRank(p *Place) float64 { return float64(p.PeersStart) / float64(max(p.Rows-1, 1)) }

func cumulativeShare(p *Place) float64 { return float64(p.PeersEnd) / float64(p.Rows) }

// newTiler returns ntile, which reads its argument once in each partition: at the
// first row where it is not NULL.
func newTiler() Ranker {
	var tiles, firstRow int64
	return func(places []Place, args []*types.Vector, out *types.Vector) error {
		for i, place := range places {
			if place.Row == 0 || tiles == 0 {
				if tiles = 0; args[0].IsNull(i) {
					out.AppendNull()
					continue
				}
				if tiles, firstRow = args[0].Int(i), place.Row; tiles <= 0 {
					return pgerr.New(pgerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
				}
			}
			out.Ints = append(out.Ints, tileOf(place.Row-firstRow, place.Rows, tiles)+1)
		}
		return nil
	}
}

// tileOf shares rows out evenly, with one more in each of the first tiles.
func tileOf(row, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if row < larger*(size+1) {
		return row / (size + 1)
	}
	return (row - larger) / size
}

func firstRow([]*types.Vector, int, int64, int64) (int64, bool, error) { return 0, false, nil }

func lastRow(_ []*types.Vector, _ int, _, rows int64) (int64, bool, error) {
	return rows - 1, false, nil
}

func nthRow(args []*types.Vector, row int, _, _ int64) (int64, bool, error) {
	switch {
	case args[1].IsNull(row):
		return 0, true, nil
	case args[1].Int(row) <= 0:
		return 0, false, pgerr.New(pgerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
	}
	return args[1].Int(row) - 1, false, nil
}

func shiftedRow(direction int64) Locator {
	return func(args []*types.Vector, row int, current, _ int64) (int64, bool, error) {
		if len(args) == 1 {
			return current + direction, false, nil
		}
		return current + direction*args[1].Int(row), args[1].IsNull(row), nil
	}
}
