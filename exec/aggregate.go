package exec

import (
	"slices"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// aggregate groups its input by hashing.
//
// Each lane fills a grouping of its own, and those are then merged in pairs. A
// grouping that outgrows the cache or its share of memory leaves rows to partitions
// instead. At the end those are aggregated and handed on, a few at a time
// (aggregate_parted.go). States that depend on the order of their rows cannot be
// merged, so for them several lanes leave every row to partitions.
type aggregate struct {
	builder *builder
	node    *plan.Aggregate
	input   *pipeline
	main    *grouping
	// lanes has the grouping of each lane, main first. It is empty until Next.
	lanes  []*grouping
	parted *partedGroups
	// shareable is set if other goroutines may help. ordered is set if some call depends on the order of its rows.
	shareable, ordered bool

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
	a.ordered = slices.ContainsFunc(node.Calls, func(call *plan.AggregateCall) bool {
		return call.Func.OrderMatters && !call.Distinct || len(call.OrderBy) > 0
	})
	a.shareable = eval.Portable(node.Input.Output(), plan.Exprs(node)...)
	partsInOrder := len(node.Groups) > 0 && node.Sets == nil && !readsParted(node.Input)
	a.input, err = b.pipeline(node.Input, a.shareable && (!a.ordered || partsInOrder))
	a.input.keepsOrder = a.ordered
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
	if g := a.current; len(g.ready) > 0 {
		batch := g.ready[0]
		g.ready, a.at = g.ready[1:], a.at+batch.Rows
		return batch, nil
	}
	first, count := a.at, min(types.BatchRows, a.current.count()-a.at)
	frame := a.current.builder.frame
	if frame.Cancel = a.builder.frame.Cancel; a.ordered {
		// Results that may be long are made only as they are handed on.
		count = a.current.throttle.Take(frame, count)
	}
	a.at += count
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
		g.start(a.builder.run().MemoryBytes/len(lanes), a.policy(len(lanes)))
		a.lanes = append(a.lanes, g)
	}
	if err := a.input.run(func(l *lane) error { return a.lanes[l.index].consume(l) }); err != nil {
		return err
	}
	if !a.ordered {
		if err := mergeGroupings(a.lanes); err != nil {
			return err
		}
	}
	a.parted, err = a.readParted()
	return err
}

func (a *aggregate) policy(lanes int) partingPolicy {
	switch {
	case a.ordered && lanes > 1:
		return partAll
	case a.ordered || !a.shareable:
		return partWhenFull
	}
	return partEarly
}

// mergeGroupings moves all groups to the first grouping. It merges many pairs at a
// time, which halves their number in each round.
func mergeGroupings(groupings []*grouping) error {
	for gap := 1; gap < len(groupings); gap *= 2 {
		var firsts []int
		for first := 0; first+gap < len(groupings); first += 2 * gap {
			firsts = append(firsts, first)
		}
		if err := inParallel(firsts, func(first int) error { return groupings[first].merge(groupings[first+gap]) }); err != nil {
			return err
		}
	}
	return nil
}

// advance finds the next groups to hand on. Those of main come last, because a
// row in a partition may belong to one of them.
func (a *aggregate) advance() (err error) {
	if a.parted != nil {
		if a.current, a.at, err = a.parted.next(a.builder.frame); a.current != nil || err != nil {
			return err
		}
	}
	a.current, a.at = a.main, 0
	return a.main.finish()
}

func (a *aggregate) Close() {
	a.input.close()
	for _, g := range a.lanes {
		g.close()
	}
	if a.parted != nil {
		a.parted.close()
	}
	clear(a.lanes)
	a.lanes, a.parted, a.current = a.lanes[:0], nil, nil
}
