package eval

import (
	"math"

	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// The loops here store every row and advance past those that pass, because a
// branch on the data would be mispredicted.

func (c *compilation) predicate(e plan.Expr) Predicate {
	switch e := e.(type) {
	case *plan.And:
		return conjunction(c.predicates(e.Args))
	case *plan.Or:
		or := &disjunction{args: c.predicates(e.Args)}
		c.frame.own(&or.pending, &or.passed)
		return or
	}
	test := &truthTest{expr: c.expr(e)}
	c.frame.own(&test.passed, &test.slotPasses)
	if compare, ok := test.expr.(*call); ok && compare.fn.Comparison != builtin.NotComparison {
		if compare.fn.Args[0].Rep == types.RepInt {
			return &intComparison{test, compare}
		}
	}
	return test
}

func (c *compilation) predicates(list []plan.Expr) []Predicate {
	compiled := make([]Predicate, len(list))
	for i, e := range list {
		compiled[i] = c.predicate(e)
	}
	return compiled
}

// subtract removes from rows, in place, some of them.
func subtract(rows, some types.Selection) types.Selection {
	switch len(some) {
	case len(rows):
		return rows[:0]
	case 0:
		return rows
	}
	var removed [types.BatchRows]uint8
	for _, row := range some {
		removed[row%types.BatchRows] = 1
	}
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += 1 - int(removed[row%types.BatchRows])
	}
	return rows[:kept]
}

type conjunction []Predicate

func (c conjunction) Select(batch *types.Batch, rows types.Selection) (passed types.Selection, err error) {
	passed = selected(batch, rows)
	for i := 0; i < len(c) && len(passed) > 0 && err == nil; i++ {
		passed, err = c[i].Select(batch, passed)
	}
	return passed, err
}

type disjunction struct {
	args            []Predicate
	pending, passed types.Selection
}

func (d *disjunction) Select(batch *types.Batch, rows types.Selection) (types.Selection, error) {
	rows = selected(batch, rows)
	d.pending = append(d.pending[:0], rows...)
	for _, arg := range d.args {
		passed, err := arg.Select(batch, d.pending)
		if err != nil {
			return nil, err
		}
		if d.pending = subtract(d.pending, passed); len(d.pending) == 0 {
			return rows, nil
		}
	}
	d.passed = subtract(append(d.passed[:0], rows...), d.pending)
	return d.passed, nil
}

// truthTest selects the rows for which any bool expression is true.
type truthTest struct {
	expr       Expr
	passed     types.Selection
	slotPasses []uint16
}

func (t *truthTest) Select(batch *types.Batch, rows types.Selection) (types.Selection, error) {
	v, err := t.expr.Eval(batch, rows)
	if err != nil {
		return nil, err
	}
	return t.selectTrue(v, selected(batch, rows)), nil
}

func (t *truthTest) selectTrue(v *types.Vector, rows types.Selection) types.Selection {
	if v.Shape == types.Constant {
		if v.IsTrue(0) {
			return rows
		}
		return rows[:0]
	}
	if t.passed = types.Resize(t.passed, len(rows)); v.Shape == types.Flat && !v.HasNulls() {
		return selectWhere(t.passed, rows, v.Ints)
	}
	t.slotPasses = types.Resize(t.slotPasses, len(v.Ints))
	passes := t.slotPasses[:len(v.Ints)]
	for slot, value := range v.Ints {
		passes[slot] = uint16(value & 1)
	}
	for slot, null := range v.Nulls {
		passes[slot] &^= truthOf(null)
	}
	if v.Shape == types.Flat {
		return selectWhere(t.passed, rows, passes)
	}
	return selectCodes(t.passed, rows, v.Codes, passes)
}

func selectWhere[T int64 | uint16](passed, rows types.Selection, passes []T) types.Selection {
	count := 0
	for i, truth := range passes[:len(rows)] {
		passed[count] = rows[i]
		count += int(truth & 1)
	}
	return passed[:count]
}

func selectCodes(passed, rows types.Selection, codes, passes []uint16) types.Selection {
	count := 0
	for i, code := range codes[:len(rows)] {
		passed[count] = rows[i]
		count += int(passes[code])
	}
	return passed[:count]
}

// intComparison goes straight from integers, dates or timestamps to a selection
// when one side is flat and the other constant.
type intComparison struct {
	general *truthTest
	compare *call
}

func (c *intComparison) Select(batch *types.Batch, rows types.Selection) (types.Selection, error) {
	values := c.compare.values
	if err := List(c.compare.args, batch, rows, values); err != nil {
		return nil, err
	}
	rows = selected(batch, rows)
	v, bound, side := values[0], values[1], 1
	if v.Shape == types.Constant {
		v, bound, side = bound, v, -1
	}
	if v.Shape != types.Flat || bound.Shape != types.Constant || bound.IsNull(0) {
		if err := c.compare.apply(len(rows)); err != nil {
			return nil, err
		}
		return c.general.selectTrue(c.compare.out, rows), nil
	}
	op := c.compare.fn.Comparison
	first, width, some := passingRange(bound.Ints[0], holds(op, -side), holds(op, 0), holds(op, side))
	if !some {
		return rows[:0], nil
	}
	c.general.passed = types.Resize(c.general.passed, len(rows))
	passed, count, nulls := c.general.passed, 0, v.Nulls
	for i, value := range v.Ints[:len(rows)] {
		passes := types.Truth(uint64(value-first) <= width)
		if i < len(nulls) {
			passes &^= types.Truth(nulls[i])
		}
		passed[count] = rows[i]
		count += int(passes)
	}
	return passed[:count], nil
}

// passingRange returns the integers that pass a comparison with bound, as those
// from first to first+width. The range wraps round for <>.
func passingRange(bound int64, below, at, above bool) (first int64, width uint64, some bool) {
	first, last := bound, bound
	switch skip := 1 - types.Truth(at); {
	case below && above:
		first, last = bound+1, bound-1
	case below:
		first, last = math.MinInt64, bound-skip
	case above:
		first, last = bound+skip, math.MaxInt64
	}
	width = uint64(last - first)
	return first, width, at || width != math.MaxUint64
}
