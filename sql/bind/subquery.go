package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func (b *binder) subquery(n *pg.SubLink) plan.Expr {
	if name := b.level.clause.standalone; name != "" {
		panic(pgerr.New(pgerr.FeatureNotSupported, "cannot use subquery in %s", name).At(n.GetLocation()))
	}
	var q query
	b.enclosedIf(true, "a subquery", func() { q = b.query(n.GetSubselect().GetSelectStmt(), nil) })
	switch n.GetSubLinkType() {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return &plan.Subquery{Kind: plan.ExistsSubquery, Query: q.node, Typ: types.Bool}
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.comparedSubquery(n, q.node)
	default:
	}
	if len(q.targets) != 1 {
		panic(pgerr.New(pgerr.SyntaxError, "subquery must return only one column").At(n.GetLocation()))
	}
	if n.GetSubLinkType() == pg.SubLinkType_ARRAY_SUBLINK {
		return arraySubquery(q.node, n.GetLocation())
	}
	b.subqueryNames[n] = q.targets[0].name
	return &plan.Subquery{Kind: plan.ScalarSubquery, Query: q.node, Typ: q.node.Output()[0].Typ}
}

func arraySubquery(node plan.Node, location int32) plan.Expr {
	return &plan.Subquery{Kind: plan.ArraySubquery, Query: node, Typ: arrayType(node.Output()[0].Typ, location)}
}

// comparedSubquery binds IN, ANY and ALL over a subquery.
func (b *binder) comparedSubquery(n *pg.SubLink, node plan.Node) plan.Expr {
	op := operatorAt("=", n.GetLocation())
	if len(n.GetOperName()) > 0 {
		op = namedOperator(n.GetOperName(), n.GetLocation())
	}
	left, right := b.row(n.GetTestexpr()), columnOperands(node.Output())
	if len(right) > len(left) {
		panic(pgerr.New(pgerr.SyntaxError, "subquery has too many columns").At(op.location))
	}
	if len(right) < len(left) {
		panic(pgerr.New(pgerr.SyntaxError, "subquery has too few columns").At(op.location))
	}
	calls := b.compareFields(op, left, right)
	sought, found := make([]plan.Expr, len(calls)), make([]plan.Expr, len(calls))
	for i, call := range calls {
		sought[i], found[i] = call.Args[0], call.Args[1]
	}
	node = b.project(node, found, nil)
	all := n.GetSubLinkType() == pg.SubLinkType_ALL_SUBLINK
	if op.name == "=" && !all || op.name == "<>" && all {
		return negatedIf(all, &plan.Subquery{Kind: plan.InSubquery, Query: node, Left: sought, Typ: types.Bool})
	}
	refuse(len(calls) > 1, "comparing a row with a subquery by anything but IN and NOT IN", op.location)
	return &plan.Quantified{Op: calls[0].Func, Left: sought[0], Array: arraySubquery(node, op.location), All: all}
}

func columnOperands(columns []*plan.Column) []operand {
	operands := make([]operand, len(columns))
	for i, column := range columns {
		operands[i].expr = column
	}
	return operands
}
