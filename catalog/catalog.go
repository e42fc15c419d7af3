package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// The schemas that every database has.
const (
	PublicSchema = "public"
	SystemSchema = "pg_catalog"
)

// Catalog is the objects of a database at one moment. It never changes, so its
// address serves as the version of the schema.
type Catalog struct {
	tables []*Table // in the order of compareName
	byOID  func() map[uint32]*Table
}

// New returns the catalog of the given tables, and keeps the slice.
func New(tables ...*Table) *Catalog {
	slices.SortFunc(tables, func(a, b *Table) int { return compareName(a, b.Schema, FoldName(b.Name)) })
	return NewSorted(tables)
}

// NewSorted is New for tables that are in order of schema, then folded name.
func NewSorted(tables []*Table) *Catalog {
	return &Catalog{tables: tables, byOID: sync.OnceValue(func() map[uint32]*Table {
		byOID := make(map[uint32]*Table, len(tables))
		for _, table := range tables {
			byOID[table.OID] = table
		}
		return byOID
	})}
}

func compareName(table *Table, schema, folded string) int {
	return cmp.Or(strings.Compare(table.Schema, schema), strings.Compare(FoldName(table.Name), folded))
}

// Lookup finds a table in schema or, if that is empty, in the first schema of
// searchPath that has one of this name.
func (c *Catalog) Lookup(searchPath []string, schema, name string) (*Table, bool) {
	if schema != "" {
		searchPath = []string{schema}
	}
	folded := FoldName(name)
	for _, schema := range searchPath {
		position, found := slices.BinarySearchFunc(c.tables, schema, func(table *Table, schema string) int {
			return compareName(table, schema, folded)
		})
		if found {
			return c.tables[position], true
		}
	}
	return nil, false
}

// ByOID finds a table by its OID.
func (c *Catalog) ByOID(oid uint32) (*Table, bool) {
	table, ok := c.byOID()[oid]
	return table, ok
}

// Tables lists every table by schema and name. The caller must not change it.
func (c *Catalog) Tables() []*Table { return c.tables }

// HasSchema reports whether a schema exists.
func (c *Catalog) HasSchema(name string) bool { return IsBuiltinSchema(name) }

// IsBuiltinSchema reports whether every database has a schema of this name.
func IsBuiltinSchema(name string) bool { return name == PublicSchema || name == SystemSchema }
