package eval

import (
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// truth is a value of SQL's three-valued logic.
type truth = uint16

const (
	isFalse truth = iota
	isTrue
	isUnknown
)

func truthOf(b bool) truth { return truth(types.Truth(b)) }

func truthAt(v *types.Vector, row int) truth {
	slot := v.Slot(row)
	if v.SlotIsNull(slot) {
		return isUnknown
	}
	return truth(v.Ints[slot])
}

func appendTruth(out *types.Vector, value truth) {
	out.Ints = append(out.Ints, int64(value&isTrue))
	if value == isUnknown {
		out.SetNull(len(out.Ints) - 1)
	}
}

// narrowing is the state of an expression that tries its operands in turn, each
// on the rows that the earlier ones left undecided.
type narrowing struct {
	pending types.Selection
	// outcome is indexed by row of the batch. It holds a truth, or a slot of out.
	outcome []uint16
	out     *types.Vector
}

func (c *compilation) narrowing(result types.Type) *narrowing {
	n := &narrowing{out: c.frame.NewVector(result)}
	c.frame.own(&n.pending, &n.outcome)
	return n
}

// start makes every selected row pending, with the outcome that it has if it
// stays so.
func (n *narrowing) start(batch *types.Batch, rows types.Selection, outcome uint16) {
	n.begin(batch, rows)
	outcomes := n.outcome
	for _, row := range rows {
		outcomes[row] = outcome
	}
}

// begin is start for an expression that gives every row an outcome.
func (n *narrowing) begin(batch *types.Batch, rows types.Selection) {
	n.pending, n.outcome = append(n.pending[:0], rows...), types.Resize(n.outcome, batch.Rows)
	n.out.Reset()
}

// settle takes the truth of each pending row from judge, which gets its place
// among them. A decisive one is final, and an unknown one stands until then.
func (n *narrowing) settle(decisive truth, judge func(i int) truth) {
	undecided := n.pending[:0]
	for i, row := range n.pending {
		value := judge(i)
		if value == decisive || value == isUnknown {
			n.outcome[row] = value
		}
		if value != decisive {
			undecided = append(undecided, row)
		}
	}
	n.pending = undecided
}

// truths returns the outcomes as a bool vector.
func (n *narrowing) truths(rows types.Selection) *types.Vector {
	for _, row := range rows {
		appendTruth(n.out, n.outcome[row])
	}
	return n.out
}

// junction is AND, which false decides, or OR, which true does.
type junction struct {
	*narrowing
	args     []Expr
	decisive truth
}

func (c *compilation) junction(args []plan.Expr, decisive truth) Expr {
	return &junction{c.narrowing(types.Bool), c.list(args), decisive}
}

func (j *junction) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	rows = selected(batch, rows)
	j.start(batch, rows, isTrue-j.decisive)
	for _, arg := range j.args {
		v, err := arg.Eval(batch, j.pending)
		if err != nil {
			return nil, err
		}
		if j.settle(j.decisive, func(i int) truth { return truthAt(v, i) }); len(j.pending) == 0 {
			break
		}
	}
	return j.truths(rows), nil
}

// mapSlots gives out the shape and codes of v, for the caller to fill its slots.
func mapSlots(out, v *types.Vector) []int64 {
	out.Reset()
	out.Shape, out.Ints = v.Shape, types.Resize(out.Ints, v.Len())
	if v.Shape == types.Dictionary {
		out.Codes = append(out.Codes, v.Codes...)
	}
	return out.Ints
}

type not struct {
	arg Expr
	out *types.Vector
}

func (c *compilation) not(arg Expr) Expr { return &not{arg, c.frame.NewVector(types.Bool)} }

func (n *not) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	v, err := n.arg.Eval(batch, rows)
	if err != nil {
		return nil, err
	}
	slots := mapSlots(n.out, v)
	for slot, value := range v.Ints {
		slots[slot] = value ^ 1
	}
	n.out.Nulls = append(n.out.Nulls, v.Nulls...)
	return n.out, nil
}

type nullTest struct {
	arg     Expr
	negated bool
	out     *types.Vector
}

func (n *nullTest) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	v, err := n.arg.Eval(batch, rows)
	if err != nil {
		return nil, err
	}
	if !v.HasNulls() {
		n.out.Reset()
		n.out.Shape, n.out.Ints = types.Constant, append(n.out.Ints, types.Truth(n.negated))
		return n.out, nil
	}
	slots := mapSlots(n.out, v)
	for slot := range slots {
		slots[slot] = types.Truth(v.SlotIsNull(slot) != n.negated)
	}
	return n.out, nil
}

// holds reports whether a comparison is true of two values in the given order.
func holds(op builtin.Comparison, order int) bool {
	switch op {
	case builtin.Less:
		return order < 0
	case builtin.LessOrEqual:
		return order <= 0
	case builtin.Greater:
		return order > 0
	case builtin.GreaterOrEqual:
		return order >= 0
	default:
		return (order == 0) == (op == builtin.Equal)
	}
}

// rowCompare is decided by the first pair of fields that is not equal.
type rowCompare struct {
	*narrowing
	op          builtin.Comparison
	left, right []Expr
}

func (c *compilation) rowCompare(e *plan.RowCompare) Expr {
	return &rowCompare{c.narrowing(types.Bool), e.Op, c.list(e.Left), c.list(e.Right)}
}

func (r *rowCompare) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	rows = selected(batch, rows)
	r.start(batch, rows, truthOf(holds(r.op, 0)))
	for field := 0; field < len(r.left) && len(r.pending) > 0; field++ {
		left, right, err := evalPair(r.left[field], r.right[field], batch, r.pending)
		if err != nil {
			return nil, err
		}
		tied := r.pending[:0]
		for i, row := range r.pending {
			if left.IsNull(i) || right.IsNull(i) {
				r.outcome[row] = isUnknown
			} else if order := types.Compare(left, i, right, i); order != 0 {
				r.outcome[row] = truthOf(holds(r.op, order))
			} else {
				tied = append(tied, row)
			}
		}
		r.pending = tied
	}
	return r.truths(rows), nil
}

func evalPair(a, b Expr, batch *types.Batch, rows types.Selection) (left, right *types.Vector, err error) {
	if left, err = a.Eval(batch, rows); err == nil {
		right, err = b.Eval(batch, rows)
	}
	return left, right, err
}
