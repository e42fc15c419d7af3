package pgcatalog

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/types"
)

// aclColumn makes a column of aclitems, which is NULL until the first GRANT or REVOKE.
func aclColumn[R any](name string, acl func(R) catalog.ACL) column[R] {
	return live(name, func(r *Reader, row R) (aclItems, error) {
		return append(when(acl(row) != nil, aclItems{}), each(acl(row), r.Catalog.GrantText)...), nil
	})
}

type aclItems []string

func appendACL(out *types.Vector, items aclItems) {
	if items != nil && len(items) == 0 {
		out.Texts = append(out.Texts, types.EmptyList(types.ACLItem))
	} else {
		appendTexts(out, items)
	}
}

// grant is one privilege that a role has on an object.
type grant struct {
	grantor, grantee uint32
	privilege        string
	grantable        bool
	// object has the parts of a name: the schema, the object and, if there is one, the column or the class.
	object [3]string
}

// appendGrants lists those of some privileges. An owner may always grant.
func appendGrants(c *catalog.Catalog, all []grant, access catalog.Access, of catalog.Privileges, object [3]string) []grant {
	for _, g := range access.ACL {
		owns := g.Grantee != catalog.Public && c.As(g.Grantee).ActsAs(access.Owner)
		for privilege, name := range (g.Privileges & of).Each() {
			all = append(all, grant{g.Grantor, g.Grantee, name, owns || g.Options&privilege != 0, object})
		}
	}
	return all
}

func inForce(access catalog.Access, class catalog.Class) catalog.Access {
	return catalog.Access{Owner: access.Owner, ACL: access.Grants(class)}
}

func tableGrants(c *catalog.Catalog) (all []grant) {
	for _, t := range standardTables(c) {
		all = appendGrants(c, all, inForce(t.Access, t.Class()), catalog.AnyPrivilege&^catalog.MayMaintain, [3]string{t.Schema, t.Name})
	}
	return all
}

func columnGrants(c *catalog.Catalog) (all []grant) {
	for _, a := range standardColumns(c) {
		t := a.class.table
		both := inForce(t.Access, t.Class())
		for _, g := range a.ACL {
			both.ACL = both.ACL.With(g)
		}
		all = appendGrants(c, all, both, catalog.ColumnClass.Rules().All, [3]string{t.Schema, t.Name, a.Name})
	}
	return all
}

func usageGrants(c *catalog.Catalog) (all []grant) {
	add := func(access catalog.Access, class catalog.Class, schema, name, noun string) {
		all = appendGrants(c, all, inForce(access, class), catalog.MayUse, [3]string{schema, name, noun})
	}
	for _, domain := range domains(c) {
		add(domain.Access, catalog.TypeClass, domain.Schema, domain.Name, "DOMAIN")
	}
	for _, s := range c.Servers() {
		add(s.Access, catalog.ServerClass, "", s.Name, "FOREIGN SERVER")
	}
	for _, s := range sequences(c) {
		add(s.Access, catalog.SequenceClass, s.Schema, s.Name, "SEQUENCE")
	}
	return all
}

// addGrantViews adds the view of the grants that concern a role, and the one that leaves out PUBLIC's.
func (all relations) addGrantViews(kind string, rows func(*catalog.Catalog) []grant, prefix string, last column[grant]) {
	v := view[grant]{rows: rows, columns: append(grantColumns(), last, database[grant](prefix+"_catalog"),
		of(prefix+"_schema", func(g grant) verbatim { return verbatim(g.object[0]) }), of(prefix+"_name", func(g grant) string { return g.object[1] }))}
	isParty := func(a *catalog.Actor, g grant) bool { return a.ActsAs(g.grantor) || a.ActsAs(g.grantee) }
	v.shows = isParty
	all["information_schema.role_"+kind+"_grants"] = v
	v.shows = func(a *catalog.Actor, g grant) bool { return g.grantee == catalog.Public || isParty(a, g) }
	all["information_schema."+kind+"_privileges"] = v
}

func grantColumns() []column[grant] {
	return []column[grant]{
		roleName("grantor", func(g grant) uint32 { return g.grantor }), roleName("grantee", func(g grant) uint32 { return g.grantee }),
		of("privilege_type", func(g grant) string { return g.privilege }), of("is_grantable", func(g grant) string { return yesOrNo(g.grantable) }),
	}
}

// holding is a row of pg_shdepend. Its database is 0 for a holding on a database.
type holding struct {
	catalog.Holding
	database uint32
}

var listedIn = map[catalog.Class]string{
	catalog.RelationClass: "pg_class", catalog.SequenceClass: "pg_class", catalog.ColumnClass: "pg_class", catalog.TypeClass: "pg_type",
	catalog.SchemaClass: "pg_namespace", catalog.DatabaseClass: "pg_database", catalog.ServerClass: "pg_foreign_server",
	catalog.MappingClass: "pg_user_mapping", catalog.DefaultsClass: "pg_default_acl",
}

// holdings lists those of this database and on any, but for the roles that cannot be dropped.
func (r *Reader) holdings() (all []holding, err error) {
	databases, err := r.databases()
	all = each(catalog.DatabaseHoldings(databases), func(h catalog.Holding) holding { return holding{h, 0} })
	for _, d := range databases {
		if d.Name == r.Context.Session.Database() {
			all = append(all, each(slices.Collect(r.Catalog.Holdings()), func(h catalog.Holding) holding { return holding{h, d.OID} })...)
		}
	}
	return keep(all, func(h holding) bool { return h.Role >= types.FirstUserOID }), err
}

func grantRelations() relations {
	type defaults = catalog.DefaultACL
	all := relations{
		"pg_default_acl": view[defaults]{rows: func(c *catalog.Catalog) []defaults { return c.Properties().Defaults }, columns: []column[defaults]{
			of("oid", func(d defaults) uint32 { return d.OID }), of("defaclrole", func(d defaults) uint32 { return d.Owner }),
			of("defaclnamespace", func(d defaults) uint32 { return d.Schema }),
			of("defaclobjtype", func(d defaults) byte { return choose(d.Class == catalog.SequenceClass, sequenceKind, byte(d.Class)) }),
			aclColumn("defaclacl", func(d defaults) catalog.ACL { return d.ACL }),
		}},
		"pg_shdepend": view[holding]{live: (*Reader).holdings, fixed: fixed{"refclassid": oidText(relationOID("pg_authid"))}, columns: []column[holding]{
			of("dbid", func(h holding) uint32 { return h.database }), of("classid", func(h holding) uint32 { return relationOID(listedIn[h.Class]) }),
			of("objid", func(h holding) uint32 { return h.OID }), of("objsubid", func(h holding) uint16 { return h.Column }),
			of("refobjid", func(h holding) uint32 { return h.Role }), of("deptype", func(h holding) byte { return choose[byte](h.Owns, 'o', 'a') }),
		}},
	}
	all.addGrantViews("table", tableGrants, "table", of("with_hierarchy", func(g grant) string { return yesOrNo(g.privilege == "SELECT") }))
	all.addGrantViews("column", columnGrants, "table", of("column_name", func(g grant) string { return g.object[2] }))
	all.addGrantViews("usage", usageGrants, "object", of("object_type", func(g grant) string { return g.object[2] }))
	return all
}
