package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// onConflict checks the arbiter of ON CONFLICT, and binds its DO UPDATE.
func (b *binder) onConflict(node *plan.Insert, alias *pg.Alias, n *pg.OnConflictClause) {
	updates := n.GetAction() == pg.OnConflictAction_ONCONFLICT_UPDATE
	if updates && n.GetInfer() == nil {
		panic(pgerr.New(pgerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name).").At(n.GetLocation()))
	}
	old := b.scan(node.Table, alias, nowhere)
	b.see(old)
	isKey := n.GetInfer() == nil || b.arbiterIsKey(old.scan, n.GetInfer())
	if updates {
		excluded := b.scan(node.Table, &pg.Alias{Aliasname: "excluded"}, nowhere)
		b.see(old, excluded)
		node.OnConflict = plan.UpdateRow
		node.Update = &plan.ConflictUpdate{
			Old: old.scan.Columns, Excluded: excluded.scan.Columns,
			Set: b.assignments(node.Table, n.GetTargetList()), Where: b.condition(whereClause, n.GetWhereClause(), "WHERE"),
		}
	}
	if !isKey {
		panic(pgerr.New(pgerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
	}
}

// arbiterIsKey reports whether ON CONFLICT names the table's key, which is its
// only unique index.
func (b *binder) arbiterIsKey(scan *plan.Scan, n *pg.InferClause) bool {
	table := scan.Table
	if name := n.GetConname(); name != "" {
		if slices.ContainsFunc(table.Checks, func(c catalog.Check) bool { return catalog.SameName(c.Name, name) }) {
			panic(pgerr.New(pgerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index"))
		}
		if !catalog.SameName(name, table.KeyConstraint) {
			panic(pgerr.New(pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, name, table.Name))
		}
		return true
	}
	named := map[int]bool{}
	for _, node := range n.GetIndexElems() {
		column, _ := b.arbiterElement(node.GetIndexElem(), n.GetLocation()).(*plan.Column)
		named[slices.Index(scan.Columns, column)] = true
	}
	// An index on all rows satisfies any predicate.
	b.condition(predicateClause, n.GetWhereClause(), "WHERE")
	return len(named) == len(table.Key) && !slices.ContainsFunc(table.Key, func(key catalog.KeyField) bool { return !named[key.Column] })
}

func (b *binder) arbiterElement(element *pg.IndexElem, location int32) plan.Expr {
	if element.GetOrdering() != pg.SortByDir_SORTBY_DEFAULT {
		panic(pgerr.New(pgerr.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause").At(location))
	}
	if element.GetNullsOrdering() != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		panic(pgerr.New(pgerr.InvalidColumnReference, "NULLS FIRST/LAST is not allowed in ON CONFLICT clause").At(location))
	}
	refuse(len(element.GetCollation())+len(element.GetOpclass()) > 0, "a collation or operator class in ON CONFLICT", location)
	node := element.GetExpr()
	if node == nil {
		node = pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(element.GetName())}, location)
	}
	return b.exprIn(arbiterClause, node).expr
}
