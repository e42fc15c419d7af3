// Package kit carries the data lake objects, data model objects and indexes of a schema
// to other databases, as a file of SQL. It is a client, and needs nothing but SQL.
//
// Definitions are only ever compared as a server writes them. A kit is run in a scratch
// schema and read back, so its own spelling does not matter.
package kit

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"cairn/catalog"
)

// object is a data lake object, or a data model object of either form.
type object struct {
	name, comment string
	// noun is how statements name it: TABLE, VIEW or MATERIALIZED VIEW.
	noun string
	// query is empty for a data lake object.
	query string
	// options has entries of the form name=value.
	options     []string
	columns     []column
	constraints []constraint
	indexes     []index
	// sources lists the objects that query reads.
	sources []*object
	access
}

type column struct {
	name, dataType, defaultValue, comment string
	// generation is a GENERATED clause, or serial for a column that owns the sequence of its default.
	generation string
	notNull    bool
}

const serial = "serial"

type constraint struct {
	name, definition string
	isKey            bool
	// apart is set if it must be added once all tables exist, or would be validated by CREATE TABLE.
	apart bool
}

type index struct{ name, definition, refresh, comment string }

const (
	table            = "TABLE"
	materializedView = "MATERIALIZED VIEW"
)

// Each query has the schema as its parameter, and starts its rows with the OID of an object.
const (
	objectsSQL = `SELECT c.oid, c.relname, coalesce(obj_description(c.oid, 'pg_class'), ''),
			CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'MATERIALIZED VIEW' END,
			CASE c.relkind WHEN 'r' THEN '' ELSE btrim(pg_get_viewdef(c.oid), ' ;') END, c.reloptions
		FROM cairn.objects o JOIN pg_class c ON c.oid = o.oid
		WHERE o.schema_name = $1 AND (o.kind = 'data_lake_object' OR c.relkind IN ('v', 'm') AND lower(right(c.relname, 5)) = '__dlm')
		ORDER BY c.relkind = 'm', c.relkind = 'v', lower(c.relname)`
	columnsSQL = `SELECT a.attrelid, a.attname, format_type(a.atttypid, a.atttypmod),
			CASE WHEN a.attgenerated = '' AND s.seqrelid IS NULL THEN coalesce(pg_get_expr(d.adbin, d.adrelid), '') ELSE '' END,
			coalesce(col_description(a.attrelid, a.attnum), ''),
			CASE WHEN a.attgenerated <> '' THEN 'GENERATED ALWAYS AS (' || pg_get_expr(d.adbin, d.adrelid) || ') STORED'
				WHEN a.attidentity <> '' THEN format('GENERATED %s AS IDENTITY (START %s INCREMENT %s MINVALUE %s MAXVALUE %s%s)',
					CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, s.seqstart, s.seqincrement, s.seqmin, s.seqmax,
					CASE WHEN s.seqcycle THEN ' CYCLE' END)
				WHEN s.seqrelid IS NOT NULL THEN 'serial' ELSE '' END,
			a.attnotnull
		FROM cairn.objects o JOIN pg_attribute a ON a.attrelid = o.oid AND a.attnum > 0 AND NOT a.attisdropped
		LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
		LEFT JOIN pg_sequence s ON s.seqrelid = pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)::regclass
		WHERE o.schema_name = $1 ORDER BY a.attrelid, a.attnum`
	constraintsSQL = `SELECT k.conrelid, k.conname, pg_get_constraintdef(k.oid), k.contype = 'p', k.contype = 'f' OR NOT k.convalidated
		FROM cairn.objects o JOIN pg_constraint k ON k.conrelid = o.oid
		WHERE o.schema_name = $1 AND o.kind = 'data_lake_object' ORDER BY k.contype <> 'p', k.conname`
	// The pretty form of an index leaves out the schema.
	indexesSQL = `SELECT x.indrelid, c.relname, pg_get_indexdef(c.oid, 0, true), i.refresh, coalesce(obj_description(c.oid, 'pg_class'), '')
		FROM cairn.objects o JOIN pg_index x ON x.indrelid = o.oid JOIN pg_class c ON c.oid = x.indexrelid
		JOIN cairn.indexes i ON i.schema_name = $1 AND i.index_name = c.relname
		WHERE o.schema_name = $1 ORDER BY c.relname`
	sourcesSQL = `SELECT DISTINCT r.ev_class, d.refobjid, lower(c.relname)
		FROM cairn.objects o JOIN pg_rewrite r ON r.ev_class = o.oid
		JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
		JOIN pg_class c ON c.oid = d.refobjid
		WHERE o.schema_name = $1 AND d.refobjid <> o.oid ORDER BY 3`
)

