package ddl

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// membershipChange is a GRANT or a REVOKE of a role.
type membershipChange struct {
	grant, cascade bool
	// options has those that are named, of admin, inherit and set.
	options map[string]bool
	// grantor is set by GRANTED BY.
	grantor *catalog.Role
}

// applyTo sets the options that are named.
func (how membershipChange) applyTo(m *catalog.Membership) {
	for name, field := range map[string]*bool{"admin": &m.Admin, "inherit": &m.Inherit, "set": &m.Set} {
		if value, named := how.options[name]; named {
			*field = value
		}
	}
}

func (c *change) grantRoles(stmt *pg.GrantRoleStmt) (err error) {
	how := membershipChange{grant: stmt.IsGrant, cascade: cascades(stmt.Behavior), options: map[string]bool{}}
	for _, node := range stmt.Opt {
		option := node.GetDefElem()
		if !slices.Contains([]string{"admin", "inherit", "set"}, option.Defname) {
			return pgerr.New(pgerr.SyntaxError, `unrecognized role option "%s"`, option.Defname).At(option.Location)
		}
		how.options[option.Defname] = option.Arg.GetBoolean().GetBoolval()
	}
	if stmt.Grantor != nil {
		if how.grantor, err = c.findRole(stmt.Grantor); err != nil {
			return err
		}
	}
	for _, node := range stmt.GrantedRoles {
		if len(node.GetAccessPriv().Cols) > 0 {
			return pgerr.New(pgerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
		role, err := c.findRole(&pg.RoleSpec{Rolename: node.GetAccessPriv().PrivName})
		if err != nil {
			return err
		}
		if err := c.changeMembers(role.OID, stmt.GranteeRoles, how); err != nil {
			return err
		}
	}
	return nil
}

// grantNewRole does what IN ROLE, ROLE and ADMIN ask. A creator that is no superuser gets ADMIN.
func (c *change) grantNewRole(role uint32, options optionSet) error {
	listed := func(name string) []*pg.Node { return options[name].GetArg().GetList().GetItems() }
	groups, err := c.heldRoles(listed("addroleto"), c.findRole)
	for _, group := range groups {
		err = cmp.Or(err, c.changeMembership(group, role, membershipChange{grant: true}))
	}
	if actor := c.actor(); err == nil && !actor.Superuser {
		admin := membershipChange{options: map[string]bool{"admin": true, "inherit": false, "set": false}}
		err = c.addMembership(actor.OID, catalog.Membership{Role: role, Grantor: catalog.SuperuserOID}, admin)
	}
	if err != nil {
		return err
	}
	return cmp.Or(c.changeMembers(role, listed("rolemembers"), membershipChange{grant: true}),
		c.changeMembers(role, listed("adminmembers"), membershipChange{grant: true, options: map[string]bool{"admin": true}}))
}

func (c *change) changeMembers(role uint32, specs []*pg.Node, how membershipChange) error {
	members, err := c.heldRoles(specs, c.findRole)
	for i := 0; i < len(members) && err == nil; i++ {
		err = c.changeMembership(role, members[i], how)
	}
	return err
}

func (c *change) changeMembership(role, member uint32, how membershipChange) error {
	if err := cmp.Or(c.editor.LockMemberships(), c.holdRoles(role)); err != nil {
		return err
	}
	grantor, err := c.membershipGrantor(c.current().As(role).Role, how)
	if err != nil {
		return err
	}
	m := catalog.Membership{Role: role, Grantor: grantor}
	if !how.grant {
		return c.revokeMembership(member, m, how)
	}
	if err := cmp.Or(c.checkNoCycle(member, m, how), c.holdRoles(grantor)); err != nil {
		return err
	}
	return c.addMembership(member, m, how)
}

// membershipGrantor checks that the current role may make a change, and says in whose name.
func (c *change) membershipGrantor(role *catalog.Role, how membershipChange) (uint32, error) {
	actor, verb, whose := c.actor(), "revoke", "privileges granted by"
	if how.grant {
		verb, whose = "grant", "privileges as"
	}
	refusal, grantor := permissionDenied(verb+` role "`+role.Name+`"`), actor.Admin(role.OID)
	switch {
	case how.grant && role.OID == catalog.DatabaseOwner:
		return 0, pgerr.New(pgerr.FeatureNotSupported, `role "%s" cannot have explicit members`, role.Name)
	case actor.Superuser:
		grantor = catalog.SuperuserOID
	case role.Superuser:
		return 0, refusal.WithDetail("Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", verb)
	case !actor.IsAdmin(role.OID) || grantor == catalog.Public && how.grantor == nil:
		return 0, refusal.WithDetail(`Only roles with the ADMIN option on role "%s" may %s this role.`, role.Name, verb)
	}
	if how.grantor == nil {
		return grantor, nil
	}
	switch refusal = permissionDenied(strings.Join([]string{verb, whose, `role "` + how.grantor.Name + `"`}, " ")); {
	case !actor.ActsAs(how.grantor.OID):
		return 0, refusal.WithDetail(`Only roles with privileges of role "%s" may %s %s this role.`, how.grantor.Name, verb, whose)
	case how.grant && how.grantor.OID != catalog.SuperuserOID && !how.grantor.Administers(role.OID):
		return 0, refusal.WithDetail(`The grantor must have the ADMIN option on role "%s".`, role.Name)
	default:
		return how.grantor.OID, nil
	}
}

func (c *change) checkNoCycle(member uint32, m catalog.Membership, how membershipChange) error {
	current := c.current()
	switch {
	case member == catalog.DatabaseOwner:
		return pgerr.New(pgerr.FeatureNotSupported, `role "%s" cannot be a member of any role`, current.RoleName(member))
	case slices.Contains(current.Reach(m.Role, catalog.AnyMembership), member):
		return pgerr.New(pgerr.InvalidGrantOperation, `role "%s" is a member of role "%s"`, current.RoleName(m.Role), current.RoleName(member))
	case how.options["admin"] && m.Grantor != catalog.SuperuserOID && !isAdminWithout(current, m.Grantor, m.Role, map[uint32]bool{member: true}):
		return pgerr.New(pgerr.InvalidGrantOperation, "ADMIN option cannot be granted back to your own grantor")
	default:
		return nil
	}
}

// isAdminWithout reports whether a chain of grants of ADMIN leads from the first superuser
// to holder, and avoids some roles.
func isAdminWithout(current *catalog.Catalog, holder, role uint32, avoided map[uint32]bool) bool {
	if avoided[holder] {
		return false
	}
	avoided[holder] = true
	return holder == catalog.SuperuserOID || slices.ContainsFunc(current.As(holder).MemberOf, func(m catalog.Membership) bool {
		return m.Role == role && m.Admin && isAdminWithout(current, m.Grantor, role, avoided)
	})
}

func membershipIn(member *catalog.Role, like catalog.Membership) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Role == like.Role && m.Grantor == like.Grantor })
}

