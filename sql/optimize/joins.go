package optimize

import "cairn/sql/plan"

// planJoins orders the inputs of joins and gives each join its method.
func (q *query) planJoins() error {
	if !q.hasJoins {
		return nil
	}
	return q.planJoinsAt(&q.root, map[*plan.Join]*page{})
}

// planJoinsAt works from the top down, because a join may add to the filter of a
// scan that is part of a join below.
func (q *query) planJoinsAt(slot *plan.Node, pages map[*plan.Join]*page) error {
	below := plan.InputSlots(*slot)
	switch n := (*slot).(type) {
	case *plan.Limit:
		join, page := pageOf(n)
		pages[join] = page
	case *plan.Join:
		if n.Kind == plan.FullJoin {
			q.planFullJoin(n)
			break
		}
		search := newJoinSearch(q, n)
		last, err := search.bestOrder()
		if err == nil && pages[n] != nil {
			last, err = search.pagedOrder(pages[n], last)
		}
		if err != nil {
			return err
		}
		*slot, below = search.assemble(last)
	}
	for _, input := range below {
		if err := q.planJoinsAt(input, pages); err != nil {
			return err
		}
	}
	return nil
}

func (q *query) planFullJoin(join *plan.Join) {
	estimator := q.newEstimator()
	if buildsOnLeft(estimator.Estimate(join.Left).Rows, estimator.Estimate(join.Right).Rows) {
		join.Left, join.Right = join.Right, join.Left
	}
	group := newJoinGroup()
	group.addInput(joinInput{node: join.Left})
	group.addInput(joinInput{node: join.Right})
	var rest []plan.Expr
	join.LeftKeys, join.RightKeys, rest = group.hashKeys(conjuncts(join.Cond), 1)
	join.Cond = conjoin(rest)
}

// buildsOnLeft reports whether a join gains enough from storing its other side.
func buildsOnLeft(leftRows, rightRows float64) bool {
	const fewRows = 100
	return rightRows > fewRows && rightRows > 2*leftRows
}

// assemble joins the inputs in the order that ends in step, and returns where it
// put each.
func (s *joinSearch) assemble(step *joinStep) (root plan.Node, slots []*plan.Node) {
	input := &s.facts[step.input]
	if step.before == nil {
		return input.node, nil
	}
	earlier, slots := s.assemble(step.before)
	join := &plan.Join{Kind: input.kind, Left: earlier, Right: input.node}
	earlierSlot, inputSlot, conds := &join.Left, &join.Right, step.conds
	switch step.method {
	case lookUp:
		if scan, ok := input.node.(*plan.VirtualScan); ok {
			addToVirtualFilter(scan, step.scanConds)
		} else {
			addToFilter(input.scan, step.scanConds)
		}
		conds = step.otherConds
	case hashInput:
		join.LeftKeys, join.RightKeys, conds = s.hashKeys(conds, step.input)
	case hashEarlier:
		join.RightKeys, join.LeftKeys, conds = s.hashKeys(conds, step.input)
		join.Left, join.Right, earlierSlot, inputSlot = join.Right, join.Left, inputSlot, earlierSlot
	case nestedLoop:
	}
	if join.Cond = conjoin(conds); slots == nil {
		slots = append(slots, earlierSlot)
	}
	return filtered(join, step.after), append(slots, inputSlot)
}

// drivingScan returns the scan from which each row of n stems, if there is one
// that can be ranged by an outer row, and the nodes above it.
func drivingScan(n plan.Node) (scan *plan.Scan, path []plan.Node) {
	if isVolatileQuery(n) {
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
