package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// alterOwner runs OWNER TO on anything but a relation.
func (c *change) alterOwner(stmt *pg.AlterOwnerStmt) error {
	class := grantClasses[stmt.ObjectType]
	if class == 0 || class == catalog.FunctionClass {
		return errNotHandled
	}
	owner, err := c.findOwner(stmt.Newowner)
	if err == nil && class == catalog.TypeClass {
		_, err = c.editTypeNamed(stmt.ObjectType, stmt.Object.GetList().Items)
	}
	if err != nil {
		return err
	}
	oid, err := c.findSecurable(stmt.ObjectType, stmt.Object)
	if err != nil {
		return err
	}
	return c.editAccess(class, oid, func(s securable) error { return c.giveAway(s, owner) })
}

// setOwner runs ALTER TABLE ... OWNER TO.
func (d *draft) setOwner(class relationClass, name string, spec *pg.RoleSpec) error {
	owner, err := d.findOwner(spec)
	switch linked, _ := ownerOf(d.current(), d.Table); {
	case err != nil || owner == d.Owner:
		return err
	case class == anIndex:
		d.Notice(pgerr.Warning(pgerr.WrongObjectType, `cannot change owner of index "%s"`, name).
			WithHint("Change the ownership of the index's table instead."))
		return nil
	case linked != nil:
		return linkedSequence(`cannot change owner of sequence "`+d.Name+`"`, d.Table, linked)
	default:
		return d.giveAway(securableTable(d.Table), owner)
	}
}

// giveAway changes an object's owner to one that could have created it.
func (c *change) giveAway(s securable, owner uint32) error {
	if s.Owner == owner {
		return nil
	}
	actor := c.actor()
	err := cmp.Or(actor.CheckOwner(*s.Access, s.noun, s.name), c.checkMayBecome(owner))
	switch {
	case err != nil || actor.Superuser:
	case s.class == catalog.DatabaseClass && !actor.CreateDB:
		err = permissionDenied("change owner of database")
	case s.class == catalog.SchemaClass:
		err = c.checkDatabasePrivilege(catalog.MayCreate)
	case s.class == catalog.ServerClass:
		err = c.current().As(owner).CheckWrapper()
	default:
		err = c.current().As(owner).CheckSchema(s.schema, catalog.MayCreate)
	}
	if err != nil {
		return err
	}
	return c.transfer(s, owner)
}

// transfer takes a table's columns and sequences along.
func (c *change) transfer(s securable, owner uint32) (err error) {
	from := s.Owner
	if *s.Access = s.OwnedBy(owner); s.table == nil {
		return nil
	}
	for i := range s.table.Columns {
		s.table.Columns[i].ACL = s.table.Columns[i].ACL.Reassigned(from, owner)
	}
	for _, sequence := range c.current().OwnedSequences(s.table.OID) {
		err = cmp.Or(err, c.editTableAccess(sequence.OID, func(s securable) error { return c.transfer(s, owner) }))
	}
	return err
}

// rolesToClear finds the roles of REASSIGN OWNED or DROP OWNED, and all that they hold here
// and on databases.
func (c *change) rolesToClear(specs []*pg.Node, verb, builtin string) (roles []uint32, holdings []catalog.Holding, err error) {
	if roles, err = c.heldRoles(specs, c.findRole); err != nil {
		return nil, nil, err
	}
	for _, role := range roles {
		switch name := c.current().RoleName(role); {
		case !c.actor().ActsAs(role):
			return nil, nil, permissionDenied(verb+" objects").
				WithDetail(`Only roles with privileges of role "%s" may %s objects owned by it.`, name, verb)
		case role < types.FirstUserOID:
			return nil, nil, pgerr.New(pgerr.DependentObjectsStillExist,
				"cannot %s objects owned by role %s because they are required by the database system", builtin, name)
		}
	}
	databases, err := store.Databases(c.Run.Txn)
	holdings = slices.AppendSeq(catalog.DatabaseHoldings(databases), c.current().Holdings())
	return roles, slices.DeleteFunc(holdings, func(h catalog.Holding) bool { return !slices.Contains(roles, h.Role) }), err
}

