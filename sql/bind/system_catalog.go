package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/compat/pgcatalog"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// systemCatalog binds a name in FROM if it is that of a system catalog. A plan
// holds for one version of the schema, so the rows are constants.
func (b *binder) systemCatalog(n *pg.RangeVar) (source, bool) {
	if cmp.Or(n.GetSchemaname(), catalog.SystemSchema) != catalog.SystemSchema || n.GetCatalogname() != "" {
		return source{}, false
	}
	table, ok := pgcatalog.Read(b.env.Catalog, n.GetRelname())
	if !ok {
		return source{}, false
	}
	values := &plan.Values{Rows: make([][]plan.Expr, table.Rows)}
	r := &relation{name: cmp.Or(n.GetAlias().GetAliasname(), n.GetRelname())}
	for i, v := range table.Columns {
		column := b.stmt.NewColumn(table.Names[i], v.Type)
		column.Relation, values.Columns = r.name, append(values.Columns, column)
		r.add(column.Name, column)
		for row := range values.Rows {
			value := &types.Vector{Type: v.Type, Shape: types.Constant}
			value.AppendRow(v, row)
			values.Rows[row] = append(values.Rows[row], &plan.Const{Value: value})
		}
	}
	r.rename(n.GetAlias(), "table")
	return source{node: values, whole: r}, true
}
