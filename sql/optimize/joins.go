package optimize

import (
	"math/bits"
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/plan"
)

// inputSet is a set of the inputs of a joinGroup, a bit for each.
type inputSet uint64

const maxGroupInputs = 64

func (s inputSet) has(input int) bool         { return s&(1<<input) != 0 }
func (s inputSet) within(other inputSet) bool { return s&^other == 0 }

// only returns the set's member, if it has just one.
func (s inputSet) only() (input int, ok bool) {
	return bits.TrailingZeros64(uint64(s)), bits.OnesCount64(uint64(s)) == 1
}

// joinGroup is a tree of inner joins taken apart, so that its inputs can be put
// in any order; or the two sides of a left join.
type joinGroup struct {
	inputs  []plan.Node
	conds   []plan.Expr
	inputOf map[plan.ColumnID]int
}

func flattenJoin(join *plan.Join) *joinGroup {
	group := &joinGroup{inputOf: map[plan.ColumnID]int{}}
	room := maxGroupInputs - 1
	var add func(plan.Node)
	add = func(n plan.Node) {
		inner, ok := n.(*plan.Join)
		if n != join && (!ok || inner.Kind != plan.InnerJoin || join.Kind != plan.InnerJoin || room == 0) {
			for _, column := range n.Output() {
				group.inputOf[column.ID] = len(group.inputs)
			}
			group.inputs = append(group.inputs, n)
			return
		}
		room--
		add(inner.Left)
		add(inner.Right)
		group.conds = append(group.conds, conjuncts(inner.Cond)...)
	}
	add(join)
	return group
}

func (g *joinGroup) all() inputSet { return 1<<len(g.inputs) - 1 }

// usedBy returns the inputs whose columns e refers to.
func (g *joinGroup) usedBy(e plan.Expr) inputSet {
	var used inputSet
	plan.VisitColumns(e, func(column *plan.Column) {
		if input, ok := g.inputOf[column.ID]; ok {
			used |= 1 << input
		}
	})
	return used
}

// inputsOf returns the inputs that must be joined before cond is checked. There
// is at least one.
func (g *joinGroup) inputsOf(cond plan.Expr) inputSet {
	switch used := g.usedBy(cond); {
	case used != 0:
		return used
	case isVolatile(cond):
		return g.all()
	default:
		return 1
	}
}

// planJoins orders the inputs of inner joins and gives each join its method.
func (q *query) planJoins() error {
	if !q.hasJoins {
		return nil
	}
	return q.planJoinsAt(&q.root)
}

// planJoinsAt works from the top down, because a join may add to the filter of a
// scan that is part of a join below.
func (q *query) planJoinsAt(slot *plan.Node) error {
	below := plan.InputSlots(*slot)
	if join, ok := (*slot).(*plan.Join); ok && join.Kind == plan.FullJoin {
		var rest []plan.Expr
		join.LeftKeys, join.RightKeys, rest = flattenJoin(join).hashKeys(conjuncts(join.Cond), 1)
		join.Cond = conjoin(rest)
	} else if ok {
		search := newJoinSearch(q, join)
		steps, err := search.bestOrder()
		if err != nil {
			return err
		}
		*slot, below = search.assemble(steps)
	}
	for _, input := range below {
		if err := q.planJoinsAt(input); err != nil {
			return err
		}
	}
	return nil
}

// assemble joins the inputs as steps say, and returns where it put each.
func (s *joinSearch) assemble(steps []joinStep) (root plan.Node, slots []*plan.Node) {
	root = s.inputs[steps[0].input]
	for _, step := range steps[1:] {
		join := &plan.Join{Kind: s.kind, Left: root, Right: s.inputs[step.input]}
		conds := step.conds
		switch step.method {
		case lookUp:
			addToFilter(s.facts[step.input].scan, step.scanConds)
			conds = step.otherConds
		case hashJoin:
			join.LeftKeys, join.RightKeys, conds = s.hashKeys(conds, step.input)
		case nestedLoop:
		}
		join.Cond = conjoin(conds)
		if slots == nil {
			slots = append(slots, &join.Left)
		}
		root, slots = join, append(slots, &join.Right)
	}
	return root, slots
}

// hashKeys takes out of conds the equalities between one input and the others.
func (g *joinGroup) hashKeys(conds []plan.Expr, input int) (leftKeys, rightKeys, rest []plan.Expr) {
	for _, cond := range conds {
		op, left, right := comparison(cond)
		if g.usedBy(left).has(input) {
			left, right = right, left
		}
		others := g.usedBy(left)
		if op == builtin.Equal && g.usedBy(right) == 1<<input && others != 0 && !others.has(input) && !isVolatile(cond) {
			leftKeys, rightKeys = append(leftKeys, left), append(rightKeys, right)
		} else {
			rest = append(rest, cond)
		}
	}
	return leftKeys, rightKeys, rest
}

// drivingScan returns the scan from which each row of n stems, if there is one
// that can be ranged by an outer row, and the nodes above it.
func drivingScan(n plan.Node) (scan *plan.Scan, path []plan.Node) {
	if plan.QueryVolatility(n) == builtin.Volatile {
		return nil, nil // reading a row again would give it other values
	}
	for ; ; path, n = append(path, n), plan.Inputs(n)[0] {
		switch node := n.(type) {
		case *plan.Scan:
			return node, path
		case *plan.Project, *plan.Filter, *plan.Sort:
		case *plan.Join:
			if node.Kind != plan.LeftJoin {
				return nil, nil
			}
		default:
			return nil, nil
		}
	}
}

// reachScan restates the conditions that can move down a path to its scan.
func (q *query) reachScan(path []plan.Node, conds []plan.Expr) (reached, rest []plan.Expr) {
	for _, cond := range conds {
		if restated, ok := q.restateAlong(path, cond); ok {
			reached = append(reached, restated...)
		} else {
			rest = append(rest, cond)
		}
	}
	return reached, rest
}

func (q *query) restateAlong(path []plan.Node, cond plan.Expr) ([]plan.Expr, bool) {
	conds := []plan.Expr{cond}
	for _, n := range path {
		var blocked []plan.Expr
		switch n := n.(type) {
		case *plan.Project:
			conds, blocked = q.translate(conds, define(n.Columns, n.Exprs))
		case *plan.Join:
			conds, blocked = partition(conds, independentOf(n.Right.Output()))
		}
		if len(blocked) > 0 {
			return nil, false
		}
	}
	return conds, true
}

// withoutRedundant drops the derived equalities on a column of input that an
// earlier condition already equates. What they follow from is checked anyway.
func (s *joinSearch) withoutRedundant(conds []plan.Expr, input int) []plan.Expr {
	equated := &columnSet{}
	return slices.DeleteFunc(conds, func(cond plan.Expr) bool {
		op, left, right := comparison(cond)
		if op != builtin.Equal {
			return false
		}
		if s.usedBy(right).has(input) {
			left = right
		}
		column := plainColumn(left)
		if column == nil {
			return false
		}
		redundant := equated.has(column) && s.query.derived[cond]
		equated.add(column)
		return redundant
	})
}
