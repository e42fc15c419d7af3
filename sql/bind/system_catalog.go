package bind

import (
	"cmp"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// hiddenColumns are those that a system table has beyond what * gives.
var hiddenColumns = []catalog.Column{
	{ID: math.MaxUint16 - 5, Name: "tableoid", Type: types.OID},
	{ID: math.MaxUint16 - 1, Name: "xmin", Type: types.XID},
}

// systemCatalog binds a system relation in FROM.
func (b *binder) systemCatalog(table *catalog.Table, n *pg.RangeVar) source {
	columns := table.Columns
	if table.Kind == catalog.SystemTable {
		columns = slices.Concat(columns, hiddenColumns)
	}
	b.spend(fieldWork * len(columns))
	scan := &plan.VirtualScan{Table: table, Catalog: b.env.Catalog, Alias: n.GetAlias().GetAliasname()}
	r := &relation{name: cmp.Or(scan.Alias, table.Name)}
	refuse(b.level.lockFor(r.name) != nil, "locking the rows of a system catalog", n.GetLocation())
	for position, c := range columns {
		column := b.stmt.NewColumn(c.Name, c.Type)
		column.Relation = r.name
		scan.Columns, scan.Fields = append(scan.Columns, column), append(scan.Fields, position)
		*b.originOf(column) = origin{table.OID, c.ID}
		r.add(c.Name, column)
		r.fields[position].id, r.fields[position].unstarred = c.ID, position >= len(table.Columns)
	}
	return source{node: scan, whole: r}
}
