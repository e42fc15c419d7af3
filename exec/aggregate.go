package exec

import (
	"bytes"
	"slices"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/spill"
)

// aggregate groups its input by hashing.
//
// Each lane fills a grouping of its own, and those are then merged into the
// first. A grouping that outgrows its share of memory takes no new groups, and
// sends their rows to a sorter instead. Those come back in key order at the end,
// when they can be aggregated and handed on a few groups at a time.
type aggregate struct {
	builder *builder
	node    *plan.Aggregate
	input   *pipeline
	main    *grouping
	// lanes has the grouping of each lane, main first. It is empty until Next.
	lanes   []*grouping
	spilled *spilledGroups

	// current is the grouping being handed on, from group at.
	current *grouping
	at      int
	out     *types.Batch
}

func (b *builder) aggregate(node *plan.Aggregate) (_ operator, err error) {
	node = withSharedArguments(node)
	a := &aggregate{builder: b, node: node, out: b.frame.NewBatch(eval.TypesOf(node.Output()))}
	if a.main, err = b.grouping(node); err != nil {
		return nil, err
	}
	ordered := slices.ContainsFunc(node.Calls, func(call *plan.AggregateCall) bool {
		return call.Func.OrderMatters && !call.Distinct || len(call.OrderBy) > 0
	})
	a.input, err = b.pipeline(node.Input, !ordered && eval.Portable(node.Input.Output(), plan.Exprs(node)...))
	return a, err
}

func (a *aggregate) Open() error { return a.input.open() }

func (a *aggregate) Next() (*types.Batch, error) {
	if len(a.lanes) == 0 {
		if err := a.consume(); err != nil {
			return nil, err
		}
	}
	for a.current == nil || a.at == a.current.count() {
		if a.current == a.main {
			return nil, nil
		}
		if err := a.advance(); err != nil {
			return nil, err
		}
	}
	if err := a.builder.frame.Interrupted(); err != nil {
		return nil, err
	}
	first := a.at
	a.at = min(first+types.BatchRows, a.current.count())
	return a.out, a.current.results(first, a.at, a.out)
}

// consume reads the whole input.
func (a *aggregate) consume() error {
	lanes, err := a.input.divide()
	if err != nil {
		return err
	}
	for _, l := range lanes {
		g := a.main
		if l.index > 0 {
			if g, err = l.builder.grouping(a.node); err != nil {
				return err
			}
		}
		g.start(a.builder.run().MemoryBytes / len(lanes))
		a.lanes = append(a.lanes, g)
	}
	if err := a.input.run(func(l *lane) error { return a.lanes[l.index].consume(l.input) }); err != nil {
		return err
	}
	var sorters []*spill.Sorter
	for _, g := range a.lanes {
		if g.overflow != nil {
			sorters = append(sorters, g.overflow)
		}
		if g == a.main {
			continue
		}
		if err := a.main.merge(g); err != nil {
			return err
		}
	}
	if len(sorters) > 0 {
		a.spilled, err = a.readSpilled(sorters)
	}
	return err
}

// advance finds the next groups to hand on. Those of main come last, because a
// row that one lane spilled may belong to a group that another had room for.
func (a *aggregate) advance() error {
	a.current, a.at = a.main, 0
	if a.spilled != nil && a.spilled.more {
		a.current = a.spilled.groups
		if err := a.spilled.readGroups(a.main); err != nil {
			return err
		}
	}
	return a.current.finish()
}

func (a *aggregate) Close() {
	a.input.close()
	for _, g := range a.lanes {
		g.close()
	}
	if a.spilled != nil {
		a.spilled.groups.close()
	}
	clear(a.lanes)
	a.lanes, a.spilled, a.current = a.lanes[:0], nil, nil
}

// spilledGroups aggregates the rows that groupings had no room for.
type spilledGroups struct {
	records *spill.Iterator
	// more is set while records is at one that has not been read.
	more    bool
	lastKey []byte
	// decoder's columns are the groups, then the input's.
	decoder rowDecoder
	groups  *grouping
}

func (a *aggregate) readSpilled(sorters []*spill.Sorter) (*spilledGroups, error) {
	columns := slices.Concat(a.main.keyTypes, eval.TypesOf(a.node.Input.Output()))
	s := &spilledGroups{
		records: spill.Merge(sorters, nil, nil), decoder: rowDecoder{batch: types.NewBatch(columns)},
		groups: a.main.twin(),
	}
	s.more = s.records.Next()
	return s, s.records.Err()
}

// readGroups aggregates a batch of rows, and then the rest of their last group.
func (s *spilledGroups) readGroups(main *grouping) error {
	s.groups.close()
	s.groups.start(main.memoryBytes)
	inLastGroup := func() bool { return s.more && bytes.Equal(s.records.Key(), s.lastKey) }
	for first := true; first || inLastGroup(); first = false {
		for s.decoder.reset(); !s.decoder.full() && (first && s.more || inLastGroup()); s.more = s.records.Next() {
			s.decoder.add(s.records.Value())
			s.lastKey = append(s.lastKey[:0], s.records.Key()...)
		}
		if err := s.records.Err(); err != nil {
			return err
		}
		if err := s.fold(main); err != nil {
			return err
		}
	}
	return nil
}

func (s *spilledGroups) fold(main *grouping) error {
	if err := main.builder.frame.Interrupted(); err != nil {
		return err
	}
	columns := s.decoder.batch.Columns
	keys := columns[:len(main.keys)]
	batch := &types.Batch{Columns: columns[len(keys):], Rows: s.decoder.batch.Rows}
	unknown, err := main.foldKnown(batch, keys)
	if err != nil || len(unknown) == 0 {
		return err
	}
	return s.groups.foldAll(batch, keys, unknown)
}
