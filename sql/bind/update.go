package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

func (b *binder) update(n *pg.UpdateStmt) query {
	refuse(len(n.GetFromClause()) > 0, "UPDATE ... FROM", nowhere)
	table := b.writable(b.table(n.GetRelation()))
	target, row := b.written(table, n.GetRelation().GetAlias())
	node := &plan.Update{Target: target, Selected: b.selected(table, n.GetRelation(), n.GetWhereClause())}
	node.Set = b.assignments(table, n.GetTargetList())
	b.constrain(&node.Target, effect{}.andSets(node.Set))
	return b.returning(node, &node.Target, row, n.GetReturningList())
}

func (b *binder) delete(n *pg.DeleteStmt) query {
	refuse(len(n.GetUsingClause()) > 0, "DELETE ... USING", nowhere)
	table := b.writable(b.table(n.GetRelation()))
	target, row := b.written(table, n.GetRelation().GetAlias())
	node := &plan.Delete{Target: target, Selected: b.selected(table, n.GetRelation(), n.GetWhereClause())}
	b.constrain(&node.Target, effect{deletes: true})
	return b.returning(node, &node.Target, row, n.GetReturningList())
}

// selected binds the WHERE of a write, and leaves the stored row visible.
func (b *binder) selected(table *catalog.Table, name *pg.RangeVar, where *pg.Node) plan.Selected {
	old := b.scan(table, name.GetAlias(), name.GetLocation())
	b.see(old)
	return plan.Selected{
		Input: filtered(old.scan, b.condition(whereClause, where, "WHERE")),
		Old:   slices.Clone(old.scan.Columns),
		// Bound again, so that its subqueries are its own.
		Recheck: b.condition(whereClause, where, "WHERE"),
	}
}

// assignments binds a SET list to an expression, or nil, for each column.
func (b *binder) assignments(table *catalog.Table, list []*pg.Node) []plan.Expr {
	b.level.clause = updateClause
	sources := make([]*pg.Node, len(list))
	for i, node := range list {
		sources[i] = assignedValue(node.GetResTarget().GetVal())
	}
	values := b.valuesOrDefaults(sources)
	set := make([]plan.Expr, len(table.Columns))
	for i, node := range list {
		entry := node.GetResTarget()
		position := assignedColumn(table, entry)
		column := table.Columns[position]
		if set[position] != nil {
			panic(pgerr.New(pgerr.SyntaxError, `multiple assignments to same column "%s"`, column.Name))
		}
		if table.Kind.Rules().FixedKeyValues && table.InKey(position) {
			panic(errKeyIsFixed(table, column.Name).At(entry.GetLocation()))
		}
		if isDefault(values[i]) {
			set[position] = b.defaultOf(column)
		} else {
			set[position] = b.assign(values[i], column, "expression")
		}
	}
	return set
}

// assignedValue picks a column's value out of SET (a, b) = (x, y).
func assignedValue(node *pg.Node) *pg.Node {
	ref := node.GetMultiAssignRef()
	if ref == nil {
		return node
	}
	source := ref.GetSource()
	if source.GetSubLink() != nil {
		panic(pgerr.Unsupported("assigning several columns from a subquery").At(locate(source)))
	}
	row := source.GetRowExpr()
	if row == nil {
		panic(pgerr.New(pgerr.FeatureNotSupported,
			"source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression").At(locate(source)))
	}
	if len(row.GetArgs()) != int(ref.GetNcolumns()) {
		panic(pgerr.New(pgerr.SyntaxError, "number of columns does not match number of values").At(row.GetLocation()))
	}
	return row.GetArgs()[ref.GetColno()-1]
}

func errKeyIsFixed(table *catalog.Table, field string) *pgerr.Error {
	noun := table.Kind.Rules().Noun
	err := pgerr.New(pgerr.FeatureNotSupported, `cannot update key field "%s" of %s "%s"`, field, noun, table.Name).
		WithDetail(`The fields of index "%s" (%s) identify a row of a %s, and never change.`, table.IndexName(), table.KeyText(), noun).
		WithHint("INSERT the row under its new key, and DELETE it under the old one.")
	err.Schema, err.Table, err.Column = table.Schema, table.Name, field
	return err
}
