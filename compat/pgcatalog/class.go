package pgcatalog

import "cairn/catalog"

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
	catalog.KeyedView: 'm', catalog.ForeignTable: 'f',
}

func classes(c *catalog.Catalog) (all []class) {
	for _, table := range c.Tables() {
		add := func(oid uint32, name string, kind byte, hasIndex bool) {
			all = append(all, class{oid, schemaOID(c, table.Schema), name, kind, table.IsTemporary(), hasIndex})
		}
		add(table.OID, table.Name, relationKinds[table.Kind.Form()], table.KeyConstraint != "" || len(table.Indexes) > 0)
		if table.KeyConstraint != "" {
			add(table.KeyOID(), table.KeyConstraint, 'i', false)
		}
		for _, index := range table.Indexes {
			add(index.OID, index.Name, 'i', false)
		}
	}
	return all
}

func classRelations() relations {
	return relations{"pg_class": view[class]{rows: classes, columns: []column[class]{
		of("oid", func(c class) uint32 { return c.oid }),
		of("relname", func(c class) string { return c.name }),
		of("relnamespace", func(c class) uint32 { return c.namespace }),
		of("relhasindex", func(c class) bool { return c.hasIndex }),
		of("relpersistence", func(c class) byte { return choose[byte](c.temporary, 't', 'p') }),
		of("relkind", func(c class) byte { return c.kind }),
	}}}
}
