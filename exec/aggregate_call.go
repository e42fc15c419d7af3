package exec

import (
	"cairn/exec/eval"
	"cairn/sql/budget"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// aggregateCall is one aggregate of a grouping.
type aggregateCall struct {
	*plan.AggregateCall
	filter eval.Predicate
	// args is followed by the keys of an ORDER BY.
	args, direct []eval.Expr
	values, flat []*types.Vector
	// lender is the earlier call whose sorted rows this one reads, or -1.
	lender int
	callState
}

// callState is what an aggregateCall holds for the groups. It has an accumulator or
// sorted. It has both once an accumulator that keeps its rows is full: the rest are then sorted.
type callState struct {
	accumulator builtin.Accumulator
	// distinct, if set, holds the arguments back until finish.
	distinct *distinctValues
	sorted   *sortedCall
	// spillsAt, if positive, is the size at which the accumulator is full.
	spillsAt int
	quota    budget.Quota
	// heldBytes is the size of an accumulator that keeps its rows and cannot spill.
	heldBytes int
}

func (b *builder) aggregateCall(node *plan.Aggregate, planned *plan.AggregateCall, input []*plan.Column) (call aggregateCall, err error) {
	exprs := sortedExprs(planned)
	call = aggregateCall{
		AggregateCall: planned, values: make([]*types.Vector, len(exprs)), flat: b.frame.NewBatch(eval.TypesOf(planned.Args)).Columns,
	}
	if call.filter, err = b.compiler.CompilePredicate(planned.Filter, input); err != nil {
		return call, err
	}
	if call.args, err = b.compiler.CompileList(exprs, input); err != nil || len(planned.Direct) == 0 {
		return call, err
	}
	call.direct, err = b.compiler.CompileList(planned.Direct, node.Output())
	return call, err
}

func (c *aggregateCall) start(g *grouping, memoryBytes int) {
	b, grouped := g.builder, g.table != nil
	switch {
	case c.lender >= 0:
		c.sorted = newSortedCall(b, c.AggregateCall, g.calls[c.lender].sorted, 0)
		return
	case len(c.OrderBy) > 0:
		c.sorted = newSortedCall(b, c.AggregateCall, nil, memoryBytes)
		return
	case c.accumulator == nil:
		c.accumulator = c.Func.NewAccumulator()
	}
	if c.Distinct {
		c.distinct = newDistinctValues(b, c.AggregateCall, grouped, memoryBytes)
		c.distinct.partsEarly = g.policy == partEarly && !c.Func.OrderMatters
	} else if grouped && c.Func.OrderMatters {
		c.spillsAt = memoryBytes
	}
}

// empty is release, but keeps the memory of plain states.
func (c *aggregateCall) empty(frame *eval.Frame) {
	accumulator := c.accumulator
	if c.release(frame); accumulator != nil && !c.Func.OrderMatters {
		accumulator.Reset()
		c.accumulator = accumulator
	}
}

func (c *aggregateCall) release(frame *eval.Frame) {
	frame.DropText(c.heldBytes)
	c.quota.Release()
	if c.distinct != nil {
		c.distinct.close()
	}
	if c.sorted != nil && !c.sorted.borrows {
		c.sorted.sorter.close()
	}
	c.callState = callState{}
}

func (c *aggregateCall) grow(groups int) {
	if c.accumulator != nil {
		c.accumulator.Grow(groups)
	}
}

func (c *aggregateCall) bytes() int {
	if c.accumulator == nil {
		return 8 * cap(c.sorted.counts)
	}
	return c.accumulator.Bytes()
}

// add folds row rows[i], which has passed the filter, into group ids[i].
func (c *aggregateCall) add(b *builder, batch *types.Batch, rows types.Selection, ids []uint32) error {
	if c.spillsAt > 0 && c.sorted == nil && (c.bytes() > c.spillsAt || !c.quota.Fits(b.frame.Memory, c.bytes())) {
		c.sorted = newSortedCall(b, c.AggregateCall, nil, c.spillsAt/2)
		c.sorted.earlier = c.accumulator
	}
	switch err := eval.List(c.args, batch, rows, c.values); {
	case err != nil:
		return err
	case c.sorted != nil:
		return c.sorted.add(ids, c.values)
	case c.distinct != nil:
		return c.distinct.add(ids, c.values)
	}
	for i, v := range c.values {
		c.values[i] = v.Flatten(len(ids), c.flat[i])
	}
	if err := c.accumulator.Add(&b.frame.Context, ids, c.values); err != nil || c.spillsAt > 0 || !c.Func.OrderMatters {
		return err
	}
	b.frame.DropText(c.heldBytes)
	c.heldBytes = c.bytes() / 2 // the rest is room to grow, which growText allows for
	return b.frame.HoldText(c.heldBytes)
}

// finish must come between the last row and the first result.
func (c *aggregateCall) finish(frame *eval.Frame) error {
	if c.sorted != nil {
		c.sorted.sorter.sort()
	}
	if c.distinct == nil {
		return nil
	}
	return c.distinct.finish(c.Func.OrderMatters, func(ids []uint32, args []*types.Vector) error {
		return c.accumulator.Add(&frame.Context, ids, args)
	})
}

// appendResults appends the results of the groups from first on to out. groups has
// a row for each, with the values that it is grouped by.
func (c *aggregateCall) appendResults(first int, groups *types.Batch, out *types.Vector) error {
	if c.sorted == nil {
		return c.accumulator.AppendResults(first, first+groups.Rows, out)
	}
	direct := make([]*types.Vector, len(c.direct))
	if err := eval.List(c.direct, groups, nil, direct); err != nil {
		return err
	}
	defer c.sorted.frame.CountText(out)
	return c.sorted.appendResults(first, first+groups.Rows, direct, out)
}
