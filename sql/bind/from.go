package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

const (
	informationSchema = "information_schema"
	// maxRelations bounds the tables, subqueries and joins of one FROM.
	maxRelations = 2000
)

// source is a bound item of FROM.
type source struct {
	node plan.Node
	// whole has its columns. names is what it adds to the namespace.
	whole *relation
	names namespace
}

// from binds a FROM list, and makes it visible.
func (b *binder) from(items []*pg.Node) plan.Node {
	if len(items) == 0 {
		return oneRow()
	}
	var node plan.Node
	var names namespace
	for _, item := range items {
		s := b.fromItem(item, names)
		b.checkNoClash(names, s.names)
		names = append(names, s.names...)
		if node == nil {
			node = s.node
		} else {
			node = &plan.Join{Kind: plan.InnerJoin, Left: node, Right: s.node}
		}
	}
	b.level.visible = names
	return node
}

func (b *binder) checkNoClash(left, right namespace) {
	b.spend(len(left) * len(right))
	for _, e := range right {
		if e.name != "" && slices.ContainsFunc(left, func(other entry) bool { return catalog.SameName(e.name, other.name) }) {
			panic(pgerr.New(pgerr.DuplicateAlias, `table name "%s" specified more than once`, e.name))
		}
	}
}

// fromItem binds an item of FROM. If it is lateral it sees what comes before it.
func (b *binder) fromItem(item *pg.Node, before namespace) source {
	var s source
	switch n := item.GetNode().(type) {
	case *pg.Node_RangeVar:
		s.whole = b.scan(b.table(n.RangeVar), n.RangeVar.GetAlias(), n.RangeVar.GetLocation())
		s.node = s.whole.scan
	case *pg.Node_RangeSubselect:
		s = b.subselect(n.RangeSubselect, before)
	case *pg.Node_RangeFunction:
		s = b.tableFunction(n.RangeFunction, before)
	case *pg.Node_JoinExpr:
		s = b.join(n.JoinExpr, before)
	default:
		panic(unsupportedNode(item))
	}
	s.names = append(s.names, entry{relation: s.whole})
	if b.level.relations = append(b.level.relations, s.whole); len(b.level.relations) > maxRelations {
		panic(pgerr.New(pgerr.StatementTooComplex, "a FROM clause can have at most %d tables and joins", maxRelations))
	}
	return s
}

// Table finds the table that a statement names.
func Table(env Env, name *pg.RangeVar) (table *catalog.Table, err error) {
	_, err = run(Env{Catalog: env.Catalog, SearchPath: env.SearchPath}, func(b *binder) { table = b.table(name) })
	return table, err
}

func (b *binder) table(n *pg.RangeVar) *catalog.Table {
	schema, name, location := n.GetSchemaname(), n.GetRelname(), n.GetLocation()
	written := name
	if schema != "" {
		written = schema + "." + name
	}
	checkDatabase(n.GetCatalogname(), `"`+n.GetCatalogname()+"."+written+`"`, location)
	table, ok := b.env.Catalog.Lookup(b.env.SearchPath, schema, name)
	if ok {
		return table
	}
	isCatalog := strings.HasPrefix(name, "pg_") && (schema == "" || schema == catalog.SystemSchema)
	refuse(isCatalog || schema == informationSchema, "system catalog "+written, location)
	panic(pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, written).At(location))
}

// scan returns a table as a relation, with new columns and a Scan that yields them.
func (b *binder) scan(table *catalog.Table, alias *pg.Alias, location int32) *relation {
	b.spend(fieldWork * len(table.Columns))
	scan := &plan.Scan{Table: table, Alias: alias.GetAliasname(), Location: location}
	r := &relation{name: cmp.Or(scan.Alias, table.Name), scan: scan}
	for position, c := range table.Columns {
		column := b.stmt.NewColumn(c.Name, c.Type)
		column.Relation = r.name
		scan.Columns, scan.Fields = append(scan.Columns, column), append(scan.Fields, position)
		if !c.Hidden {
			b.origins[column.ID] = origin{table.OID, c.ID}
			r.add(c.Name, column)
		}
	}
	r.rename(alias, "table")
	return r
}

func (r *relation) add(name string, column *plan.Column) {
	r.fields = append(r.fields, field{relation: cmp.Or(r.name, "unnamed_subquery"), name: name, column: column, value: column})
}

// rename applies the column names of an alias.
func (r *relation) rename(alias *pg.Alias, kind string) {
	names := words(alias.GetColnames())
	if len(names) > len(r.fields) {
		panic(pgerr.New(pgerr.InvalidColumnReference, `%s "%s" has %d columns available but %d columns specified`,
			kind, r.name, len(r.fields), len(names)))
	}
	for i, name := range names {
		r.fields[i].name = name
	}
}

func (b *binder) subselect(n *pg.RangeSubselect, before namespace) source {
	b.level.visible, b.level.clause = nil, subselectClause
	if n.GetLateral() {
		b.level.visible = before
	}
	q := b.query(n.GetSubquery().GetSelectStmt(), nil)
	r := &relation{name: n.GetAlias().GetAliasname()}
	for i, column := range q.node.Output() {
		r.add(q.targets[i].name, column)
	}
	r.rename(n.GetAlias(), "table")
	return source{node: q.node, whole: r}
}

// tableFunction binds a function in FROM, or several under ROWS FROM.
func (b *binder) tableFunction(n *pg.RangeFunction, before namespace) source {
	refuse(n.GetOrdinality(), "WITH ORDINALITY", nowhere)
	b.level.visible = before
	var exprs []plan.Expr
	var names []string
	for _, item := range n.GetFunctions() {
		call, definitions := item.GetList().GetItems()[0], item.GetList().GetItems()[1]
		refuse(len(n.GetColdeflist()) > 0 || definitions.GetNode() != nil, "a column definition list", locate(call))
		e := b.fromCall(call)
		refuse(len(n.GetFunctions()) > 1 && !isSetCall(e), "a function that returns no set in ROWS FROM", locate(call))
		name, _ := b.resultName(call)
		exprs, names = append(exprs, e), append(names, name)
		checkWidth(len(exprs))
	}
	r := &relation{name: cmp.Or(n.GetAlias().GetAliasname(), names[0])}
	if len(names) == 1 {
		names[0] = r.name
	}
	node := b.project(b.generate(oneRow(), exprs), exprs, names)
	for i, column := range node.Output() {
		r.add(names[i], column)
	}
	r.rename(n.GetAlias(), "table")
	for _, f := range r.fields {
		f.column.Relation, f.column.Name = r.name, f.name
	}
	return source{node: node, whole: r}
}

func (b *binder) fromCall(node *pg.Node) plan.Expr {
	if call := node.GetFuncCall(); len(call.GetArgs()) > 1 {
		refuse(lastWord(call.GetFuncname()) == "unnest", "unnest of several arrays", call.GetLocation())
	}
	first := len(b.level.setCalls)
	e := b.settled(b.exprIn(functionClause, node).expr)
	if slices.ContainsFunc(plan.Operands(e), hasSetCall) {
		panic(pgerr.New(pgerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM").At(b.level.setCalls[first]))
	}
	return e
}
