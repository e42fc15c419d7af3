// Package pgcatalog shows a catalog as PostgreSQL's system catalogs, a file for each.
package pgcatalog

import (
	"cairn/catalog"
	"cairn/sql/types"
)

// Table is a system catalog as of one version of the schema.
type Table struct {
	Names   []string
	Columns []*types.Vector // flat
	Rows    int
}

// Read returns the system catalog of the given name, if it is built.
func Read(schema *catalog.Catalog, name string) (*Table, bool) {
	switch name {
	case "pg_class":
		return tabulate(classes(schema), classColumns()), true
	case "pg_namespace":
		return tabulate(schema.Schemas(), namespaceColumns()), true
	default:
		return nil, false
	}
}

// column is a column of a system catalog whose rows describe values of type R.
type column[R any] struct {
	name   string
	typ    types.Type
	append func(R, *types.Vector)
}

func define[R any, V types.Value](name string, typ types.Type, value func(R) V) column[R] {
	return column[R]{name, typ, func(row R, out *types.Vector) {
		slots := types.Slots[V](out)
		*slots = append(*slots, value(row))
	}}
}

func tabulate[R any](rows []R, columns []column[R]) *Table {
	t := &Table{Rows: len(rows)}
	for _, c := range columns {
		t.Names, t.Columns = append(t.Names, c.name), append(t.Columns, types.NewVector(c.typ))
	}
	for _, row := range rows {
		for i, c := range columns {
			c.append(row, t.Columns[i])
		}
	}
	return t
}
