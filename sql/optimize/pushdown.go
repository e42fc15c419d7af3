package optimize

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/plan"
)

// pushFilters moves each condition as near to its tables as it can go.
func (q *query) pushFilters() error {
	q.root = q.push(q.root, nil)
	return nil
}

// push returns n with conds applied to its rows. Conditions from further down
// stay first, since they may guard the later ones against errors.
func (q *query) push(n plan.Node, conds []plan.Expr) plan.Node {
	var below, above []plan.Expr
	switch n := n.(type) {
	case *plan.Scan:
		addToFilter(n, conds)
		return n
	case *plan.Filter:
		return q.push(n.Input, slices.Concat(conjuncts(n.Cond), conds))
	case *plan.Join:
		if n.Kind == plan.LeftJoin && !rejectsNulls(conds, columnsOf(n.Right.Output())) {
			return q.pushIntoLeftJoin(n, conds)
		}
		n.Kind = plan.InnerJoin
		return q.pushIntoInnerJoin(n, conds)
	case *plan.Sort:
		below = conds
	case *plan.Project:
		below, above = q.translate(conds, define(n.Columns, n.Exprs))
	case *plan.Generate:
		below, above = partition(conds, independentOf(n.Columns))
	case *plan.Aggregate:
		below, above = q.belowAggregate(n, conds)
	default:
		above = conds
	}
	for _, slot := range plan.InputSlots(n) {
		*slot = q.push(*slot, below)
	}
	return filtered(n, above)
}

func addToFilter(scan *plan.Scan, conds []plan.Expr) {
	conds = slices.Concat(conjuncts(scan.Filter), conds)
	if slices.ContainsFunc(conds, func(cond plan.Expr) bool { return isBoolConst(cond, false) }) {
		conds = []plan.Expr{boolConst(false)}
	}
	scan.Filter = conjoin(conds)
}

func filtered(n plan.Node, conds []plan.Expr) plan.Node {
	if len(conds) == 0 {
		return n
	}
	return &plan.Filter{Input: n, Cond: conjoin(conds)}
}

func partition(conds []plan.Expr, test func(plan.Expr) bool) (passed, failed []plan.Expr) {
	for _, cond := range conds {
		if test(cond) {
			passed = append(passed, cond)
		} else {
			failed = append(failed, cond)
		}
	}
	return passed, failed
}

// independentOf tests whether a condition may cross a node that makes these
// columns and changes the number of rows.
func independentOf(columns []*plan.Column) func(plan.Expr) bool {
	made := columnsOf(columns)
	return func(cond plan.Expr) bool { return !made.usedBy(cond) && !isVolatile(cond) }
}

// translate restates over a node's input the conditions that allow it.
func (q *query) translate(conds []plan.Expr, defined definitions) (below, above []plan.Expr) {
	for _, cond := range conds {
		inlined, ok := defined.inlineCond(cond)
		if !ok {
			above = append(above, cond)
			continue
		}
		parts := conjuncts(inlined)
		if q.excused[cond] {
			q.excuse(parts)
		}
		below = append(below, parts...)
	}
	return below, above
}

func (q *query) excuse(conds []plan.Expr) {
	for _, cond := range conds {
		q.excused[cond] = true
	}
}

// belowAggregate lets conditions on group keys through. The user wrote them as
// filters on groups, which the rules leave alone.
func (q *query) belowAggregate(n *plan.Aggregate, conds []plan.Expr) (below, above []plan.Expr) {
	if len(n.Groups) == 0 {
		return nil, conds
	}
	onKeys, above := partition(conds, independentOf(n.Columns[len(n.Groups):]))
	below, kept := q.translate(onKeys, define(n.Columns, n.Groups))
	q.excuse(below)
	return below, append(above, kept...)
}

func (q *query) pushIntoInnerJoin(join *plan.Join, conds []plan.Expr) plan.Node {
	group := flattenJoin(join)
	conds = slices.Concat(group.conds, conds)
	conds = append(conds, q.deriveEqualities(conds, columnsOf(join.Output()))...)
	own := make([][]plan.Expr, len(group.inputs))
	var shared []plan.Expr
	for _, cond := range conds {
		if input, ok := group.inputsOf(cond).only(); ok {
			own[input] = append(own[input], cond)
		} else {
			shared = append(shared, cond)
		}
	}
	joined := q.push(group.inputs[0], own[0])
	for i := 1; i < len(group.inputs); i++ {
		join = &plan.Join{Left: joined, Right: q.push(group.inputs[i], own[i])}
		joined = join
	}
	join.Cond = conjoin(shared)
	return join
}

// pushIntoLeftJoin moves WHERE into the left side and ON into the right. The
// other way round, either would change which rows are padded with NULLs.
func (q *query) pushIntoLeftJoin(join *plan.Join, conds []plan.Expr) plan.Node {
	left, right := columnsOf(join.Left.Output()), columnsOf(join.Right.Output())
	onlyOn := func(side, other columnSet) func(plan.Expr) bool {
		return func(cond plan.Expr) bool { return !other.usedBy(cond) && (side.usedBy(cond) || !isVolatile(cond)) }
	}
	toLeft, above := partition(conds, onlyOn(left, right))
	toRight, on := partition(conjuncts(join.Cond), onlyOn(right, left))
	derived := q.deriveEqualities(slices.Concat(toLeft, toRight, on), columnsOf(join.Output()))
	derived, _ = partition(derived, onlyOn(right, left))
	join.Left = q.push(join.Left, toLeft)
	join.Right = q.push(join.Right, append(toRight, derived...))
	join.Cond = conjoin(on)
	return filtered(join, above)
}

// rejectsNulls reports whether conds fail for a row whose padded columns are all
// NULL, in which case a left join is an inner one.
func rejectsNulls(conds []plan.Expr, padded columnSet) bool {
	isPadded := func(e plan.Expr) bool {
		column, _ := bareColumn(e)
		return column != nil && padded[column.ID]
	}
	var rejects func(plan.Expr) bool
	rejects = func(cond plan.Expr) bool {
		switch e := cond.(type) {
		case *plan.And:
			return slices.ContainsFunc(e.Args, rejects)
		case *plan.Or:
			return !slices.ContainsFunc(e.Args, func(arm plan.Expr) bool { return !rejects(arm) })
		case *plan.IsNull:
			return e.Negated && isPadded(e.Arg)
		case *plan.In:
			return slices.ContainsFunc(e.Left, isPadded)
		case *plan.Subquery:
			return slices.ContainsFunc(e.Left, isPadded)
		case *plan.Quantified:
			return !e.All && e.Op.Comparison != builtin.NotComparison && isPadded(e.Left)
		default:
			_, left, right := comparison(cond)
			return isPadded(cond) || isPadded(left) || isPadded(right)
		}
	}
	return slices.ContainsFunc(conds, rejects)
}
