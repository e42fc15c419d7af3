package pgcatalog

import "cairn/catalog"

func namespaceRelations() relations {
	return relations{"pg_namespace": view[*catalog.Schema]{
		rows: (*catalog.Catalog).Schemas,
		columns: []column[*catalog.Schema]{
			of("oid", func(s *catalog.Schema) uint32 { return s.OID }),
			of("nspname", func(s *catalog.Schema) string { return s.Name }),
		},
	}}
}

func schemaOID(c *catalog.Catalog, name string) uint32 {
	if schema, ok := c.LookupSchema(name); ok {
		return schema.OID
	}
	return 0
}
