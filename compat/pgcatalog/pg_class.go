package pgcatalog

import (
	"cairn/catalog"
	"cairn/sql/types"
)

// class is a relation or an index.
type class struct {
	oid, namespace uint32
	name           string
	kind           byte
	temporary      bool
	hasIndex       bool
}

var relationKinds = map[catalog.Kind]byte{
	catalog.OrdinaryTable: 'r', catalog.BigObject: 'r', catalog.View: 'v', catalog.MaterializedView: 'm', catalog.Sequence: 'S',
}

func classes(schema *catalog.Catalog) (all []class) {
	for _, table := range schema.Tables() {
		namespace, _ := schema.LookupSchema(table.Schema)
		add := func(oid uint32, name string, kind byte, hasIndex bool) {
			all = append(all, class{oid, namespace.OID, name, kind, table.Schema == catalog.TempSchema, hasIndex})
		}
		add(table.OID, table.Name, relationKinds[table.Kind], table.KeyConstraint != "" || len(table.Indexes) > 0)
		if table.KeyConstraint != "" {
			add(table.KeyOID(), table.KeyConstraint, 'i', false)
		}
		for _, index := range table.Indexes {
			add(index.OID, index.Name, 'i', false)
		}
	}
	return all
}

func classColumns() []column[class] {
	return []column[class]{
		define("oid", types.OID, func(c class) int64 { return int64(c.oid) }),
		define("relname", types.Name, func(c class) string { return c.name }),
		define("relnamespace", types.OID, func(c class) int64 { return int64(c.namespace) }),
		define("relhasindex", types.Bool, func(c class) int64 { return types.Truth(c.hasIndex) }),
		define("relpersistence", types.Char, func(c class) int64 {
			if c.temporary {
				return 't'
			}
			return 'p'
		}),
		define("relkind", types.Char, func(c class) int64 { return int64(c.kind) }),
	}
}
