package catalog

import "cmp"

// Comment returns the comment on the object that has an OID, and the name of the
// system table that PostgreSQL lists such objects in. Both are empty if there is no
// such object.
func (c *Catalog) Comment(oid uint32) (comment, listedIn string) {
	const relations = "pg_class"
	if table, ok := c.ByOID(oid); ok {
		return table.Comment, relations
	}
	if declared, ok := c.DeclaredType(oid); ok {
		return declared.Comment, "pg_type"
	}
	if schema := c.SchemaByOID(oid); schema != nil {
		return schema.Comment, "pg_namespace"
	}
	if table, index, ok := c.IndexByOID(oid); ok {
		return cmp.Or(index, table.KeyIndex()).Comment, relations
	}
	if constraint, ok := c.ConstraintByOID(oid); ok {
		return constraint.Comment(), "pg_constraint"
	}
	if server := c.ServerByOID(oid); server != nil {
		return server.Comment, "pg_foreign_server"
	}
	return "", ""
}

// ColumnComment returns the comment on a column, or on the relation for id 0.
func (c *Catalog) ColumnComment(relation uint32, id int64) string {
	if composite, ok := c.CompositeOf(relation); ok && id > 0 && int(id) <= len(composite.Type.Fields) {
		return composite.FieldComments[composite.Type.Fields[id-1].Name]
	}
	table, ok := c.ByOID(relation)
	if !ok {
		return ""
	}
	for _, column := range table.Columns {
		if int64(column.ID) == id {
			return column.Comment
		}
	}
	if id == 0 {
		return table.Comment
	}
	return ""
}
