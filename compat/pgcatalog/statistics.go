package pgcatalog

import (
	"slices"

	"cairn/catalog"
	"cairn/storage/keys"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// maxCountedRows is the estimate up to which a table's rows are counted. An estimate
// includes deletions and replaced rows, which matters most where there are few.
const maxCountedRows = 30_000

// rowsIn is about how many rows one table of storage has.
func (r *Reader) rowsIn(id uint32) (count int64, err error) {
	err = r.Server.Read(func(view *txn.View) (err error) {
		stored := view.Table(id)
		if stored == nil {
			return nil
		}
		if count = stored.EstimatedRows(); count == 0 || count > maxCountedRows {
			return nil
		}
		var scanner table.Scanner
		scanner.Open(stored, []keys.Span{keys.All}, table.ScanOptions{})
		count = 0
		for rows := 1; rows > 0 && err == nil; count += int64(rows) {
			rows, err = scanner.Next()
		}
		return err
	})
	return count, err
}

// rowsOf is -1 for what has no rows of its own. The key has as many as its table.
func (r *Reader) rowsOf(k *class) (int64, error) {
	switch {
	case k.kind == sequenceKind:
		return 1, nil
	case !k.isStored():
		return -1, nil
	}
	return r.rowsIn(choose(k.isKey(), k.table.OID, k.oid))
}

func (r *Reader) bytesIn(ids ...uint32) (bytes int64) {
	for _, id := range ids {
		bytes += r.Context.Session.RelationBytes(id)
	}
	return bytes
}

// statisticsRelations has the views of activity on each relation. Cairn does not count
// scans, writes or blocks, so those columns are NULL.
func statisticsRelations() relations {
	relation := append(through(className("schemaname", "relname"), func(k *class) *class { return &class{schema: k.schema, name: k.table.Name} }),
		of("relid", func(k *class) uint32 { return k.table.OID }))
	index := append(slices.Clone(relation),
		of("indexrelid", func(k *class) uint32 { return k.oid }), of("indexrelname", func(k *class) string { return k.name }))
	table := append(slices.Clone(relation), live("n_live_tup", func(r *Reader, k *class) (int64, error) { return r.rowsIn(k.oid) }))
	all := relations{}
	for scope, shows := range map[string]func(*class) bool{
		"all":  func(*class) bool { return true },
		"sys":  func(k *class) bool { return k.table.IsSystem() },
		"user": func(k *class) bool { return !k.table.IsSystem() },
	} {
		rows := func(kinds ...byte) func(*catalog.Catalog) []*class {
			return func(c *catalog.Catalog) []*class { return keep(classesOf(kinds...)(c), shows) }
		}
		tables := rows(tableKind, materializedViewKind)
		all["pg_stat_"+scope+"_tables"] = view[*class]{rows: tables, columns: table, fixed: fixed{"n_dead_tup": "0"}}
		all["pg_statio_"+scope+"_tables"] = view[*class]{rows: tables, columns: relation}
		all["pg_stat_"+scope+"_indexes"] = view[*class]{rows: rows(indexKind), columns: index}
		all["pg_statio_"+scope+"_indexes"] = view[*class]{rows: rows(indexKind), columns: index}
		all["pg_statio_"+scope+"_sequences"] = view[*class]{rows: rows(sequenceKind), columns: relation}
	}
	return all
}
