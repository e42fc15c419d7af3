package catalog

import (
	"cmp"
	"slices"
	"strconv"

	"cairn/sql/pgerr"
)

// The roles that every server has and that mean something here, by PostgreSQL's OIDs.
const (
	// Public stands for every role.
	Public = 0
	// SuperuserOID is the role that the first start creates. It stays a superuser.
	SuperuserOID = 10
	// DatabaseOwner has the owner of the current database as its one member.
	DatabaseOwner = 6171

	ReadAllData   = 6181
	WriteAllData  = 6182
	Maintainer    = 6337
	ReadAllStats  = 3375
	SignalBackend = 4200
	Checkpointer  = 4544
)

// SuperuserName is the name that the first role starts with.
const SuperuserName = "postgres"

// Role is someone who can own objects and be granted privileges. All databases share them.
type Role struct {
	OID  uint32 `json:"oid"`
	Name string `json:"name,omitzero"`

	Superuser   bool `json:"superuser,omitzero"`
	Inherit     bool `json:"inherit,omitzero"`
	CreateRole  bool `json:"create_role,omitzero"`
	CreateDB    bool `json:"create_db,omitzero"`
	Login       bool `json:"login,omitzero"`
	Replication bool `json:"replication,omitzero"`
	BypassRLS   bool `json:"bypass_rls,omitzero"`
	// ConnectionLimit is NoLimit or a count.
	ConnectionLimit int `json:"connection_limit"`
	// Verifier is the password as SCRAM stores it, or empty.
	Verifier string `json:"verifier,omitzero"`
	// ValidUntil, if set, is the timestamptz at which the password expires.
	ValidUntil *int64 `json:"valid_until,omitzero"`

	MemberOf []Membership `json:"member_of,omitzero"`
	// Settings has, by the OID of a database or 0 for all, what its sessions start with.
	Settings map[uint32]Tuning `json:"settings,omitzero"`
	Comment  string            `json:"comment,omitzero"`
}

// NoLimit is the ConnectionLimit of a role or a database that has none.
const NoLimit = -1

// Membership is one grant of a role to another.
type Membership struct {
	OID     uint32 `json:"oid"`
	Role    uint32 `json:"role"`
	Grantor uint32 `json:"grantor"`
	// Admin lets the member grant the role, Inherit use its privileges, and Set become it.
	Admin   bool `json:"admin,omitzero"`
	Inherit bool `json:"inherit,omitzero"`
	Set     bool `json:"set,omitzero"`
}

// BuiltinRoles returns the roles of a new server, by OID. The first is Public, which only
// holds the settings of all roles.
func BuiltinRoles() []*Role {
	const monitor, readAllSettings, scanTables = 3373, 3374, 3377
	roles := []*Role{{OID: Public}, {
		OID: SuperuserOID, Name: SuperuserName, ConnectionLimit: NoLimit,
		Superuser: true, Inherit: true, CreateRole: true, CreateDB: true, Login: true, Replication: true, BypassRLS: true,
	}}
	for oid, name := range map[uint32]string{
		monitor: "pg_monitor", readAllSettings: "pg_read_all_settings", ReadAllStats: "pg_read_all_stats", scanTables: "pg_stat_scan_tables",
		SignalBackend: "pg_signal_backend", Checkpointer: "pg_checkpoint", DatabaseOwner: "pg_database_owner",
		ReadAllData: "pg_read_all_data", WriteAllData: "pg_write_all_data", Maintainer: "pg_maintain",
		4550: "pg_use_reserved_connections", 4569: "pg_read_server_files", 4570: "pg_write_server_files",
		4571: "pg_execute_server_program", 6304: "pg_create_subscription",
	} {
		roles = append(roles, &Role{OID: oid, Name: name, Inherit: true, ConnectionLimit: NoLimit})
	}
	slices.SortFunc(roles, func(a, b *Role) int { return cmp.Compare(a.OID, b.OID) })
	const firstMembership = 10226
	monitors := findRole(roles, monitor)
	for i, oid := range []uint32{readAllSettings, ReadAllStats, scanTables} {
		monitors.MemberOf = append(monitors.MemberOf, Membership{OID: firstMembership + uint32(i), Role: oid, Grantor: SuperuserOID, Inherit: true, Set: true})
	}
	return roles
}

func findRole(roles []*Role, oid uint32) *Role {
	if position, found := slices.BinarySearchFunc(roles, oid, func(r *Role, oid uint32) int { return cmp.Compare(r.OID, oid) }); found {
		return roles[position]
	}
	return nil
}

// Roles lists the roles by OID, without Public. The caller must not change it.
func (c *Catalog) Roles() []*Role { return c.objects.Roles[1:] }

// Everyone returns the role Public.
func (c *Catalog) Everyone() *Role { return c.objects.Roles[0] }

// RoleByOID returns a role, or nil.
func (c *Catalog) RoleByOID(oid uint32) *Role { return findRole(c.Roles(), oid) }

// RoleNamed returns a role, or nil.
func (c *Catalog) RoleNamed(name string) *Role {
	if position := slices.IndexFunc(c.Roles(), func(r *Role) bool { return r.Name == name }); position >= 0 {
		return c.Roles()[position]
	}
	return nil
}

// RoleName names a role, even one that has gone. It is empty for Public.
func (c *Catalog) RoleName(oid uint32) string {
	if role := findRole(c.objects.Roles, oid); role != nil {
		return role.Name
	}
	return "unknown (OID=" + strconv.FormatUint(uint64(oid), 10) + ")"
}

// MissingRole is the error for a name that no role has.
func MissingRole(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
}

// Reach lists a role and then, nearest first, those that it is a member of through
// memberships that pass a test.
func (c *Catalog) Reach(role uint32, follows func(Membership) bool) []uint32 {
	reached, seen := []uint32{role}, map[uint32]bool{role: true}
	for i := 0; i < len(reached); i++ {
		member := c.RoleByOID(reached[i])
		if member == nil {
			continue
		}
		for _, m := range member.MemberOf {
			if follows(m) && !seen[m.Role] {
				reached, seen[m.Role] = append(reached, m.Role), true
			}
		}
		if member.OID == c.Properties().Owner {
			reached = append(reached, DatabaseOwner)
		}
	}
	return reached
}

// AnyMembership is the test for Reach that all pass.
func AnyMembership(Membership) bool { return true }

// Administers reports whether the role has itself been granted another WITH ADMIN OPTION.
func (r *Role) Administers(other uint32) bool {
	return slices.ContainsFunc(r.MemberOf, func(m Membership) bool { return m.Role == other && m.Admin })
}
