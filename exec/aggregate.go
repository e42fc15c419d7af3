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
// grouping that outgrows its share of memory takes no new groups, and sends their
// rows to a sorter instead. Those come back in key order at the end, when they can
// be aggregated and handed on a few groups at a time (aggregate_spilled.go).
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
	// throttle is set if results that may be long are made only as they are handed on.
	throttle *eval.Throttle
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
	if ordered {
		a.throttle = new(eval.Throttle)
	}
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
	first, count := a.at, min(types.BatchRows, a.current.count()-a.at)
	if a.throttle != nil {
		count = a.throttle.Take(a.builder.frame, count)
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
		g.start(a.builder.run().MemoryBytes / len(lanes))
		a.lanes = append(a.lanes, g)
	}
	if err := a.input.run(func(l *lane) error { return a.lanes[l.index].consume(l.input) }); err != nil {
		return err
	}
	if err := mergeGroupings(a.lanes); err != nil {
		return err
	}
	a.spilled, err = a.readSpilled(lanes)
	return err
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
// row that one lane spilled may belong to a group that another had room for.
func (a *aggregate) advance() (err error) {
	if a.at = 0; a.spilled != nil {
		if a.current, err = a.spilled.next(); a.current != nil || err != nil {
			return err
		}
	}
	a.current = a.main
	return a.main.finish()
}

func (a *aggregate) Close() {
	a.input.close()
	for _, g := range a.lanes {
		g.close()
	}
	if a.spilled != nil {
		a.spilled.close()
	}
	clear(a.lanes)
	a.lanes, a.spilled, a.current = a.lanes[:0], nil, nil
}
