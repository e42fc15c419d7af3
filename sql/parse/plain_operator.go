package parse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// precedence is how tightly an operator binds.
type precedence uint8

const (
	notOperator precedence = iota
	orLevel
	andLevel
	notLevel
	isLevel
	comparisonLevel
	predicateLevel // BETWEEN, IN and LIKE
	concatenationLevel
	sumLevel
	productLevel
	signLevel
	castLevel
)

func precedenceOf(symbol string) precedence {
	switch symbol {
	case "or":
		return orLevel
	case "and":
		return andLevel
	case "is":
		return isLevel
	case "=", "<", ">", "<=", ">=", "<>", "!=":
		return comparisonLevel
	case "not", "between", "in", "like":
		return predicateLevel
	case "||":
		return concatenationLevel
	case "+", "-":
		return sumLevel
	case "*", "/", "%":
		return productLevel
	case "::":
		return castLevel
	default:
		return notOperator
	}
}

// operatorNames is shared by all trees. Nothing changes the name of an operator.
var operatorNames = func() map[string][]*pg.Node {
	names := map[string][]*pg.Node{}
	for name := range strings.SplitSeq("=,<,>,<=,>=,<>,||,+,-,*,/,%,~~,!~~,BETWEEN,NOT BETWEEN", ",") {
		names[name] = []*pg.Node{pg.MakeStrNode(name)}
	}
	names["!="] = names["<>"]
	return names
}()

func operation(kind pg.A_Expr_Kind, name string, left, right *pg.Node, at int32) *pg.Node {
	c := new(cell[pg.Node_AExpr, pg.A_Expr])
	e := &c.message
	c.node.Node, c.oneof.AExpr = &c.oneof, e
	e.Kind, e.Name, e.Lexpr, e.Rexpr, e.Location = kind, operatorNames[name], left, right, at
	return &c.node
}

func logical(op pg.BoolExprType, at int32, args ...*pg.Node) *pg.Node {
	if first := args[0].GetBoolExpr(); op != pg.BoolExprType_NOT_EXPR && first.GetBoolop() == op {
		first.Args = append(first.Args, args[1])
		return args[0]
	}
	c := new(struct {
		cell[pg.Node_BoolExpr, pg.BoolExpr]
		args [3]*pg.Node
	})
	c.node.Node, c.oneof.BoolExpr = &c.oneof, &c.message
	c.message.Boolop, c.message.Args, c.message.Location = op, append(c.args[:0], args...), at
	return &c.node
}

func (p *plainParser) expr() *pg.Node { return p.above(notOperator) }

// above reads an expression whose operators bind more tightly than floor.
func (p *plainParser) above(floor precedence) *pg.Node {
	left := p.prefixed(floor)
	for level := precedenceOf(p.symbol); level > floor; level = precedenceOf(p.symbol) {
		left = p.operated(left, level)
		// These do not associate.
		if (level == comparisonLevel || level == predicateLevel) && precedenceOf(p.symbol) == level {
			p.giveUp()
		}
	}
	return left
}

func (p *plainParser) prefixed(floor precedence) *pg.Node {
	switch at := p.location(); {
	case floor <= notLevel && p.take("not"):
		return logical(pg.BoolExprType_NOT_EXPR, at, p.above(notLevel))
	case p.take("+"):
		return operation(pg.A_Expr_Kind_AEXPR_OP, "+", nil, p.above(signLevel), at)
	case p.take("-"):
		return negated(p.above(signLevel), at)
	default:
		return p.operand()
	}
}

// negated makes one constant of a minus sign and a number. Any other constant too is
// located at the sign.
func negated(operand *pg.Node, at int32) *pg.Node {
	constant := operand.GetAConst()
	if constant != nil {
		constant.Location = at
	}
	switch integer, decimal := constant.GetIval(), constant.GetFval(); {
	case integer != nil:
		integer.Ival = -integer.GetIval()
	case decimal != nil:
		decimal.Fval = strings.TrimPrefix("-"+decimal.GetFval(), "--")
	default:
		return operation(pg.A_Expr_Kind_AEXPR_OP, "-", nil, operand, at)
	}
	return operand
}

// operated reads an operator of the given level, and what it takes after left.
func (p *plainParser) operated(left *pg.Node, level precedence) *pg.Node {
	symbol, at := p.symbol, p.location()
	if level == predicateLevel {
		return p.predicate(left)
	}
	// A sign just after one of these is part of its name.
	if next := p.at(p.end); (next == '+' || next == '-') && strings.ContainsAny(symbol, "!|%") {
		p.giveUp()
		return left
	}
	switch p.advance(); level {
	case orLevel:
		return logical(pg.BoolExprType_OR_EXPR, at, left, p.above(level))
	case andLevel:
		return logical(pg.BoolExprType_AND_EXPR, at, left, p.above(level))
	case isLevel:
		test := &pg.NullTest{Arg: left, Nulltesttype: pg.NullTestType_IS_NULL, Location: at}
		if p.take("not") {
			test.Nulltesttype = pg.NullTestType_IS_NOT_NULL
		}
		p.expect("null")
		return &pg.Node{Node: &pg.Node_NullTest{NullTest: test}}
	case castLevel:
		return p.castTo(left, at)
	default:
		return operation(pg.A_Expr_Kind_AEXPR_OP, symbol, left, p.above(level), at)
	}
}

func (p *plainParser) predicate(left *pg.Node) *pg.Node {
	at := p.location()
	between, like, in := "BETWEEN", "~~", "="
	betweenKind, isNegated := pg.A_Expr_Kind_AEXPR_BETWEEN, p.take("not")
	if isNegated {
		between, like, in, betweenKind = "NOT BETWEEN", "!~~", "<>", pg.A_Expr_Kind_AEXPR_NOT_BETWEEN
	}
	if p.take("like") {
		return operation(pg.A_Expr_Kind_AEXPR_LIKE, like, left, p.above(predicateLevel), at)
	}
	if p.take("between") {
		low := p.above(predicateLevel)
		p.expect("and")
		return operation(betweenKind, between, left, pg.MakeListNode([]*pg.Node{low, p.above(predicateLevel)}), at)
	}
	p.expect("in")
	if p.expect("("); p.symbol != "select" {
		items := p.list(p.expr)
		p.closeAround(items[0])
		return operation(pg.A_Expr_Kind_AEXPR_IN, in, left, pg.MakeListNode(items), at)
	}
	test := p.subquery(pg.SubLinkType_ANY_SUBLINK, at)
	if test.GetSubLink().Testexpr = left; isNegated {
		return logical(pg.BoolExprType_NOT_EXPR, at, test)
	}
	return test
}
