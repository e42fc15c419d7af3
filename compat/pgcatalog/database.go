package pgcatalog

import "cairn/catalog"

const defaultTablespace, globalTablespace = 1663, 1664

func (r *Reader) databases() ([]catalog.Database, error) { return r.Context.Session.Databases() }

type sharedComment struct {
	oid            uint32
	listedIn, text string
}

func (r *Reader) sharedComments() ([]sharedComment, error) {
	databases, err := r.databases()
	all := append(each(databases, func(d catalog.Database) sharedComment { return sharedComment{d.OID, "pg_database", d.Comment} }),
		each(r.Catalog.Roles(), func(r role) sharedComment { return sharedComment{r.OID, "pg_authid", r.Comment} })...)
	return keep(all, func(c sharedComment) bool { return c.text != "" }), err
}

func databaseRelations() relations {
	type row = catalog.Database
	oid, name := func(d row) uint32 { return d.OID }, func(d row) string { return d.Name }
	return relations{
		"pg_database": view[row]{live: (*Reader).databases, columns: []column[row]{
			of("oid", oid),
			of("datname", name), of("datdba", func(d row) uint32 { return d.Owner }), aclColumn("datacl", func(d row) catalog.ACL { return d.ACL }),
			of("datallowconn", func(d row) bool { return !d.Closed }), of("datconnlimit", func(d row) int { return d.ConnectionLimit }),
			of("datistemplate", func(d row) bool { return d.Template }),
		}, fixed: fixed{
			"encoding": oidText(utf8Encoding), "datlocprovider": "c",
			"dattablespace": oidText(defaultTablespace), "datcollate": "C", "datctype": "C",
		}},
		"pg_shdescription": view[sharedComment]{live: (*Reader).sharedComments, columns: []column[sharedComment]{
			of("objoid", func(c sharedComment) uint32 { return c.oid }), of("classoid", func(c sharedComment) uint32 { return relationOID(c.listedIn) }),
			of("description", func(c sharedComment) string { return c.text }),
		}},
		"pg_stat_database": view[row]{live: (*Reader).databases, columns: []column[row]{
			of("datid", oid), of("datname", name),
			live("numbackends", func(r *Reader, d row) (int, error) {
				return len(keep(r.Server.Sessions(), func(a Activity) bool { return a.Database.OID == d.OID })), nil
			}),
		}},
		"pg_tablespace": view[uint32]{
			rows: always([]uint32{defaultTablespace, globalTablespace}), fixed: fixed{"spcowner": superuserOID},
			columns: []column[uint32]{
				of("oid", itself[uint32]),
				of("spcname", func(oid uint32) string { return choose(oid == globalTablespace, "pg_global", "pg_default") }),
			},
		},
	}
}
