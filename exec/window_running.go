package exec

import (
	"cairn/sql/builtin"
	"cairn/sql/types"
)

// runningTotals aggregates a batch of frames that only grow, in a few calls for them all. The
// rows that each frame adds are folded into a state of their own, and its result is then the
// previous one merged with that. This would round floats differently.
type runningTotals struct {
	states builtin.Accumulator
	// ids has the state of each stored row, and slots the result of each frame.
	ids     []uint32
	slots   types.Selection
	moves   []builtin.Move
	results types.Vector
}

// The first states are for what the last batch left, and for rows that are in no frame.
const (
	carriedState uint32 = iota
	unusedState
	firstResult
)

// accumulates reports whether the frames are many, and add few rows.
func (a *windowAggregate) accumulates(frames []rowSpan) bool {
	const fewFrames = 64
	return a.onlyGrows && len(frames) > fewFrames && frames[len(frames)-1].end-a.held.end <= 4*types.BatchRows
}

func (a *windowAggregate) accumulate(frames []rowSpan, out *types.Vector) error {
	if a.totals == nil {
		a.totals = &runningTotals{states: a.fn.NewAccumulator(), results: types.Vector{Type: out.Type}}
	}
	t, first := a.totals, a.held.end
	results := t.plan(frames, &a.held)
	t.states.Reset()
	t.states.Grow(int(firstResult) + 2*len(frames))
	t.results.Reset()
	if err := t.states.Merge(a.running, []builtin.Move{{Into: carriedState}}); err != nil {
		return err
	}
	if err := a.fold(t.states, first, t.ids); err != nil {
		return err
	}
	if err := t.states.Merge(t.states, t.moves); err != nil {
		return err
	}
	if err := t.states.AppendResults(int(firstResult), int(firstResult+results), &t.results); err != nil {
		return err
	}
	out.AppendRows(&t.results, t.slots)
	a.running.Reset()
	a.running.Grow(1)
	return a.running.Merge(t.states, []builtin.Move{{From: firstResult + results - 1}})
}

// plan moves held on to the last of frames, and returns how many of them differ.
func (t *runningTotals) plan(frames []rowSpan, held *rowSpan) (results uint32) {
	ids, slots, moves, last := t.ids[:0], t.slots[:0], t.moves[:0], *held
	previous, firstAdded := carriedState, firstResult+uint32(len(frames))
	for row, frame := range frames {
		if row == 0 || frame != last {
			result, added := firstResult+results, firstAdded+results
			if frame.start == last.start {
				moves = append(moves, builtin.Move{From: previous, Into: result})
			}
			for ; last.end < frame.start; last.end++ {
				ids = append(ids, unusedState)
			}
			for ; last.end < frame.end; last.end++ {
				ids = append(ids, added)
			}
			moves = append(moves, builtin.Move{From: added, Into: result})
			previous, last, results = result, frame, results+1
		}
		slots = append(slots, uint16(results-1))
	}
	t.ids, t.slots, t.moves, *held = ids, slots, moves, last
	return results
}
