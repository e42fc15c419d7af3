package exec

import (
	"slices"

	"cairn/sql/types"
	"cairn/storage/keys"
)

// leapRows is how many rows a leaping scan reads where it lands. If they are all
// of one group, it takes the group to be worth leaping over.
const leapRows = 4

// leap moves the scan past the group of a batch's rows, if they are all of one.
// Smaller groups are quicker to read through.
func (s *scan) leap(batch *types.Batch) {
	var first, last []byte
	for _, field := range s.node.Key()[:s.node.LeapFields] {
		v := batch.Columns[slices.Index(s.node.Fields, field.Position)]
		first, last = keys.Append(first, v, 0, field.Order), keys.Append(last, v, batch.Rows-1, field.Order)
	}
	if !slices.Equal(first, last) {
		return
	}
	group := keys.Prefix(string(last))
	rest := keys.Span{Start: group.End, End: keys.Max}
	if s.node.Reverse {
		rest = keys.Span{End: group.Start}
	}
	// Only the span at the near end can reach into the group.
	if s.spans = keys.Overlapping(s.spans, rest); len(s.spans) > 0 {
		near := &s.spans[0]
		if s.node.Reverse {
			near = &s.spans[len(s.spans)-1]
		}
		*near = near.Intersect(rest)
	}
	s.started = false
}
