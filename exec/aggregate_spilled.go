package exec

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/sql/types"
	"cairn/storage/spill"
)

// spilledRoundBatches is enough to hide the cost of starting a round.
const spilledRoundBatches = 8

// spilledGroups aggregates the rows that groupings had no room for. Their keys are
// cut into a range for each lane. In a round, all lanes finish the next few groups
// of their range, which are then handed on.
type spilledGroups struct {
	// main has the groups that stayed in memory. mainLock guards it during a round.
	main     *grouping
	mainLock sync.Mutex
	ranges   []*spilledRange
	// round has the ranges whose groups have yet to be handed on.
	round []*spilledRange
}

type spilledRange struct {
	records *spill.Iterator
	// more is set while records is at one that has not been read.
	more    bool
	lastKey []byte
	// decoder's columns are the keys, then the input's.
	decoder rowDecoder
	groups  *grouping
	// inMain finds the keys of main. It is nil for a lone lane, which spills none of them.
	inMain *hashtable.Table
}

// readSpilled returns nil if no lane has spilled.
func (a *aggregate) readSpilled(lanes []*lane) (*spilledGroups, error) {
	var sorters []*spill.Sorter
	for _, g := range a.lanes {
		if g.overflow != nil {
			sorters = append(sorters, g.overflow)
		}
	}
	if sorters == nil {
		return nil, nil
	}
	s := &spilledGroups{main: a.main}
	columns := slices.Concat(a.main.keyTypes, eval.TypesOf(a.node.Input.Output()))
	cuts := slices.Concat([][]byte{nil}, spill.Cuts(sorters, len(lanes)), [][]byte{nil})
	for i, end := range cuts[1:] {
		r := &spilledRange{records: spill.Merge(sorters, cuts[i], end), decoder: rowDecoder{batch: types.NewBatch(columns)}}
		model := a.main
		if len(lanes) > 1 {
			var err error
			if model, err = lanes[i].builder.grouping(a.node); err != nil {
				return nil, err
			}
			r.inMain = a.main.table.Reader()
		}
		r.groups, r.more, s.ranges = model.twin(), r.records.Next(), append(s.ranges, r)
		if err := r.records.Err(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// next returns a grouping that is finished, or nil if there are no more.
func (s *spilledGroups) next() (*grouping, error) {
	cancel := s.main.builder.frame.Cancel
	if len(s.round) == 0 {
		if s.round = slices.DeleteFunc(slices.Clone(s.ranges), func(r *spilledRange) bool { return !r.more }); len(s.round) == 0 {
			return nil, nil
		}
		for _, r := range s.round {
			r.groups.builder.frame.Cancel = cancel
		}
		if err := inParallel(s.round, s.readGroups); err != nil {
			return nil, err
		}
	}
	groups := s.round[0].groups
	s.round = s.round[1:]
	return groups, nil
}

// readGroups aggregates a few batches of rows, and then the rest of their last group.
func (s *spilledGroups) readGroups(r *spilledRange) error {
	r.groups.close()
	r.groups.start(s.main.memoryBytes / 4)
	inLastGroup := func() bool { return r.more && bytes.Equal(r.records.Key(), r.lastKey) }
	for batches, open := 1, true; r.more && (open || inLastGroup()); batches++ {
		for r.decoder.reset(); !r.decoder.full() && (open && r.more || inLastGroup()); r.more = r.records.Next() {
			r.decoder.add(r.records.Value())
			r.lastKey = append(r.lastKey[:0], r.records.Key()...)
		}
		if err := cmp.Or(r.records.Err(), r.groups.builder.frame.Interrupted(), s.fold(r)); err != nil {
			return err
		}
		open = batches < spilledRoundBatches && !r.groups.full()
	}
	return r.groups.finish()
}

func (s *spilledGroups) fold(r *spilledRange) error {
	columns := r.decoder.batch.Columns
	keys := columns[:len(s.main.keys)]
	batch := &types.Batch{Columns: columns[len(keys):], Rows: r.decoder.batch.Rows}
	if r.inMain == nil {
		return r.groups.foldAll(batch, keys, types.AllRows(batch.Rows))
	}
	known, ids, unknown := r.groups.scratch.find(r.inMain, keys, batch.Rows)
	if err := s.foldIntoMain(batch, known, ids); err != nil || len(unknown) == 0 {
		return err
	}
	return r.groups.foldAll(batch, keys, unknown)
}

func (s *spilledGroups) foldIntoMain(batch *types.Batch, rows types.Selection, ids []uint32) error {
	s.mainLock.Lock()
	defer s.mainLock.Unlock()
	return s.main.fold(batch, rows, ids)
}

func (s *spilledGroups) close() {
	for _, r := range s.ranges {
		r.groups.close()
	}
}