// readSchema returns the objects of a schema that is first in the search path, each
// after those that it reads.
func readSchema(ctx context.Context, tx pgx.Tx, schema string) (objects []*object, err error) {
	var (
		oid, source uint32
		o           object
		c           column
		k           constraint
		x           index
		a           access
		g           grant
	)
	byOID := map[uint32]*object{}
	each := func(sql string, visit func(owner *object), fields ...any) {
		if err != nil {
			return
		}
		rows, _ := tx.Query(ctx, sql, schema) // ForEachRow returns its error
		_, err = pgx.ForEachRow(rows, append([]any{&oid}, fields...), func() error {
			visit(cmp.Or(byOID[oid], &object{}))
			return nil
		})
	}
	each(objectsSQL, func(*object) {
		byOID[oid] = new(o)
		objects = append(objects, byOID[oid])
	}, &o.name, &o.comment, &o.noun, &o.query, &o.options)
	each(columnsSQL, func(owner *object) { owner.columns = append(owner.columns, c) },
		&c.name, &c.dataType, &c.defaultValue, &c.comment, &c.generation, &c.notNull)
	each(constraintsSQL, func(owner *object) { owner.constraints = append(owner.constraints, k) }, &k.name, &k.definition, &k.isKey, &k.apart)
	each(indexesSQL, func(owner *object) { owner.indexes = append(owner.indexes, x) }, &x.name, &x.definition, &x.refresh, &x.comment)
	each(ownersSQL, func(owner *object) { owner.access = a }, &a.owner, &a.initial, &a.presumed)
	each(grantsSQL, func(owner *object) { owner.grants = append(owner.grants, g) }, &g.grantee, &g.privileges, &g.column, &g.grantable)
	each(sourcesSQL, func(owner *object) {
		if byOID[source] != nil {
			owner.sources = append(owner.sources, byOID[source])
		}
	}, &source, nil)
	return sourcesFirst(nil, objects), err
}

func sourcesFirst(ordered, objects []*object) []*object {
	for _, o := range objects {
		if !slices.Contains(ordered, o) {
			ordered = append(sourcesFirst(ordered, o.sources), o)
		}
	}
	return ordered
}

func (o *object) title() string { return o.noun + " " + catalog.QuoteName(o.name) }

// find returns the first of all that matches, or nil.
func find[T any](all []T, matches func(T) bool) *T {
	if position := slices.IndexFunc(all, matches); position >= 0 {
		return &all[position]
	}
	return nil
}

// counterpart returns the object among others that has the name and the form of o, or nil.
func (o *object) counterpart(others []*object) *object {
	if found := find(others, func(other *object) bool { return other.noun == o.noun && catalog.SameName(other.name, o.name) }); found != nil {
		return *found
	}
	return nil
}

func (o *object) column(name string) *column {
	return find(o.columns, func(c column) bool { return catalog.SameName(c.name, name) })
}

func (o *object) index(name string) *index {
	return find(o.indexes, func(x index) bool { return x.name == name })
}

// constraint finds the counterpart of a constraint. There is only one key, whatever its name.
func (o *object) constraint(other constraint) *constraint {
	return find(o.constraints, func(k constraint) bool { return k.name == other.name || k.isKey && other.isKey })
}