func (c *change) reassignOwned(stmt *pg.ReassignOwnedStmt) error {
	_, holdings, err := c.rolesToClear(stmt.Roles, "reassign", "reassign ownership of")
	if err != nil {
		return err
	}
	owner, err := c.findOwner(stmt.Newrole)
	if err == nil && !c.actor().ActsAs(owner) {
		return permissionDenied("reassign objects").
			WithDetail(`Only roles with privileges of role "%s" may reassign objects to it.`, c.current().RoleName(owner))
	}
	for _, h := range holdings {
		if err == nil && h.Owns && h.Class != catalog.DefaultsClass && h.Class != catalog.MappingClass {
			err = c.editAccess(h.Class, h.OID, func(s securable) error { return c.giveAway(s, owner) })
		}
	}
	return err
}

func (c *change) dropOwned(stmt *pg.DropOwnedStmt) error {
	roles, holdings, err := c.rolesToClear(stmt.Roles, "drop", "drop")
	var targets []object
	for _, h := range holdings {
		switch {
		case err != nil:
			return err
		case h.Class == catalog.DefaultsClass:
			err = c.forgetInDefaults(h)
		case h.Class == catalog.MappingClass:
			err = c.dropMappingOf(h.OID)
		case !h.Owns:
			err = c.editAccess(h.Class, h.OID, func(s securable) error { return c.revokeAll(s, h.Role) })
		case h.Class == catalog.SchemaClass:
			_, err = c.lockSchema(c.heldObject(h).name)
			fallthrough
		case h.Class != catalog.DatabaseClass:
			targets = append(targets, c.heldObject(h))
		}
	}
	if err == nil {
		err = c.forgetMemberships(func(m catalog.Membership) bool { return slices.Contains(roles, m.Grantor) })
	}
	if err != nil || len(targets) == 0 {
		return err
	}
	return c.dropObjects(targets, cascades(stmt.Behavior), nil)
}

// heldObject is for a holding on an object that others can depend on.
func (c *change) heldObject(h catalog.Holding) object {
	switch h.Class {
	case catalog.SchemaClass:
		return object{class: schemaClass, owner: h.OID, name: cmp.Or(c.current().SchemaByOID(h.OID), &catalog.Schema{}).Name}
	case catalog.TypeClass:
		return typeObject(h.OID)
	case catalog.ServerClass:
		return serverObject(cmp.Or(c.current().ServerByOID(h.OID), &catalog.Server{}))
	case catalog.ColumnClass:
		return columnObject(h.OID, h.Column)
	default:
		return relationObject(h.OID)
	}
}

// withoutRole takes away what a role has been granted, and what it has granted on.
func (c *change) withoutRole(acl catalog.ACL, owner, role uint32) catalog.ACL {
	for _, g := range acl {
		if g.Grantee == role || g.Grantor == role {
			acl, _ = c.current().Revoked(acl, owner, g, true) // which fails only without cascade
		}
	}
	return acl
}

func (c *change) revokeAll(s securable, role uint32) error {
	if s.ACL = c.withoutRole(s.ACL, s.Owner, role); s.table == nil {
		return nil
	}
	for i := range s.table.Columns {
		column := &s.table.Columns[i]
		if column.ACL = c.withoutRole(column.ACL, s.Owner, role); len(column.ACL) == 0 {
			column.ACL = nil
		}
	}
	return nil
}

func (c *change) forgetInDefaults(h catalog.Holding) error {
	err := c.editor.EditProperties(c.Store.DatabaseOID(), func(p *catalog.Properties) error {
		for i, d := range p.Defaults {
			if d.OID == h.OID {
				p.Defaults[i].ACL = c.withoutRole(d.ACL, d.Owner, h.Role)
			}
		}
		return nil
	})
	return cmp.Or(err, c.dropDefaults(func(d catalog.DefaultACL) bool { return d.OID == h.OID && (h.Owns || d.SaysNothing()) }))
}

func (c *change) dropMappingOf(oid uint32) error {
	extension, err := c.lockExtension()
	if extension == nil {
		return err
	}
	for i := range extension.Servers {
		server := &extension.Servers[i]
		server.Mappings = slices.DeleteFunc(server.Mappings, func(m catalog.UserMapping) bool { return m.OID == oid })
	}
	return c.saveExtension(extension)
}
