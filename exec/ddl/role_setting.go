package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
)

func (c *change) alterRoleSet(stmt *pg.AlterRoleSetStmt) (err error) {
	role, database := c.current().Everyone(), &catalog.Database{}
	if stmt.Role != nil {
		if role, err = c.findRole(stmt.Role); err != nil {
			return err
		}
		if err := checkNotReserved(role.Name, reservedRole); err != nil {
			return err
		}
		if refusal := c.checkManages(role, "alter"); refusal != nil && role.OID != c.actor().OID {
			return refusal
		}
	}
	switch {
	case stmt.Database != "" && stmt.Role == nil:
		database, err = c.ownDatabase(stmt.Database)
	case stmt.Database != "":
		database, err = c.databaseNamed(stmt.Database)
	case stmt.Role == nil && !c.actor().Superuser:
		err = permissionDenied("alter setting").WithDetail("Only roles with the SUPERUSER attribute may alter settings globally.")
	}
	if err != nil {
		return err
	}
	return c.storeSetting(role.OID, database.OID, stmt.Setstmt)
}

func (c *change) alterDatabaseSet(stmt *pg.AlterDatabaseSetStmt) error {
	return c.alterRoleSet(&pg.AlterRoleSetStmt{Database: stmt.Dbname, Setstmt: stmt.Setstmt})
}

func (c *change) storeSetting(role, database uint32, stmt *pg.VariableSetStmt) error {
	return c.editRole(role, func(role *catalog.Role) error {
		list, err := c.changedSettings(role.Settings[database], stmt)
		if role.Settings == nil {
			role.Settings = map[uint32]catalog.Tuning{}
		}
		if role.Settings[database] = list; len(list) == 0 {
			delete(role.Settings, database)
		}
		return err
	})
}

func (c *change) changedSettings(list catalog.Tuning, stmt *pg.VariableSetStmt) (catalog.Tuning, error) {
	list = slices.Clone(list)
	if stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL {
		// What the role could not have set stays.
		return slices.DeleteFunc(list, func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			_, _, err := c.StoredSetting(&pg.VariableSetStmt{Kind: pg.VariableSetKind_VAR_RESET, Name: name})
			return err == nil
		}), nil
	}
	name, value, err := c.StoredSetting(stmt)
	switch at := slices.IndexFunc(list, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }); {
	case stmt.Kind == pg.VariableSetKind_VAR_RESET || stmt.Kind == pg.VariableSetKind_VAR_SET_DEFAULT:
		return list.Without(name), err
	case at >= 0:
		list[at] = name + "=" + value
		return list, err
	default:
		return list.With(name, value), err
	}
}

// forgetSettings removes those for a database that is being dropped.
func (c *change) forgetSettings(database uint32) error {
	for _, role := range append([]*catalog.Role{c.current().Everyone()}, c.current().Roles()...) {
		if role.Settings[database] == nil {
			continue
		}
		err := c.editRole(role.OID, func(role *catalog.Role) error {
			delete(role.Settings, database)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
