package optimize

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// strictOperands lists the operands of which any one, if NULL, makes e NULL.
func strictOperands(e plan.Expr) []plan.Expr {
	switch e := e.(type) {
	case *plan.Relabel, *plan.Not:
		return plan.Operands(e)
	case *plan.In:
		if len(e.Left) == 1 {
			return e.Left
		}
	case *plan.Call:
		// Of the operators, only those that join arrays make a value of a NULL.
		isOperator := e.Form == plan.OperatorForm && e.Typ.Elem == nil
		isCast := (e.Form == plan.ImplicitCastForm || e.Form == plan.ExplicitCastForm) && len(e.Args) == 1
		if isOperator || isCast || e.Func.Comparison != builtin.NotComparison {
			return e.Args
		}
	}
	return nil
}

func isNullConst(e plan.Expr) bool {
	constant, ok := e.(*plan.Const)
	return ok && constant.Value.IsNull(0)
}

// nullSources lists the constant operands, at any depth, that may be NULL and then
// make e NULL. Lifted literals hide which of them are.
func nullSources(e plan.Expr) (sources []plan.Expr) {
	if isNullConst(e) || (is[*plan.Case](e) || is[*plan.Coalesce](e)) && isInvariant(e) {
		return []plan.Expr{e}
	}
	for _, operand := range strictOperands(e) {
		sources = append(sources, nullSources(operand)...)
	}
	return sources
}

func alwaysNull(e plan.Expr) bool { return slices.ContainsFunc(nullSources(e), isNullConst) }

// maxFoldedParts bounds the expressions that are folded, which takes quadratic time.
const maxFoldedParts = 1000

// foldNulls skips the operators on columns that a constant NULL operand decides, so
// that as in PostgreSQL their other operands raise no error.
func foldNulls(e plan.Expr) plan.Expr {
	parts, hasNull := 0, false
	plan.WalkExpr(e, func(e plan.Expr) bool {
		parts, hasNull = parts+1, hasNull || isNullConst(e)
		return parts <= maxFoldedParts
	})
	if !hasNull || parts > maxFoldedParts {
		return e
	}
	return plan.RewriteExpr(e, func(e plan.Expr) plan.Expr {
		// A cast is left alone, since a domain may refuse NULL.
		call, isCall := e.(*plan.Call)
		if isCall && call.Form != plan.OperatorForm {
			return nil
		}
		sources := nullSources(e)
		if len(sources) == 0 || isInvariant(e) {
			return nil
		}
		null := &plan.Const{Value: types.NullOf(e.Type())}
		if alwaysNull(e) {
			return null
		}
		if !isCall || call.Func.Comparison != builtin.NotComparison || !canFail(e) {
			return nil
		}
		guarded := &plan.Case{Else: e, Typ: e.Type()}
		for _, source := range sources {
			guarded.Whens = append(guarded.Whens, plan.When{Cond: &plan.IsNull{Arg: source}, Result: null})
		}
		return guarded
	})
}

// addNotNull adds the columns that cannot be NULL where e is not.
func (s *columnSet) addNotNull(e plan.Expr) {
	if column, ok := e.(*plan.Column); ok {
		s.add(column)
	}
	for _, operand := range strictOperands(e) {
		s.addNotNull(operand)
	}
}

// witnesses lists operands that are not NULL wherever a simplified condition
// without AND or OR is true.
func witnesses(cond plan.Expr) []plan.Expr {
	switch e := cond.(type) {
	case *plan.IsNull:
		if e.Negated {
			return []plan.Expr{e.Arg}
		}
	case *plan.In:
		return e.Left
	case *plan.Subquery:
		if e.Kind == plan.InSubquery {
			return e.Left
		}
	case *plan.Quantified:
		if !e.All && e.Op.Comparison != builtin.NotComparison {
			return []plan.Expr{e.Left}
		}
	}
	return []plan.Expr{cond}
}

// rejectsNulls reports whether a simplified condition fails for a row whose padded
// columns are all NULL.
func rejectsNulls(cond plan.Expr, padded *columnSet) bool {
	var isPadded func(plan.Expr) bool
	isPadded = func(e plan.Expr) bool {
		column, ok := e.(*plan.Column)
		return ok && padded.has(column) || slices.ContainsFunc(strictOperands(e), isPadded)
	}
	switch e := cond.(type) {
	case *plan.And:
		return slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return rejectsNulls(arg, padded) })
	case *plan.Or:
		return !slices.ContainsFunc(e.Args, func(arm plan.Expr) bool { return !rejectsNulls(arm, padded) })
	default:
		return slices.ContainsFunc(witnesses(cond), isPadded)
	}
}

// reduceOuterJoin gives up the padding of rows that conds, which lie above the
// join, or a join further up would drop anyway.
func reduceOuterJoin(join *plan.Join, conds []plan.Expr, notNull *columnSet) {
	dropsPadded := func(side plan.Node) bool {
		columns := side.Output()
		return notNull.hasAny(columns) || rejectsNulls(&plan.And{Args: conds}, columnsOf(columns))
	}
	if join.Kind == plan.FullJoin {
		if dropsPadded(join.Right) {
			join.Left, join.Right = join.Right, join.Left
		}
		if dropsPadded(join.Left) {
			join.Kind = plan.LeftJoin
		}
	}
	if join.Kind == plan.LeftJoin && dropsPadded(join.Right) {
		join.Kind = plan.InnerJoin
	}
}

// reduceOuterJoins turns outer joins into inner ones where the condition of a
// join further up drops their padded rows. Filters do so as they are pushed.
func (q *query) reduceOuterJoins() error {
	if q.hasJoins {
		reduceBelow(q.root, &columnSet{})
	}
	return nil
}

// reduceBelow takes the columns of n that no wanted row has NULL in, and may
// change that set.
func reduceBelow(n plan.Node, notNull *columnSet) {
	require := func(set *columnSet, cond plan.Expr) *columnSet {
		for _, conjunct := range conjuncts(cond) {
			for _, e := range witnesses(conjunct) {
				set.addNotNull(e)
			}
		}
		return set
	}
	switch n := n.(type) {
	case *plan.Filter:
		reduceBelow(n.Input, require(notNull, n.Cond))
	case *plan.Project:
		for i, column := range n.Columns {
			if notNull.has(column) {
				notNull.addNotNull(n.Exprs[i])
			}
		}
		reduceBelow(n.Input, notNull)
	case *plan.Join:
		reduceOuterJoin(n, nil, notNull)
		switch n.Kind {
		case plan.InnerJoin:
			reduceBelow(n.Left, require(notNull, n.Cond).clone())
			reduceBelow(n.Right, notNull)
		case plan.LeftJoin:
			reduceBelow(n.Left, notNull)
			reduceBelow(n.Right, require(&columnSet{}, n.Cond))
		default:
			reduceBelow(n.Left, &columnSet{})
			reduceBelow(n.Right, &columnSet{})
		}
	default:
		for _, slot := range plan.InputSlots(n) {
			reduceBelow(*slot, &columnSet{})
		}
	}
}
