package pgcatalog

import (
	"cmp"
	"slices"

	"cairn/catalog"
)

// toastSchema is empty, but tools expect to find it.
var toastSchema = &catalog.Schema{OID: 99, Name: "pg_toast", Comment: "reserved schema for TOAST tables", Access: catalog.Access{Owner: catalog.SuperuserOID}}

func schemas(c *catalog.Catalog) []*catalog.Schema {
	all := append(slices.Clone(c.Schemas()), toastSchema)
	slices.SortFunc(all, func(a, b *catalog.Schema) int { return cmp.Compare(a.OID, b.OID) })
	return all
}

func schemaOID(c *catalog.Catalog, name string) uint32 {
	if schema, ok := c.LookupSchema(name); ok {
		return schema.OID
	}
	return 0
}

func namespaceRelations() relations {
	type schema = *catalog.Schema
	grants := func(s schema) catalog.ACL { return s.ACL }
	return relations{
		"pg_namespace": view[schema]{rows: schemas, columns: []column[schema]{
			of("oid", func(s schema) uint32 { return s.OID }),
			of("nspname", func(s schema) string { return s.Name }),
			of("nspowner", func(s schema) uint32 { return s.Owner }),
			aclColumn("nspacl", grants),
		}},
		"pg_init_privs": view[schema]{
			rows: func(c *catalog.Catalog) []schema {
				return keep(catalog.BuiltinSchemas(), func(s schema) bool { return c.SchemaByOID(s.OID) != nil && s.Name != catalog.InformationSchema })
			},
			columns: []column[schema]{of("objoid", func(s schema) uint32 { return s.OID }), aclColumn("initprivs", grants)},
			fixed:   fixed{"classoid": oidText(relationOID("pg_namespace")), "privtype": "i"},
		},
		"information_schema.schemata": view[schema]{rows: schemas, shows: usesSchema, columns: []column[schema]{
			database[schema]("catalog_name"),
			of("schema_name", func(s schema) string { return s.Name }),
			roleName("schema_owner", func(s schema) uint32 { return s.Owner }),
		}},
	}
}
