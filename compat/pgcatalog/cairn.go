package pgcatalog

import (
	"cmp"
	"slices"
	"time"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/storage/txn"
)

// objects lists what the schema cairn describes: every relation that users query.
func objects(c *catalog.Catalog) []*catalog.Table {
	return keep(c.Tables(), func(t *catalog.Table) bool { return t.Sequence == nil })
}

func objectName[R any](get func(R) *catalog.Table) []column[R] {
	return []column[R]{
		of("schema_name", func(row R) string { return get(row).Schema }), of("object_name", func(row R) string { return get(row).Name }),
	}
}

func cairnObjects() source {
	type row = *catalog.Table
	oid := func(t row) uint32 { return t.OID }
	return view[row]{rows: objects, shows: reachesObject, columns: append(objectName(itself[row]),
		of("oid", oid),
		of("kind", func(t row) string { return string(t.Kind) }),
		of("status", func(t row) string { return string(t.Status) }),
		of("category", func(t row) string { return string(t.Category) }),
		of("key", row.KeyText),
		live("rows", func(r *Reader, t row) (optional, error) {
			rows, err := r.rowsIn(t.OID)
			return optional{rows, t.Kind.Rules().Stored}, err
		}),
		live("bytes", func(r *Reader, t row) (int64, error) { return r.bytesIn(t.StorageIDs()...), nil }),
		of("refresh", func(t row) string { return string(t.OwnSchedule()) }),
		ofRefresh("last_refresh", oid, lastRefresh), ofRefresh("next_refresh", oid, nextRefresh), lastError(oid, itself[row]),
	)}
}

// field is a column of an object, at a position in its Columns.
type field struct {
	table    *catalog.Table
	position int
}

func fields(c *catalog.Catalog) (all []field) {
	for _, t := range objects(c) {
		for position := range t.Columns {
			if !t.Columns[position].Hidden {
				all = append(all, field{t, position})
			}
		}
	}
	return all
}

func (f field) column() *catalog.Column { return &f.table.Columns[f.position] }

// keyPosition counts from 1, and is 0 outside the key.
func (f field) keyPosition() int {
	return 1 + slices.IndexFunc(f.table.Key, func(k catalog.KeyField) bool { return k.Column == f.position })
}

func cairnFields() source {
	return view[field]{rows: fields, shows: reachesField, columns: append(objectName(func(f field) *catalog.Table { return f.table }),
		of("field_name", func(f field) string { return f.column().Name }),
		of("position", func(f field) int { return f.position + 1 }),
		of("data_type", func(f field) string { return f.column().Type.String() }),
		of("required", func(f field) bool { return f.column().NotNull }),
		of("key_position", func(f field) optional { return nonZero(f.keyPosition()) }),
		of("key_direction", func(f field) string {
			if f.keyPosition() == 0 {
				return ""
			}
			return choose(f.table.Key[f.keyPosition()-1].Desc, "DESC", "ASC")
		}),
		live("reference_to", func(r *Reader, f field) (string, error) {
			for _, key := range f.table.ForeignKeys {
				if parent, ok := r.Catalog.ByOID(key.Parent); ok && slices.Contains(key.Columns, f.position) {
					return parent.Name, nil
				}
			}
			return "", nil
		}),
		of("description", func(f field) string { return f.column().Comment }),
	)}
}

// secondaryIndex is an index other than a key.
type secondaryIndex struct {
	table *catalog.Table
	*catalog.Index
}

func secondaryIndexes(c *catalog.Catalog) (all []secondaryIndex) {
	for _, t := range c.Tables() {
		for i := range t.Indexes {
			all = append(all, secondaryIndex{t, &t.Indexes[i]})
		}
	}
	return all
}

// ofRefresh is a column from the record of the refreshes of an index or an object.
func ofRefresh[R, V any](name string, oid func(R) uint32, value func(store.Refresh) V) column[R] {
	return live(name, func(r *Reader, row R) (result V, err error) {
		err = r.Server.Read(func(view *txn.View) error {
			record, err := store.RefreshOf(view, oid(row))
			result = value(record)
			return err
		})
		return result, err
	})
}

func lastRefresh(r store.Refresh) time.Time { return r.Last }
func nextRefresh(r store.Refresh) time.Time { return r.Next }

// lastError may quote a value, and so is for the owner alone.
func lastError[R any](oid func(R) uint32, table func(R) *catalog.Table) column[R] {
	return onlyIf(func(a *catalog.Actor, row R) bool { return a.ActsAs(table(row).Owner) },
		ofRefresh("last_error", oid, func(r store.Refresh) string { return r.Error }))[0]
}

func pendingRows(r *Reader, x secondaryIndex) (rows int64, err error) {
	err = r.Server.Read(func(view *txn.View) (err error) {
		rows, err = store.Backlog(view, x.table, x.Index)
		return err
	})
	return rows, err
}

func cairnIndexes() source {
	type row = secondaryIndex
	oid := func(x row) uint32 { return x.OID }
	return view[row]{rows: secondaryIndexes, shows: reachesIndex, columns: append(objectName(func(x row) *catalog.Table { return x.table }),
		of("index_name", func(x row) string { return x.Name }),
		of("scope", func(x row) string { return choose(x.Local, "local", "global") }),
		of("state", func(x row) string { return choose(x.IsWhole(), "ready", choose(x.Building, "building", "unused")) }),
		of("refresh", func(x row) string { return string(cmp.Or(x.Refresh, catalog.Immediate)) }),
		ofRefresh("last_refresh", oid, lastRefresh),
		ofRefresh("next_refresh", oid, nextRefresh),
		live("pending_rows", pendingRows),
		ofRefresh("last_refresh_rows", oid, func(s store.Refresh) optional { return optional{s.Rows, !s.Last.IsZero()} }),
		lastError(oid, func(x row) *catalog.Table { return x.table }),
		live("bytes", func(r *Reader, x row) (int64, error) { return r.bytesIn(x.OID, x.Image), nil }),
		live("definition", func(r *Reader, x row) (string, error) {
			return r.Server.Definitions(r.Catalog).Index(x.table, x.Index, 0, false)
		}),
	)}
}

// mappedField is a field of a data model object in one of its arms, which count from 1.
type mappedField struct {
	field
	catalog.MappedField
	arm    int
	source *catalog.Table
}

func mappedFields(c *catalog.Catalog) (all []mappedField) {
	for _, t := range c.Tables() {
		for arm, mapping := range t.Mappings {
			source, _ := c.ByOID(mapping.Source)
			for position, from := range mapping.Fields {
				all = append(all, mappedField{field{t, position}, from, arm + 1, source})
			}
		}
	}
	return all
}

func cairnMappings() source {
	type row = mappedField
	shows := func(a *catalog.Actor, m row) bool { return reachesField(a, m.field) && reachesObject(a, m.source) }
	return view[row]{rows: mappedFields, shows: shows, columns: append(objectName(func(m row) *catalog.Table { return m.table }),
		of("field_name", func(m row) string { return m.column().Name }),
		of("source_schema", func(m row) string { return m.source.Schema }),
		of("source_name", func(m row) string { return m.source.Name }),
		of("source_field", func(m row) string { return nameOfColumn(m.source, int64(m.Column)) }),
		of("formula", func(m row) string { return m.Formula }),
		of("filter", func(m row) string { return m.table.Mappings[m.arm-1].Filter }),
		of("arm", func(m row) int { return m.arm }),
	)}
}

func cairnRelations() relations {
	return relations{"cairn.objects": cairnObjects(), "cairn.fields": cairnFields(), "cairn.indexes": cairnIndexes(), "cairn.mappings": cairnMappings()}
}
