package pgcatalog

import (
	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/sql/types"
)

// pg_catalog describes every object to every role. information_schema and the schema cairn
// show a role only what it owns or has some privilege on.

func usesTable(a *catalog.Actor, t *catalog.Table) bool {
	return a.ActsAs(t.Owner) || a.OnAnyColumn(t)&^catalog.MayMaintain != 0
}

func usesColumn(a *catalog.Actor, t *catalog.Table, position int) bool {
	return a.ActsAs(t.Owner) || a.OnColumn(t, position)&catalog.ColumnClass.Rules().All != 0
}

func usesAttribute(a *catalog.Actor, column attribute) bool {
	t := column.class.table
	return t == nil || usesColumn(a, t, t.Position(column.ID))
}

// usesDomain takes a row of domainsAsColumns.
func usesDomain(a *catalog.Actor, domain attribute) bool {
	access := a.Catalog.TypeAccess(domain.Type)
	return a.ActsAs(access.Owner) || a.On(catalog.TypeClass, access)&catalog.MayUse != 0
}

func usesKeyColumn(a *catalog.Actor, c constrainedColumn) bool {
	return usesColumn(a, c.table, c.table.Position(uint16(c.id)))
}

// changesTable is for constraints, which one who may only read a table is not shown.
func changesTable(a *catalog.Actor, t *catalog.Table) bool {
	return a.ActsAs(t.Owner) || a.OnAnyColumn(t)&^(catalog.MaySelect|catalog.MayMaintain) != 0
}

func ownsConstraint(a *catalog.Actor, c standardConstraint) bool {
	if c.Domain != nil {
		return a.ActsAs(c.Domain.Owner)
	}
	return a.ActsAs(c.Table.Owner)
}

func usesSchema(a *catalog.Actor, s *catalog.Schema) bool {
	return a.ActsAs(s.Owner) || s != toastSchema && a.OnSchema(s.Name) != 0
}

func usesServer(a *catalog.Actor, s server) bool {
	return a.ActsAs(s.Owner) || a.On(catalog.ServerClass, s.Access)&catalog.MayUse != 0
}

// readsOptions guards the password of a user mapping. Not even a server's owner sees another role's.
func readsOptions(a *catalog.Actor, m userMapping) bool {
	return a.Superuser || m.Role == a.OID && usesServer(a, m.server) || m.Role == catalog.Public && a.ActsAs(m.server.Owner)
}

// reachesObject is for the schema cairn, where an object counts only if its schema can be used.
func reachesObject(a *catalog.Actor, t *catalog.Table) bool {
	return usesTable(a, t) && a.OnSchema(t.Schema)&catalog.MayUse != 0
}

func reachesField(a *catalog.Actor, f field) bool {
	return reachesObject(a, f.table) && usesColumn(a, f.table, f.position)
}

// reachesIndex hides one whose definition would name a field that the role may not use.
func reachesIndex(a *catalog.Actor, x secondaryIndex) bool {
	reaches := reachesObject(a, x.table) && (x.Predicate == "" || usesColumn(a, x.table, -1))
	for _, f := range x.Fields {
		reaches = reaches && usesColumn(a, x.table, f.Column)
	}
	for _, position := range x.Include {
		reaches = reaches && usesColumn(a, x.table, position)
	}
	return reaches
}

// watches reports whether a role may see what another is doing, or has done.
func watches(a *catalog.Actor, role uint32) bool {
	return a.ActsAs(role) || a.ActsAs(catalog.ReadAllStats)
}

// seesUsage shows a role its own usage, and all usage of what it owns.
func seesUsage(a *catalog.Actor, u store.Usage) bool {
	table, exists := a.Catalog.Lookup(nil, u.Schema, u.Object)
	role := a.Catalog.RoleNamed(u.Role)
	return a.ActsAs(catalog.ReadAllStats) || exists && reachesObject(a, table) && (a.ActsAs(table.Owner) || role != nil && a.ActsAs(role.OID))
}

// ifWatched makes columns NULL in the rows of sessions that the reader may not watch.
func ifWatched(columns ...column[backend]) []column[backend] {
	return onlyIf(func(a *catalog.Actor, b backend) bool { return watches(a, b.Role.OID) }, columns...)
}

// onlyIf makes columns NULL where the reader fails a test.
func onlyIf[R any](test func(*catalog.Actor, R) bool, columns ...column[R]) []column[R] {
	return each(columns, func(c column[R]) column[R] {
		return column[R]{c.name, true, func(r *Reader, row R, out *types.Vector) error {
			if !test(r.Actor, row) {
				out.AppendNull()
				return nil
			}
			return c.append(r, row, out)
		}}
	})
}
