package catalog

import "slices"

// Role is someone who can own objects.
type Role struct {
	OID  uint32
	Name string
}

// The roles, with PostgreSQL's OIDs.
var (
	// Superuser runs every session, and owns what they create.
	Superuser = Role{SuperuserOID, "postgres"}
	// DatabaseOwner stands for the owner of the current database. It owns the schema public.
	DatabaseOwner = Role{6171, "pg_database_owner"}

	// Roles lists them.
	Roles = []Role{Superuser, DatabaseOwner}
)

// RoleNamed finds a role by its name.
func RoleNamed(name string) (Role, bool) {
	return findRole(func(r Role) bool { return r.Name == name })
}

// RoleByOID finds a role by its OID.
func RoleByOID(oid uint32) (Role, bool) { return findRole(func(r Role) bool { return r.OID == oid }) }

func findRole(matches func(Role) bool) (Role, bool) {
	if i := slices.IndexFunc(Roles, matches); i >= 0 {
		return Roles[i], true
	}
	return Role{}, false
}
