package optimize

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/plan"
)

// simplifyExpressions folds NULL operands away. It flattens the ANDs and ORs of
// each condition, removes its constants, and moves its NOTs inwards.
func (q *query) simplifyExpressions() error {
	foldEach := func(exprs []plan.Expr) {
		for i, e := range exprs {
			exprs[i] = foldNulls(e)
		}
	}
	plan.WalkNodes(q.root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Filter:
			n.Cond = simplify(foldNulls(n.Cond), false)
		case *plan.Join:
			if n.Cond != nil {
				n.Cond = simplify(foldNulls(n.Cond), false)
			}
		case *plan.Project:
			foldEach(n.Exprs)
		case *plan.Aggregate:
			for _, call := range n.Calls {
				if call.OrderBy == nil {
					foldEach(call.Args)
				}
			}
		}
	})
	return nil
}

// simplify returns a condition that is true for the same rows as cond, or as NOT
// cond if negated. It may turn NULL into false.
func simplify(cond plan.Expr, negated bool) plan.Expr {
	switch e := cond.(type) {
	case *plan.Not:
		return simplify(e.Arg, !negated)
	case *plan.And:
		return simplifyJunction(e.Args, !negated, negated)
	case *plan.Or:
		return simplifyJunction(e.Args, negated, negated)
	case *plan.Coalesce:
		// IS TRUE and IS FALSE only say that NULL fails, as it does anyway.
		if len(e.Args) == 2 && isBoolConst(e.Args[1], negated) {
			return simplify(e.Args[0], negated)
		}
	case *plan.In:
		// NOT IN is never true of a list that holds a NULL.
		if negated && len(e.Left) == 1 && slices.ContainsFunc(e.List, func(row []plan.Expr) bool { return alwaysNull(row[0]) }) && canFail(e) {
			return boolConst(false)
		}
	case *plan.IsNull:
		if constant, ok := e.Arg.(*plan.Const); ok {
			return boolConst(constant.Value.IsNull(0) != e.Negated != negated)
		}
	case *plan.Const:
		return boolConst(!e.Value.IsNull(0) && e.Value.IsTrue(0) != negated)
	}
	if negated {
		return negate(cond)
	}
	return cond
}

// simplifyJunction makes an And, or else an Or, of the simplified arguments.
func simplifyJunction(args []plan.Expr, isAnd, negated bool) plan.Expr {
	var flat []plan.Expr
	for _, arg := range args {
		arg = simplify(arg, negated)
		_, argIsAnd := arg.(*plan.And)
		_, argIsOr := arg.(*plan.Or)
		switch {
		case isBoolConst(arg, !isAnd):
			return arg
		case isBoolConst(arg, isAnd):
		case isAnd && argIsAnd, !isAnd && argIsOr:
			flat = append(flat, plan.Operands(arg)...)
		default:
			flat = append(flat, arg)
		}
	}
	// PostgreSQL settles constants first, so they guard the rest against errors.
	if len(flat) > 1 && slices.ContainsFunc(flat[1:], isInvariant) {
		flat = slices.Concat(partition(flat, isInvariant))
	}
	switch {
	case len(flat) == 0:
		return boolConst(isAnd)
	case isAnd || len(flat) == 1:
		return conjoin(flat)
	default:
		return &plan.Or{Args: flat}
	}
}

// negate relies on every type being totally ordered, NaN included.
func negate(cond plan.Expr) plan.Expr {
	switch e := cond.(type) {
	case *plan.IsNull:
		return &plan.IsNull{Arg: e.Arg, Negated: !e.Negated}
	case *plan.RowCompare:
		return &plan.RowCompare{Op: relatives[e.Op].opposite, Left: e.Left, Right: e.Right}
	case *plan.Quantified:
		if op := oppositeOperator(e.Op); op != nil {
			return &plan.Quantified{Op: op, Left: e.Left, Array: e.Array, All: !e.All}
		}
	case *plan.Call:
		if op := oppositeOperator(e.Func); op != nil {
			call := *e
			call.Func = op
			return &call
		}
	}
	return &plan.Not{Arg: cond}
}

func oppositeOperator(op *builtin.Func) *builtin.Func {
	if op.Comparison == builtin.NotComparison {
		return nil
	}
	for _, candidate := range builtin.Operators(relatives[op.Comparison].opposite.Symbol()) {
		if slices.Equal(candidate.Args, op.Args) {
			return candidate
		}
	}
	return nil
}

// relatives gives for each comparison the one that is true where it is false,
// and the one that also passes equal operands.
var relatives = [...]struct{ opposite, inclusive builtin.Comparison }{
	builtin.Equal:          {opposite: builtin.NotEqual},
	builtin.NotEqual:       {opposite: builtin.Equal},
	builtin.Less:           {builtin.GreaterOrEqual, builtin.LessOrEqual},
	builtin.LessOrEqual:    {builtin.Greater, builtin.LessOrEqual},
	builtin.Greater:        {builtin.LessOrEqual, builtin.GreaterOrEqual},
	builtin.GreaterOrEqual: {builtin.Less, builtin.GreaterOrEqual},
}
