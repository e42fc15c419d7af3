package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/plan"
)

// indexedScan is scan for rows that a query picks, which may go through an index.
func (b *binder) indexedScan(table *catalog.Table, alias *pg.Alias, location int32) *relation {
	r := b.scan(table, alias, location)
	for i := range table.Indexes {
		if index := &table.Indexes[i]; index.IsWhole() && !b.declaring {
			r.scan.Indexes = append(r.scan.Indexes, b.scanIndex(r.scan, index))
		}
	}
	return r
}

func (b *binder) scanIndex(scan *plan.Scan, index *catalog.Index) *plan.ScanIndex {
	derived := b.index(scan.Table, scan.Columns, index)
	bound := &plan.ScanIndex{Derived: derived, Positions: index.Layout(scan.Table).Columns, Columns: make([]*plan.Column, len(derived.Key))}
	for field := range derived.Key {
		if position := bound.Positions[field]; position >= 0 {
			bound.Columns[field] = scan.Columns[position]
		} else {
			bound.Columns[field] = b.stmt.NewColumn(index.Fields[field].Expr, derived.Values[field].Type())
		}
	}
	return bound
}
