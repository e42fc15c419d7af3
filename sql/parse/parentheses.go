package parse

import pg "github.com/pganalyze/pg_query_go/v6"

// parenthesize changes a node so that pg_query writes each compound operand in
// parentheses. On its own it leaves some out, and turns (a OR b) IS NULL into
// text that means something else. It writes an implicit row of one value as
// "(value)", which reads back as just the value.
func parenthesize(node *pg.Node) {
	if base := node.GetAIndirection().GetArg(); base != nil {
		enclose(base)
	}
	for _, operand := range operands(node) {
		compound := operand.GetBoolExpr() != nil || operand.GetTypeCast() == nil && len(operands(operand)) > 0
		// It gets chains of operators right, and they can be long enough for the
		// added depth to matter.
		if compound && (!isOperator(node) || !isOperator(operand)) {
			enclose(operand)
		}
	}
}

func isOperator(node *pg.Node) bool { return node.GetAExpr().GetKind() == pg.A_Expr_Kind_AEXPR_OP }

func enclose(node *pg.Node) {
	node.Node = &pg.Node_RowExpr{RowExpr: &pg.RowExpr{
		Args: []*pg.Node{{Node: node.Node}}, RowFormat: pg.CoercionForm_COERCE_IMPLICIT_CAST,
	}}
}

// operands lists the parts of an expression that precedence could tear from it.
// Some may be nil. pg_query takes care of those of AND, OR and NOT.
func operands(node *pg.Node) []*pg.Node {
	switch n := node.GetNode().(type) {
	case *pg.Node_AExpr:
		right := n.AExpr.GetRexpr()
		if n.AExpr.GetKind() == pg.A_Expr_Kind_AEXPR_SIMILAR {
			return append([]*pg.Node{n.AExpr.GetLexpr()}, right.GetFuncCall().GetArgs()...)
		}
		return append([]*pg.Node{n.AExpr.GetLexpr(), right}, right.GetList().GetItems()...)
	case *pg.Node_NullTest:
		return []*pg.Node{n.NullTest.GetArg()}
	case *pg.Node_BooleanTest:
		return []*pg.Node{n.BooleanTest.GetArg()}
	case *pg.Node_JsonIsPredicate:
		return []*pg.Node{n.JsonIsPredicate.GetExpr()}
	case *pg.Node_CollateClause:
		return []*pg.Node{n.CollateClause.GetArg()}
	case *pg.Node_TypeCast:
		return []*pg.Node{n.TypeCast.GetArg()}
	case *pg.Node_SubLink:
		if left := n.SubLink.GetTestexpr(); left != nil {
			return []*pg.Node{left}
		}
	case *pg.Node_FuncCall:
		if n.FuncCall.GetFuncformat() == pg.CoercionForm_COERCE_SQL_SYNTAX {
			return n.FuncCall.GetArgs()
		}
	}
	return nil
}
