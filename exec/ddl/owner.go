package ddl

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
)

// checkRole checks a role that is to own an object. There is one role, which owns
// everything, so there is nothing to record.
func (c *change) checkRole(role *pg.RoleSpec) error {
	name := role.GetRolename()
	if role.GetRoletype() == pg.RoleSpecType_ROLESPEC_PUBLIC {
		name = "public"
	}
	if name == "" || name == c.Run.Session.User() {
		return nil
	}
	return pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
}

func (c *change) alterOwner(stmt *pg.AlterOwnerStmt) (err error) {
	switch name := stmt.Object.GetString_().GetSval(); {
	case isTypeClass(stmt.ObjectType):
		_, err = c.editTypeNamed(stmt.ObjectType, stmt.Object.GetList().Items)
	case stmt.ObjectType == pg.ObjectType_OBJECT_SCHEMA:
		_, err = c.lockSchema(name)
	case stmt.ObjectType == pg.ObjectType_OBJECT_DATABASE:
		err = c.editor.LockDatabase(name)
	case stmt.ObjectType == pg.ObjectType_OBJECT_FOREIGN_SERVER:
		_, _, err = c.lockServer(name)
	default:
		return errNotHandled
	}
	return cmp.Or(c.checkRole(stmt.Newowner), err)
}
