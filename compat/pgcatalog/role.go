package pgcatalog

import (
	"cairn/catalog"
	"cairn/sql/types"
)

// This file has all that the system relations know of roles: the superuser owns
// everything, and nothing has been granted.

var ownerOID, ownerName = oidText(catalog.Superuser.OID), catalog.Superuser.Name

// schemaOwner gives the first public schema to whoever owns the database.
func schemaOwner(s *catalog.Schema) catalog.Role {
	return choose(s.OID < types.FirstUserOID && !catalog.IsSystemSchema(s.Name) && s != toastSchema, catalog.DatabaseOwner, catalog.Superuser)
}

func schemaGrants(s *catalog.Schema) []string {
	owner := schemaOwner(s).Name
	return when(s.OID < types.FirstUserOID && s != toastSchema, []string{owner + "=UC/" + owner, "=U/" + owner})
}

func roles(*catalog.Catalog) []catalog.Role { return catalog.Roles }
func users(*catalog.Catalog) []catalog.Role { return []catalog.Role{catalog.Superuser} }

func isSuperuser(r catalog.Role) bool { return r == catalog.Superuser }

// roleView has the columns of the name and the OID, and those that only a superuser has set.
func roleView(rows func(*catalog.Catalog) []catalog.Role, name, oid string, same fixed, powers ...string) view[catalog.Role] {
	return view[catalog.Role]{rows: rows, fixed: same, columns: append(
		each(powers, func(power string) column[catalog.Role] { return of(power, isSuperuser) }),
		of(name, func(r catalog.Role) string { return r.Name }), of(oid, func(r catalog.Role) uint32 { return r.OID }),
	)}
}

func roleRelations() relations {
	const hidden = "********"
	ofRoles := []string{"rolsuper", "rolcreaterole", "rolcreatedb", "rolcanlogin", "rolreplication", "rolbypassrls"}
	ofUsers := []string{"usecreatedb", "usesuper", "userepl", "usebypassrls"}
	groups := func(*catalog.Catalog) []catalog.Role { return []catalog.Role{catalog.DatabaseOwner} }
	return relations{
		"pg_authid": roleView(roles, "rolname", "oid", fixed{"rolinherit": "t", "rolconnlimit": "-1"}, ofRoles...),
		"pg_roles":  roleView(roles, "rolname", "oid", fixed{"rolinherit": "t", "rolconnlimit": "-1", "rolpassword": hidden}, ofRoles...),
		"pg_shadow": roleView(users, "usename", "usesysid", nil, ofUsers...),
		"pg_user":   roleView(users, "usename", "usesysid", fixed{"passwd": hidden}, ofUsers...),
		"pg_group":  roleView(groups, "groname", "grosysid", fixed{"grolist": "{}"}),
		"information_schema.enabled_roles": view[catalog.Role]{rows: roles, columns: []column[catalog.Role]{
			of("role_name", func(r catalog.Role) string { return r.Name }),
		}},
		"information_schema.applicable_roles": view[struct{}]{
			rows: oneRow, fixed: fixed{"grantee": ownerName, "role_name": catalog.DatabaseOwner.Name, "is_grantable": "NO"},
		},
		"information_schema.table_privileges":   tablePrivileges(),
		"information_schema.role_table_grants":  tablePrivileges(),
		"information_schema.column_privileges":  columnPrivileges(),
		"information_schema.role_column_grants": columnPrivileges(),
		"information_schema.usage_privileges":   usagePrivileges(),
		"information_schema.role_usage_grants":  usagePrivileges(),
	}
}

// grant is a privilege that an owner has on its own object.
type grant[R any] struct {
	on        R
	privilege string
}

func grantView[R any](objects func(*catalog.Catalog) []R, privileges []string, columns ...column[grant[R]]) view[grant[R]] {
	return view[grant[R]]{
		rows: func(c *catalog.Catalog) (all []grant[R]) {
			for _, object := range objects(c) {
				for _, privilege := range privileges {
					all = append(all, grant[R]{object, privilege})
				}
			}
			return all
		},
		columns: append(columns, of("privilege_type", func(g grant[R]) string { return g.privilege })),
		fixed:   fixed{"grantor": ownerName, "grantee": ownerName, "is_grantable": "YES"},
	}
}

func tablePrivileges() source {
	type row = grant[*catalog.Table]
	return grantView(standardTables, []string{"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER"}, append(
		tableName("table", func(g row) *catalog.Table { return g.on }),
		of("with_hierarchy", func(g row) string { return yesOrNo(g.privilege == "SELECT") }),
	)...)
}

func columnPrivileges() source {
	type row = grant[attribute]
	return grantView(standardColumns, []string{"INSERT", "REFERENCES", "SELECT", "UPDATE"}, append(
		tableName("table", func(g row) *catalog.Table { return g.on.class.table }),
		of("column_name", func(g row) string { return g.on.Name }),
	)...)
}

func usagePrivileges() source {
	return view[*catalog.Type]{
		rows: domains, columns: qualifiedName("object", func(t *catalog.Type) (string, string) { return t.Schema, t.Name }),
		fixed: fixed{"grantor": ownerName, "grantee": "PUBLIC", "object_type": "DOMAIN", "privilege_type": "USAGE", "is_grantable": "NO"},
	}
}
