package optimize

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// containsExpr reports whether e, which may be nil, or an operand at any depth
// passes a test.
func containsExpr(e plan.Expr, test func(plan.Expr) bool) bool {
	found := false
	plan.WalkExpr(e, func(e plan.Expr) bool {
		found = found || test(e)
		return !found
	})
	return found
}

// is reports whether a node or an expression has a type.
func is[T any](part any) bool {
	_, ok := part.(T)
	return ok
}

func hasSubquery(e plan.Expr) bool {
	return containsExpr(e, func(e plan.Expr) bool { return is[*plan.Subquery](e) })
}

// isInvariant reports whether e is made of constants and parameters.
func isInvariant(e plan.Expr) bool {
	return !containsExpr(e, func(e plan.Expr) bool {
		call, isCall := e.(*plan.Call)
		return is[*plan.Column](e) || is[*plan.Subquery](e) || isCall && call.Func.Volatility == builtin.Volatile
	})
}

func isArithmetic(call *plan.Call) bool {
	return call.Form == plan.OperatorForm && call.Typ.Category == types.CategoryNumeric &&
		slices.Contains([]string{"+", "-", "*", "/", "%"}, call.Func.Name)
}

// canFail reports whether e may raise an error, and so must not be evaluated for
// rows that the query as written would have spared it.
func canFail(e plan.Expr) bool {
	return containsExpr(e, func(e plan.Expr) bool {
		call, ok := e.(*plan.Call)
		if !ok {
			return is[*plan.Subquery](e)
		}
		switch {
		case call.Func.Comparison != builtin.NotComparison, call.Form == plan.ImplicitCastForm:
			return false
		case isArithmetic(call) && call.Typ.Rep == types.RepNumeric:
			return (call.Func.Name == "/" || call.Func.Name == "%") && !isInvariant(call)
		case call.Form == plan.OperatorForm && (call.Func.Name == "~~" || call.Func.Name == "!~~"):
			return !isInvariant(call.Args[1])
		default:
			return !isInvariant(call)
		}
	})
}

func isVolatile(e plan.Expr) bool { return plan.Volatility(e) == builtin.Volatile }

// isVolatileQuery reports whether running n again may give other rows or effects.
func isVolatileQuery(n plan.Node) bool { return plan.QueryVolatility(n) == builtin.Volatile }

// isLeaf reports whether e costs nothing to evaluate again.
func isLeaf(e plan.Expr) bool {
	switch e.(type) {
	case *plan.Column, *plan.Const, *plan.Param:
		return true
	default:
		return false
	}
}

// subqueriesIn lists the subqueries of some expressions, but not those inside
// the subqueries.
func subqueriesIn(exprs ...plan.Expr) []*plan.Subquery {
	var subqueries []*plan.Subquery
	for _, e := range exprs {
		plan.WalkExpr(e, func(e plan.Expr) bool {
			if subquery, ok := e.(*plan.Subquery); ok {
				subqueries = append(subqueries, subquery)
			}
			return true
		})
	}
	return subqueries
}

func subqueriesBelow(root plan.Node) []*plan.Subquery {
	var subqueries []*plan.Subquery
	plan.WalkNodes(root, func(n plan.Node) { subqueries = append(subqueries, subqueriesIn(plan.Exprs(n)...)...) })
	return subqueries
}

func boolConst(value bool) *plan.Const {
	return &plan.Const{Value: types.ConstantOf(types.Bool, types.Truth(value))}
}

// isBoolConst reports whether cond is a constant that a filter takes as value.
func isBoolConst(cond plan.Expr, value bool) bool {
	constant, ok := cond.(*plan.Const)
	return ok && constant.Value.IsTrue(0) == value
}

// conjuncts splits a simplified condition, which may be nil, at its ANDs. The
// result must not be changed in place.
func conjuncts(cond plan.Expr) []plan.Expr {
	if and, ok := cond.(*plan.And); ok {
		return and.Args[:len(and.Args):len(and.Args)]
	}
	if cond == nil || isBoolConst(cond, true) {
		return nil
	}
	return []plan.Expr{cond}
}

// conjoin undoes conjuncts.
func conjoin(conds []plan.Expr) plan.Expr {
	switch len(conds) {
	case 0:
		return nil
	case 1:
		return conds[0]
	default:
		return &plan.And{Args: conds}
	}
}

