package optimize

import (
	"cairn/sql/builtin"
	"cairn/sql/plan"
)

// mayRead reports whether an index has an entry for each row that passes a scan's filter.
func (q *query) mayRead(scan *plan.Scan, index *plan.ScanIndex) bool {
	return index.Where == nil || scan.Filter != nil && q.literals.implies(scan.Filter, simplify(index.Where, false))
}

// coverage is mayRead, but where the answer depends on a parameter it returns a guard
// that leaves it to each run. So it does for a literal that many values could replace,
// which would take a plan each.
func (q *query) coverage(scan *plan.Scan, index *plan.ScanIndex) (guard plan.Expr, covered bool) {
	if index.Where == nil {
		return nil, true
	}
	var guards []plan.Expr
	for _, goal := range conjuncts(simplify(index.Where, false)) {
		r, _ := restrictionOf(goal)
		guard := guardOf(scan.Filter, goal)
		switch {
		case (guard == nil || r.op == builtin.Equal) && q.literals.implies(scan.Filter, goal):
		case guard == nil:
			return nil, false
		default:
			guards = append(guards, guard)
		}
	}
	return conjoin(guards), true
}

// guardOf restates a restriction of a column for the parameter that a filter equates
// the column with. It returns nil if there is no such pair.
func guardOf(filter, goal plan.Expr) plan.Expr {
	r, ok := restrictionOf(goal)
	column, isColumn := r.operand.(*plan.Column)
	if !ok || !isColumn {
		return nil
	}
	for _, cond := range conjuncts(filter) {
		given, ok := restrictionOf(cond)
		if ok && given.op == builtin.Equal && len(given.values) == 1 && plan.EqualExprs(given.operand, column) &&
			containsExpr(given.values[0], func(e plan.Expr) bool { return is[*plan.Param](e) }) {
			guard, _ := definitions{column.ID: &plan.Relabel{Arg: given.values[0], Typ: column.Typ}}.inline(goal)
			return guard
		}
	}
	return nil
}

// beyondPredicate returns the conjuncts of a scan's filter, less those that hold for
// every entry of an index, which may be nil.
func (q *query) beyondPredicate(scan *plan.Scan, index *plan.ScanIndex) []plan.Expr {
	conds := conjuncts(scan.Filter)
	if index != nil && index.Where != nil {
		predicate := simplify(index.Where, false)
		_, conds = partition(conds, func(cond plan.Expr) bool { return q.literals.implies(predicate, cond) })
	}
	return conds
}