func (c *change) addMembership(member uint32, m catalog.Membership, how membershipChange) error {
	return c.editRole(member, func(member *catalog.Role) (err error) {
		at := membershipIn(member, m)
		if at < 0 {
			m.Inherit, m.Set = member.Inherit, true
			m.OID, err = c.editor.NewOIDs(1)
			how.applyTo(&m)
			member.MemberOf = append(member.MemberOf, m)
			return err
		}
		before := member.MemberOf[at]
		if how.applyTo(&member.MemberOf[at]); member.MemberOf[at] == before {
			c.Notice(pgerr.Notice(pgerr.SuccessfulCompletion, `role "%s" has already been granted membership in role "%s" by role "%s"`,
				member.Name, c.current().RoleName(m.Role), c.current().RoleName(m.Grantor)))
		}
		return nil
	})
}

// revokeMembership takes only the options that are named, if any are.
func (c *change) revokeMembership(member uint32, m catalog.Membership, how membershipChange) error {
	lostAdmin := false
	err := c.editRole(member, func(member *catalog.Role) error {
		wasAdmin := member.Administers(m.Role)
		switch at := membershipIn(member, m); {
		case at < 0:
			c.Notice(pgerr.Warning(pgerr.GeneralWarning, `role "%s" has not been granted membership in role "%s" by role "%s"`,
				member.Name, c.current().RoleName(m.Role), c.current().RoleName(m.Grantor)))
		case len(how.options) == 0:
			member.MemberOf = slices.Delete(member.MemberOf, at, at+1)
		default:
			how.applyTo(&member.MemberOf[at])
		}
		lostAdmin = wasAdmin && !member.Administers(m.Role)
		return nil
	})
	granted := catalog.Membership{Role: m.Role, Grantor: member}
	for _, other := range c.current().Roles() {
		switch {
		case err != nil || !lostAdmin:
			return err
		case membershipIn(c.current().As(other.OID).Role, granted) < 0:
		case !how.cascade:
			return catalog.ErrDependentPrivileges
		default:
			err = c.revokeMembership(other.OID, granted, membershipChange{cascade: true})
		}
	}
	return err
}

// forgetMemberships removes those that pass a test.
func (c *change) forgetMemberships(matches func(catalog.Membership) bool) error {
	for _, member := range c.current().Roles() {
		if !slices.ContainsFunc(member.MemberOf, matches) {
			continue
		}
		err := c.editRole(member.OID, func(member *catalog.Role) error {
			member.MemberOf = slices.DeleteFunc(member.MemberOf, matches)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
