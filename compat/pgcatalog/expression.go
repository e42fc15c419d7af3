package pgcatalog

import (
	"maps"
	"slices"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/builtin"
	"cairn/sql/types"
)

// viewLayout is that of pg_get_viewdef with one argument.
var viewLayout = builtin.ViewLayout{}

// describe returns the type of a stored expression over a table's rows, and the positions
// of the columns that it reads. It was valid when it was stored, so it cannot fail.
func describe(c *catalog.Catalog, table *catalog.Table, text string) (t types.Type, read []int) {
	expr, meaning, err := bind.DescribeExpr(bind.Env{Catalog: c, Types: types.DefaultEnv()}, text, table)
	if err != nil {
		return types.Unknown, nil
	}
	for _, location := range slices.Sorted(maps.Keys(meaning.Mentions)) {
		for _, mention := range meaning.Mentions[location] {
			position := -1
			if mention.Column != bind.WholeRow {
				position = table.Position(mention.Source.Columns[mention.Column].ID)
			}
			if !slices.Contains(read, position) {
				read = append(read, position)
			}
		}
	}
	return meaning.Types[expr], read
}

// columnsRead lists the numbers of the columns that a stored expression reads, in the
// order of its text.
func columnsRead(c *catalog.Catalog, table *catalog.Table, text string) []int64 {
	if text == "" {
		return nil
	}
	_, read := describe(c, table, text)
	return columnIDs(table, read)
}

func fieldType(c *catalog.Catalog, table *catalog.Table, field catalog.IndexField) types.Type {
	if field.Column >= 0 {
		return table.Columns[field.Column].Type
	}
	t, _ := describe(c, table, field.Expr)
	return t
}

// exprText writes a tree as pg_get_expr does, or is empty if the tree is.
func (r *Reader) exprText(tree catalog.Tree, table *catalog.Table) (string, error) {
	if tree.Texts[0] == "" {
		return "", nil
	}
	return r.Server.Definitions(r.Catalog).Expr(tree, table, false)
}
