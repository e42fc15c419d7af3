package pgcatalog

import (
	"cmp"
	"maps"
	"slices"

	"cairn/catalog"
)

// superuserOID owns all that is built in.
var superuserOID = oidText(catalog.SuperuserOID)

// roleName makes a column that names a role, or PUBLIC.
func roleName[R any](name string, oid func(R) uint32) column[R] {
	return live(name, func(r *Reader, row R) (string, error) { return cmp.Or(r.Catalog.RoleName(oid(row)), "PUBLIC"), nil })
}

type role = *catalog.Role

func rolesThat(login bool) func(*catalog.Catalog) []role {
	return func(c *catalog.Catalog) []role { return keep(c.Roles(), func(r role) bool { return r.Login == login }) }
}

func validUntil(r role) optional {
	if r.ValidUntil == nil {
		return optional{}
	}
	return some(*r.ValidUntil)
}

func verifier(r role) string   { return r.Verifier }
func starred(role) string      { return "********" }
func settings(r role) []string { return r.Settings[0] }

func roleColumns(password func(role) string) []column[role] {
	return []column[role]{
		of("oid", func(r role) uint32 { return r.OID }), of("rolname", func(r role) string { return r.Name }),
		of("rolsuper", func(r role) bool { return r.Superuser }), of("rolinherit", func(r role) bool { return r.Inherit }),
		of("rolcreaterole", func(r role) bool { return r.CreateRole }), of("rolcreatedb", func(r role) bool { return r.CreateDB }),
		of("rolcanlogin", func(r role) bool { return r.Login }), of("rolreplication", func(r role) bool { return r.Replication }),
		of("rolbypassrls", func(r role) bool { return r.BypassRLS }), of("rolconnlimit", func(r role) int { return r.ConnectionLimit }),
		of("rolpassword", password), of("rolvaliduntil", validUntil),
	}
}

func userView(password func(role) string) source {
	return view[role]{rows: rolesThat(true), columns: []column[role]{
		of("usesysid", func(r role) uint32 { return r.OID }), of("usename", func(r role) string { return r.Name }),
		of("usesuper", func(r role) bool { return r.Superuser }), of("usecreatedb", func(r role) bool { return r.CreateDB }),
		of("userepl", func(r role) bool { return r.Replication }), of("usebypassrls", func(r role) bool { return r.BypassRLS }),
		of("passwd", password), of("valuntil", validUntil), of("useconfig", settings),
	}}
}

type membership struct {
	catalog.Membership
	member uint32
}

func memberships(c *catalog.Catalog) (all []membership) {
	for _, member := range c.Roles() {
		all = append(all, each(member.MemberOf, func(m catalog.Membership) membership { return membership{m, member.OID} })...)
	}
	slices.SortFunc(all, func(a, b membership) int { return cmp.Compare(a.OID, b.OID) })
	return all
}

func applicableRoles(test func(membership) bool) source {
	return view[membership]{
		rows: func(c *catalog.Catalog) []membership {
			return keep(append(memberships(c), membership{catalog.Membership{Role: catalog.DatabaseOwner}, c.Properties().Owner}), test)
		},
		shows: func(a *catalog.Actor, m membership) bool { return a.ActsAs(m.member) },
		columns: []column[membership]{
			roleName("grantee", func(m membership) uint32 { return m.member }), roleName("role_name", func(m membership) uint32 { return m.Role }),
			of("is_grantable", func(m membership) string { return yesOrNo(m.Admin) }),
		},
	}
}

// roleSettings is what the sessions of a role start with in a database.
type roleSettings struct {
	role     role
	database uint32
}

func pgDBRoleSetting() source {
	return view[roleSettings]{
		rows: func(c *catalog.Catalog) (all []roleSettings) {
			for _, r := range append([]role{c.Everyone()}, c.Roles()...) {
				all = append(all, each(slices.Sorted(maps.Keys(r.Settings)), func(database uint32) roleSettings { return roleSettings{r, database} })...)
			}
			return all
		},
		columns: []column[roleSettings]{
			of("setdatabase", func(s roleSettings) uint32 { return s.database }), of("setrole", func(s roleSettings) uint32 { return s.role.OID }),
			of("setconfig", func(s roleSettings) []string { return s.role.Settings[s.database] }),
		},
	}
}

func roleRelations() relations {
	return relations{
		"pg_authid": view[role]{rows: (*catalog.Catalog).Roles, columns: roleColumns(verifier)},
		"pg_roles":  view[role]{rows: (*catalog.Catalog).Roles, columns: append(roleColumns(starred), of("rolconfig", settings))},
		"pg_shadow": userView(verifier), "pg_user": userView(starred), "pg_db_role_setting": pgDBRoleSetting(),
		"pg_group": view[role]{rows: rolesThat(false), columns: []column[role]{
			of("groname", func(r role) string { return r.Name }), of("grosysid", func(r role) uint32 { return r.OID }),
			live("grolist", func(r *Reader, group role) ([]int64, error) {
				members := keep(memberships(r.Catalog), func(m membership) bool { return m.Role == group.OID })
				return append([]int64{}, each(members, func(m membership) int64 { return int64(m.member) })...), nil
			}),
		}},
		"pg_auth_members": view[membership]{rows: memberships, columns: []column[membership]{
			of("oid", func(m membership) uint32 { return m.OID }), of("roleid", func(m membership) uint32 { return m.Role }),
			of("member", func(m membership) uint32 { return m.member }), of("grantor", func(m membership) uint32 { return m.Grantor }),
			of("admin_option", func(m membership) bool { return m.Admin }), of("inherit_option", func(m membership) bool { return m.Inherit }),
			of("set_option", func(m membership) bool { return m.Set }),
		}},
		"information_schema.enabled_roles": view[role]{
			rows: (*catalog.Catalog).Roles, shows: func(a *catalog.Actor, r role) bool { return a.ActsAs(r.OID) },
			columns: []column[role]{of("role_name", func(r role) string { return r.Name })},
		},
		"information_schema.applicable_roles":                  applicableRoles(func(membership) bool { return true }),
		"information_schema.administrable_role_authorizations": applicableRoles(func(m membership) bool { return m.Admin }),
	}
}
