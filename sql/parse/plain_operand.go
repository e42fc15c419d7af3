package parse

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

func (p *plainParser) operand() *pg.Node {
	switch at := p.location(); {
	case p.atName():
		return p.named()
	case p.kind >= integerToken:
		return p.literal()
	case p.take("("):
		if p.symbol == "select" {
			return p.subquery(pg.SubLinkType_EXPR_SUBLINK, at)
		}
		inner := p.expr()
		p.closeAround(inner)
		return inner
	default:
		return p.construct(at)
	}
}

// closeAround takes a closing parenthesis. A second pair around a subquery belongs to
// the subquery, and not to what is being read.
func (p *plainParser) closeAround(inner *pg.Node) {
	if p.expect(")"); inner.GetSubLink().GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		p.giveUp()
	}
}

// subquery reads a query and its closing parenthesis.
func (p *plainParser) subquery(kind pg.SubLinkType, at int32) *pg.Node {
	link := &pg.SubLink{SubLinkType: kind, Subselect: p.query(), Location: at}
	p.expect(")")
	return &pg.Node{Node: &pg.Node_SubLink{SubLink: link}}
}

// construct reads an operand that begins with a keyword.
func (p *plainParser) construct(at int32) *pg.Node {
	switch isTrue := p.symbol == "true"; {
	case p.take("null"):
		return constantNode(&pg.A_Const{Isnull: true, Location: at})
	case p.take("true") || p.take("false"):
		return constantNode(&pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: isTrue}}, Location: at})
	case p.take("case"):
		return p.caseExpr(at)
	case p.take("coalesce"):
		return &pg.Node{Node: &pg.Node_CoalesceExpr{CoalesceExpr: &pg.CoalesceExpr{Args: p.enclosedList(p.expr), Location: at}}}
	case p.take("nullif"):
		if args := p.enclosedList(p.expr); len(args) == 2 {
			return operation(pg.A_Expr_Kind_AEXPR_NULLIF, "=", args[0], args[1], at)
		}
	case p.take("exists"):
		p.expect("(")
		return p.subquery(pg.SubLinkType_EXISTS_SUBLINK, at)
	case p.take("cast"):
		p.expect("(")
		value := p.expr()
		p.expect("as")
		cast := p.castTo(value, at)
		p.expect(")")
		return cast
	}
	p.giveUp()
	return nil
}

func constantNode(constant *pg.A_Const) *pg.Node {
	return &pg.Node{Node: &pg.Node_AConst{AConst: constant}}
}

// constantCell is the cell of a constant, with the same again for its value.
type constantCell[Case, Value any] struct {
	cell[pg.Node_AConst, pg.A_Const]
	kind  Case
	value Value
}

func newConstant[Case, Value any](at int32) *constantCell[Case, Value] {
	c := new(constantCell[Case, Value])
	c.node.Node, c.oneof.AConst, c.message.Location = &c.oneof, &c.message, at
	return c
}

func (p *plainParser) literal() *pg.Node {
	kind, token, at := p.kind, p.text(), p.location()
	isParam := kind == opaqueToken && token[0] == '$' && !p.is(p.end, letterByte) && integerClass(token[1:]) == int4Class
	switch p.advance(); {
	case kind == integerToken && integerClass(token) == int4Class:
		c := newConstant[pg.A_Const_Ival, pg.Integer](at)
		c.message.Val, c.kind.Ival, c.value.Ival = &c.kind, &c.value, smallInteger(token)
		return &c.node
	case kind == integerToken || kind == decimalToken:
		c := newConstant[pg.A_Const_Fval, pg.Float](at)
		c.message.Val, c.kind.Fval, c.value.Fval = &c.kind, &c.value, strings.Clone(token)
		return &c.node
	case kind == stringToken:
		c := newConstant[pg.A_Const_Sval, pg.String](at)
		c.message.Val, c.kind.Sval, c.value.Sval = &c.kind, &c.value, unquote(token)
		return &c.node
	case isParam:
		return pg.MakeParamRefNode(smallInteger(token[1:]), at)
	default:
		p.giveUp()
		return nil
	}
}

// smallInteger reads digits of int4Class.
func smallInteger(digits string) int32 {
	value, _ := strconv.ParseInt(digits, 10, 32)
	return int32(value)
}

// named reads a column or a call.
func (p *plainParser) named() *pg.Node {
	c := new(struct {
		cell[pg.Node_ColumnRef, pg.ColumnRef]
		first  cell[pg.Node_String_, pg.String]
		fields [2]*pg.Node
	})
	ref := &c.message
	c.node.Node, c.oneof.ColumnRef, ref.Location, ref.Fields = &c.oneof, ref, p.location(), append(c.fields[:0], &c.first.node)
	c.first.node.Node, c.first.oneof.String_, c.first.message.Sval = &c.first.oneof, &c.first.message, p.name()
	switch {
	case p.take("("):
		return p.call(ref.GetFields(), ref.GetLocation())
	case !p.take("."):
	case p.take("*"):
		ref.Fields = append(ref.Fields, pg.MakeAStarNode())
	default:
		ref.Fields = append(ref.Fields, pg.MakeStrNode(p.name()))
	}
	return &c.node
}

// call reads arguments and their closing parenthesis.
func (p *plainParser) call(name []*pg.Node, at int32) *pg.Node {
	call := &pg.FuncCall{Funcname: name, Funcformat: pg.CoercionForm_COERCE_EXPLICIT_CALL, Location: at}
	if call.AggStar = p.take("*"); !call.GetAggStar() && p.symbol != ")" {
		call.AggDistinct, call.Args = !p.take("all") && p.take("distinct"), p.list(p.expr)
	}
	p.expect(")")
	return &pg.Node{Node: &pg.Node_FuncCall{FuncCall: call}}
}

func (p *plainParser) caseExpr(at int32) *pg.Node {
	e := &pg.CaseExpr{Location: at}
	if p.symbol != "when" {
		e.Arg = p.expr()
	}
	for more := true; more; more = p.symbol == "when" {
		when := p.location()
		p.expect("when")
		cond := p.expr()
		p.expect("then")
		e.Args = append(e.Args, pg.MakeCaseWhenNode(cond, p.expr(), when))
	}
	e.Defresult = p.after("else")
	p.expect("end")
	return &pg.Node{Node: &pg.Node_CaseExpr{CaseExpr: e}}
}

// keywordTypes has the types that the grammar names by one keyword.
var keywordTypes = map[string]string{
	"smallint": "int2", "int": "int4", "integer": "int4", "bigint": "int8", "real": "float4", "float": "float8",
	"decimal": "numeric", "numeric": "numeric", "boolean": "bool", "varchar": "varchar",
}

// castTo reads the name of a type.
func (p *plainParser) castTo(value *pg.Node, at int32) *pg.Node {
	to := &pg.TypeName{Typemod: -1, Location: p.location()}
	if name, ok := keywordTypes[p.symbol]; ok {
		to.Names = []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode(name)}
		p.advance()
	} else {
		to.Names = []*pg.Node{pg.MakeStrNode(p.name())}
	}
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: value, TypeName: to, Location: at}}}
}
