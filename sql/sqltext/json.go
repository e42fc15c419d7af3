package sqltext

import (
	"cmp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// jsonSyntax writes the constructs of SQL/JSON.
func (p *printer) jsonSyntax(node *pg.Node, t types.Type) term {
	call := func(name, inside string) term {
		return term{text: name + parenthesized(inside), typ: t, form: callForm}
	}
	aggregate := func(name, inside string, c *pg.JsonAggConstructor) term {
		result := call(name, inside+p.returning(t))
		result.text += p.filterAndWindow(c.GetAggFilter(), c.GetOver())
		return result
	}
	switch n := node.GetNode().(type) {
	case *pg.Node_JsonObjectConstructor:
		c := n.JsonObjectConstructor
		pairs := joined(c.GetExprs(), func(pair *pg.Node) string { return p.jsonPair(pair.GetJsonKeyValue()) })
		return call("JSON_OBJECT", pairs+objectOptions(c.GetAbsentOnNull(), c.GetUnique())+p.returning(t))
	case *pg.Node_JsonArrayConstructor:
		c := n.JsonArrayConstructor
		values := joined(c.GetExprs(), func(value *pg.Node) string { return p.jsonValue(value.GetJsonValueExpr()) })
		return call("JSON_ARRAY", values+textIf(!c.GetAbsentOnNull() && values != "", " NULL ON NULL")+p.returning(t))
	case *pg.Node_JsonArrayQueryConstructor:
		c := n.JsonArrayQueryConstructor
		return call("JSON_ARRAY", p.subquery(c.GetQuery().GetSelectStmt(), heading{})+jsonFormat(c.GetFormat())+p.returning(t))
	case *pg.Node_JsonObjectAgg:
		c := n.JsonObjectAgg
		return aggregate("JSON_OBJECTAGG", p.jsonPair(c.GetArg())+objectOptions(c.GetAbsentOnNull(), c.GetUnique()), c.GetConstructor())
	case *pg.Node_JsonArrayAgg:
		c, order := n.JsonArrayAgg, n.JsonArrayAgg.GetConstructor().GetAggOrder()
		inside := p.jsonValue(c.GetArg()) + textIf(len(order) > 0, " ORDER BY "+p.sortedAs(order, nil))
		return aggregate("JSON_ARRAYAGG", inside+textIf(!c.GetAbsentOnNull(), " NULL ON NULL"), c.GetConstructor())
	case *pg.Node_JsonIsPredicate:
		return p.isJSON(n.JsonIsPredicate)
	case *pg.Node_JsonParseExpr:
		return call("JSON", p.jsonValue(n.JsonParseExpr.GetExpr()))
	case *pg.Node_JsonScalarExpr:
		return call("JSON_SCALAR", p.settled(p.expr(n.JsonScalarExpr.GetExpr())).text)
	case *pg.Node_JsonSerializeExpr:
		return call("JSON_SERIALIZE", p.jsonValue(n.JsonSerializeExpr.GetExpr())+p.returning(t))
	case *pg.Node_JsonFuncExpr:
		return p.jsonQuery(n.JsonFuncExpr, t)
	}
	panic(pgerr.Unsupported("writing this expression as SQL"))
}

func (p *printer) returning(t types.Type) string { return " RETURNING " + p.typeName(t) }

func objectOptions(absentOnNull, uniqueKeys bool) string {
	return textIf(absentOnNull, " ABSENT ON NULL") + textIf(uniqueKeys, " WITH UNIQUE KEYS")
}

func jsonFormat(format *pg.JsonFormat) string {
	return textIf(format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON, " FORMAT JSON")
}

func (p *printer) jsonValue(n *pg.JsonValueExpr) string {
	return p.settled(p.expr(n.GetRawExpr())).text + jsonFormat(n.GetFormat())
}

func (p *printer) jsonPair(n *pg.JsonKeyValue) string {
	return p.expr(n.GetKey()).text + " : " + p.jsonValue(n.GetValue())
}

func (p *printer) isJSON(n *pg.JsonIsPredicate) term {
	value := p.settled(p.expr(n.GetExpr()))
	if value.typ.Category == types.CategoryString {
		value = p.convert(value, types.Text)
	}
	item := textIf(n.GetItemType() != pg.JsonValueType_JS_TYPE_ANY, " "+strings.TrimPrefix(n.GetItemType().String(), "JS_TYPE_"))
	return p.test(p.operand(value) + " IS JSON" + item + objectOptions(false, n.GetUniqueKeys()))
}

func (p *printer) jsonPath(node *pg.Node) string {
	path := p.as(node, types.JSONPath)
	return cmp.Or(path.plain, path.text)
}

func (p *printer) jsonVariable(node *pg.Node) string {
	return p.jsonValue(node.GetJsonArgument().GetVal()) + " AS " + catalog.QuoteName(node.GetJsonArgument().GetName())
}

func (p *printer) jsonQuery(n *pg.JsonFuncExpr, t types.Type) term {
	inside := p.jsonValue(n.GetContextItem()) + ", " + p.jsonPath(n.GetPathspec()) +
		textIf(len(n.GetPassing()) > 0, " PASSING "+joined(n.GetPassing(), p.jsonVariable)) +
		textIf(n.GetOp() != pg.JsonExprOp_JSON_EXISTS_OP, p.returning(t))
	return keywordCall(strings.TrimSuffix(n.GetOp().String(), "_OP"), inside+p.jsonOptions(n, t), t)
}

// jsonOptions writes the clauses that end a query function or a column of JSON_TABLE.
func (p *printer) jsonOptions(n *pg.JsonFuncExpr, t types.Type) (text string) {
	if n.GetOp() == pg.JsonExprOp_JSON_QUERY_OP {
		text = " WITHOUT WRAPPER"
		if wrapper := n.GetWrapper(); wrapper == pg.JsonWrapper_JSW_CONDITIONAL || wrapper == pg.JsonWrapper_JSW_UNCONDITIONAL {
			text = " WITH " + strings.TrimPrefix(wrapper.String(), "JSW_") + " WRAPPER"
		}
		if n.GetQuotes() == pg.JsonQuotes_JS_QUOTES_OMIT {
			text += " OMIT QUOTES"
		} else {
			text += " KEEP QUOTES"
		}
	}
	return text + p.jsonBehavior(n.GetOnEmpty(), t, " ON EMPTY") + p.jsonBehavior(n.GetOnError(), t, " ON ERROR")
}

// jsonBehavior leaves out NULL and FALSE, each of which is the default where it is allowed.
func (p *printer) jsonBehavior(n *pg.JsonBehavior, t types.Type, occasion string) string {
	words := strings.ReplaceAll(strings.TrimPrefix(n.GetBtype().String(), "JSON_BEHAVIOR"), "_", " ")
	switch {
	case n == nil || words == " NULL" || words == " FALSE":
		return ""
	case n.GetExpr() != nil:
		words += " " + p.as(n.GetExpr(), t).bare()
	}
	return words + occasion
}

// jsonTableWriter writes the paths and columns of one JSON_TABLE.
type jsonTableWriter struct {
	*printer
	source *source
	// columnTypes has the type of each column by its name.
	columnTypes  map[string]types.Type
	unnamedPaths int
}

func (p *printer) jsonTable(s *source, n *pg.JsonTable) string {
	w := jsonTableWriter{printer: p, source: s, columnTypes: map[string]types.Type{}}
	w.findTypes(n.GetColumns())
	p.indent += itemIndent
	text := "JSON_TABLE(" + p.line(0) + p.jsonValue(n.GetContextItem()) + ", " + w.path(n.GetPathspec())
	if len(n.GetPassing()) > 0 {
		text += p.line(0) + "PASSING " + joined(n.GetPassing(), func(node *pg.Node) string { return p.line(itemIndent) + p.jsonVariable(node) })
	}
	text += w.columns(n.GetColumns()) + textIf(n.GetOnError().GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR, " ERROR ON ERROR")
	p.indent -= itemIndent
	return text + p.line(0) + ")"
}

// ownFirst puts a path's own columns before its nested paths, as they are in the output.
func ownFirst(nodes []*pg.Node) []*pg.JsonTableColumn {
	var own, nested []*pg.JsonTableColumn
	for _, node := range nodes {
		if column := node.GetJsonTableColumn(); column.GetColtype() == pg.JsonTableColumnType_JTC_NESTED {
			nested = append(nested, column)
		} else {
			own = append(own, column)
		}
	}
	return append(own, nested...)
}

func (w *jsonTableWriter) findTypes(nodes []*pg.Node) {
	for _, column := range ownFirst(nodes) {
		if column.GetName() != "" {
			w.columnTypes[column.GetName()] = w.source.Columns[len(w.columnTypes)].Type
		}
		w.findTypes(column.GetColumns())
	}
}

func (w *jsonTableWriter) path(n *pg.JsonTablePathSpec) string {
	name := n.GetName()
	if name == "" {
		name = "json_table_path_" + strconv.Itoa(w.unnamedPaths)
		w.unnamedPaths++
	}
	return w.jsonPath(n.GetString_()) + " AS " + catalog.QuoteName(name)
}

func (w *jsonTableWriter) columns(nodes []*pg.Node) string {
	w.indent += itemIndent
	columns := joined(ownFirst(nodes), func(column *pg.JsonTableColumn) string { return w.line(0) + w.column(column) })
	w.indent -= itemIndent
	return w.line(0) + "COLUMNS (" + columns + w.line(0) + ")"
}

func (w *jsonTableWriter) column(n *pg.JsonTableColumn) string {
	name, t := catalog.QuoteName(n.GetName()), w.columnTypes[n.GetName()]
	if n.GetColtype() == pg.JsonTableColumnType_JTC_NESTED {
		return "NESTED PATH " + w.path(n.GetPathspec()) + w.columns(n.GetColumns())
	}
	if n.GetColtype() == pg.JsonTableColumnType_JTC_FOR_ORDINALITY {
		return name + " FOR ORDINALITY"
	}
	call := bind.JSONColumnCall(n, t)
	return name + " " + w.typeName(t) + textIf(call.GetOp() == pg.JsonExprOp_JSON_EXISTS_OP, " EXISTS") +
		textIf(call.GetOp() == pg.JsonExprOp_JSON_QUERY_OP && t.Category == types.CategoryString, " FORMAT JSON") +
		" PATH " + w.jsonPath(call.GetPathspec()) + w.jsonOptions(call, t)
}