// comparison takes apart a call of one of the six comparison operators.
func comparison(e plan.Expr) (op builtin.Comparison, left, right plan.Expr) {
	if call, ok := e.(*plan.Call); ok && call.Func.Comparison != builtin.NotComparison {
		return call.Func.Comparison, call.Args[0], call.Args[1]
	}
	return builtin.NotComparison, nil, nil
}

// bareColumn returns the column that e is, under relabellings and at most one
// implicit cast that converts it, and how well e's values locate the column's.
// For any other e it returns nil and NoMatch.
func bareColumn(e plan.Expr) (*plan.Column, plan.KeyMatch) {
	return bareOperand(e, func(e plan.Expr) *plan.Column {
		column, _ := e.(*plan.Column)
		return column
	})
}

// bareOperand is bareColumn for whatever expressions standsFor gives a column.
func bareOperand(e plan.Expr, standsFor func(plan.Expr) *plan.Column) (*plan.Column, plan.KeyMatch) {
	if column := standsFor(e); column != nil {
		return column, plan.SameEncoding
	}
	var arg plan.Expr
	switch e := e.(type) {
	case *plan.Relabel:
		arg = e.Arg
	case *plan.Call:
		// A cast to name cuts long texts short, which joins them.
		if e.Form != plan.ImplicitCastForm || len(e.Args) != 1 || e.Typ.Is(types.Name) {
			return nil, plan.NoMatch
		}
		arg = e.Args[0]
	default:
		return nil, plan.NoMatch
	}
	column, below := bareOperand(arg, standsFor)
	step := plan.MatchKey(arg.Type(), e.Type())
	if min(below, step) == plan.NoMatch || max(below, step) != plan.SameEncoding {
		return nil, plan.NoMatch
	}
	return column, min(below, step)
}

// plainColumn returns the column that e is, if that has e's own encoding.
func plainColumn(e plan.Expr) *plan.Column {
	if column, match := bareColumn(e); match == plan.SameEncoding {
		return column
	}
	return nil
}

// definitions maps the columns that a node computes to their expressions.
type definitions map[plan.ColumnID]plan.Expr

func define(columns []*plan.Column, exprs []plan.Expr) definitions {
	defined := make(definitions, len(exprs))
	for i, e := range exprs {
		if column, ok := e.(*plan.Column); !ok || column.ID != columns[i].ID {
			defined[columns[i].ID] = e
		}
	}
	return defined
}

// usedBy reports whether e refers to a column that is defined.
func (d definitions) usedBy(e plan.Expr) (used bool) {
	plan.VisitColumns(e, func(column *plan.Column) { used = used || d[column.ID] != nil })
	return used
}

// inline replaces the defined columns in e. It fails if a subquery refers to one
// of them, since subqueries are already optimized.
func (d definitions) inline(e plan.Expr) (plan.Expr, bool) {
	for _, subquery := range subqueriesIn(e) {
		for _, column := range plan.OuterColumns(subquery.Query) {
			if d[column.ID] != nil {
				return nil, false
			}
		}
	}
	return plan.RewriteExpr(e, func(e plan.Expr) plan.Expr {
		if column, ok := e.(*plan.Column); ok {
			return d[column.ID]
		}
		return nil
	}), true
}

// maxInlinedCopies keeps a condition from doubling at each of a stack of
// projections.
const maxInlinedCopies = 16

// inlineCond restates cond over the input of the node, which goes on computing
// its columns. So it fails where a second evaluation would be wrong or dear.
func (d definitions) inlineCond(cond plan.Expr) (plan.Expr, bool) {
	copies := 0
	plan.VisitColumns(cond, func(column *plan.Column) {
		switch e := d[column.ID]; {
		case e == nil || isLeaf(e) || copies > maxInlinedCopies:
		case isVolatile(e) || hasSubquery(e):
			copies = maxInlinedCopies + 1
		default:
			copies++
		}
	})
	if copies > maxInlinedCopies {
		return nil, false
	}
	inlined, ok := d.inline(cond)
	if ok && inlined != cond {
		inlined = simplify(inlined, false)
	}
	return inlined, ok
}
