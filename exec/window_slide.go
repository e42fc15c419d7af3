package exec

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/types"
)

// summaryRows is how many rows have their state kept as one.
const summaryRows = 2048

// slider aggregates frames of any width at a cost per row that hardly depends on
// it, for any aggregate whose states merge. It needs no way to take a row back out.
//
// The starts and ends of a batch's spans cut the rows into segments, and each
// segment gets a state. A span is then a run of segments, which the method of two
// stacks covers with two states: that of the segments from its first up to a pivot,
// and that of those from the pivot to its last.
//
//	segments   | a | b | c | d | e | f |
//	suffixes    abc  bc  c ^ pivot
//	tail                    d, de, def
//
// When the spans' start passes the pivot, it jumps to their end, and the suffixes
// before it are built backwards. So each segment is merged twice in all.
//
// A long segment, such as the middle that all of a batch's spans share, is merged
// from summaries: the states of fixed stretches of the store, each computed once.
type slider struct {
	*windowAggregate
	// states has a group for each row's result, and then the segments and tails.
	states    builtin.Accumulator
	groups    uint32
	summaries [maxFramePieces]summaries

	cuts  []int64
	ids   []uint32
	moves []builtin.Move
}

// summaries has a group for each stretch of the store from first up to end.
type summaries struct {
	states     builtin.Accumulator
	first, end int64
}

func newSlider(a *windowAggregate) *slider {
	s := &slider{windowAggregate: a, states: a.fn.NewAccumulator()}
	for i := range s.summaries {
		s.summaries[i].states = a.fn.NewAccumulator()
	}
	return s
}

func (s *slider) compute(pieces [][]rowSpan, out *types.Vector) error {
	rows := len(pieces[0])
	s.states.Reset()
	s.groups = 0
	s.addGroups(rows)
	for i, spans := range pieces {
		s.cut(spans)
		segments := s.addGroups(len(s.cuts) - 1)
		if err := s.fillSegments(segments, &s.summaries[i]); err != nil {
			return err
		}
		s.planMoves(spans, segments)
		if err := s.states.Merge(s.states, s.moves); err != nil {
			return err
		}
	}
	return s.states.AppendResults(0, rows, out)
}

// addGroups returns the first of so many new groups.
func (s *slider) addGroups(count int) uint32 {
	s.groups += uint32(count)
	s.states.Grow(int(s.groups))
	return s.groups - uint32(count)
}

// cut lists the starts and ends of spans in order, once each.
func (s *slider) cut(spans []rowSpan) {
	s.cuts = s.cuts[:0]
	started := 0
	for _, span := range spans {
		for ; started < len(spans) && spans[started].start <= span.end; started++ {
			s.cuts = append(s.cuts, spans[started].start)
		}
		s.cuts = append(s.cuts, span.end)
	}
	s.cuts = slices.Compact(s.cuts)
}

// fillSegments aggregates each segment, the first into the given group.
func (s *slider) fillSegments(group uint32, summaries *summaries) error {
	s.ids = s.ids[:0]
	flush := func(end int64) error {
		defer func() { s.ids = s.ids[:0] }()
		return s.fold(s.states, end-int64(len(s.ids)), s.ids)
	}
	for i, end := range s.cuts[1:] {
		segment, id := rowSpan{s.cuts[i], end}, group+uint32(i)
		long := segment.rows() >= 2*summaryRows
		if long || len(s.ids) >= types.BatchRows {
			if err := flush(segment.start); err != nil {
				return err
			}
		}
		if !long {
			for range segment.rows() {
				s.ids = append(s.ids, id)
			}
		} else if err := s.fillLong(id, segment, summaries); err != nil {
			return err
		}
	}
	return flush(s.cuts[len(s.cuts)-1])
}

func (s *slider) fillLong(group uint32, segment rowSpan, known *summaries) error {
	first, end := (segment.start+summaryRows-1)/summaryRows, segment.end/summaryRows
	if first < known.first || first > known.end {
		known.states.Reset()
		known.first, known.end = first, first
	}
	for ; known.end < end; known.end++ {
		known.states.Grow(int(known.end-known.first) + 1)
		stretch := rowSpan{known.end * summaryRows, (known.end + 1) * summaryRows}
		if err := s.foldInto(known.states, uint32(known.end-known.first), stretch); err != nil {
			return err
		}
	}
	s.moves = s.moves[:0]
	for stretch := first; stretch < end; stretch++ {
		s.move(uint32(stretch-known.first), group)
	}
	if err := s.foldInto(s.states, group, rowSpan{segment.start, first * summaryRows}); err != nil {
		return err
	}
	if err := s.states.Merge(known.states, s.moves); err != nil {
		return err
	}
	return s.foldInto(s.states, group, rowSpan{end * summaryRows, segment.end})
}

func (s *slider) move(from, into uint32) {
	s.moves = append(s.moves, builtin.Move{From: from, Into: into})
}

// planMoves lists the merges that add each span to the result of its row. The
// segments are the groups from base on.
func (s *slider) planMoves(spans []rowSpan, base uint32) {
	s.moves = s.moves[:0]
	// The span is the segments from first up to end. tail has those from pivot up to tailEnd.
	var first, end, pivot, tail, tailEnd uint32
	for row, span := range spans {
		for s.cuts[first] < span.start {
			first++
		}
		for s.cuts[end] < span.end {
			end++
		}
		if first == end {
			continue
		}
		if first >= pivot {
			pivot, tail, tailEnd = end, s.addGroups(1), end
			for segment := end - 1; segment > first; segment-- {
				s.move(base+segment, base+segment-1)
			}
		}
		for ; tailEnd < end; tailEnd++ {
			s.move(base+tailEnd, tail)
		}
		s.move(base+first, uint32(row))
		s.move(tail, uint32(row))
	}
}
