package pgcatalog

import "cairn/catalog"

const defaultTablespace, globalTablespace = 1663, 1664

func (r *Reader) databases() ([]catalog.Database, error) { return r.Context.Session.Databases() }

func databaseRelations() relations {
	type row = catalog.Database
	oid, name := func(d row) uint32 { return d.OID }, func(d row) string { return d.Name }
	return relations{
		"pg_database": view[row]{live: (*Reader).databases, columns: []column[row]{of("oid", oid), of("datname", name)}, fixed: fixed{
			"datdba": ownerOID, "encoding": oidText(utf8Encoding), "datlocprovider": "c", "datallowconn": "t", "datconnlimit": "-1",
			"dattablespace": oidText(defaultTablespace), "datcollate": "C", "datctype": "C",
		}},
		"pg_shdescription": view[row]{
			live: func(r *Reader) ([]row, error) {
				all, err := r.databases()
				return keep(all, func(d row) bool { return d.Comment != "" }), err
			},
			columns: []column[row]{of("objoid", oid), of("description", func(d row) string { return d.Comment })},
			fixed:   fixed{"classoid": oidText(relationOID("pg_database"))},
		},
		"pg_stat_database": view[row]{live: (*Reader).databases, columns: []column[row]{
			of("datid", oid), of("datname", name),
			live("numbackends", func(r *Reader, d row) (int, error) {
				return len(keep(r.Server.Sessions(), func(a Activity) bool { return a.Database.OID == d.OID })), nil
			}),
		}},
		"pg_tablespace": view[uint32]{
			rows: always([]uint32{defaultTablespace, globalTablespace}), fixed: fixed{"spcowner": ownerOID},
			columns: []column[uint32]{
				of("oid", itself[uint32]),
				of("spcname", func(oid uint32) string { return choose(oid == globalTablespace, "pg_global", "pg_default") }),
			},
		},
	}
}
