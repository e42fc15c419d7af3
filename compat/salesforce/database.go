package salesforce

import (
	"context"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"cairn/catalog"
)

// database is what an import needs to know of its target.
type database struct {
	schema       string
	schemaExists bool
	// rules is the level of cairn.rules.
	rules catalog.Level
	// objects has the schema's big objects, and relations all that takes up
	// a name there, indexes included. Both are by folded name.
	objects   map[string]*object
	relations map[string]bool
	// parents has the tables that a lookup may mean, the most likely first.
	parents []parent
	roles   map[string]*role
	// openSchema is set if every role may use the schema.
	openSchema bool
}

type parent struct {
	name string
	// keyedByID is set for an ordinary table whose key is one column of text.
	keyedByID bool
}

type role struct {
	name, comment string
	// isUser is set if the role can log in, or has powers that no permission set gives.
	isUser     bool
	usesSchema bool
	// grants has what the owners of the schema's big objects have granted it, by folded object name.
	grants map[string][]grant
}

// grant is a privilege on a field, or on the whole object if field is empty.
type grant struct{ privilege, field string }

// Each query has the schema as its parameter.
const (
	settingsSQL = `SELECT count(*) > 0, current_setting('cairn.rules'), coalesce(bool_or(has_schema_privilege('public', oid, 'USAGE')), false)
		FROM pg_namespace WHERE nspname = $1`
	relationsSQL = `SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1`
	objectsSQL   = `SELECT o.object_name, o.status, coalesce(obj_description(o.oid, 'pg_class'), ''),
			coalesce(k.conname, ''), coalesce(obj_description(k.conindid, 'pg_class'), '')
		FROM cairn.objects o LEFT JOIN pg_constraint k ON k.conrelid = o.oid AND k.contype = 'p'
		WHERE o.schema_name = $1 AND o.kind = 'big_object' AND lower(right(o.object_name, 3)) = '__b'`
	fieldsSQL = `SELECT DISTINCT ON (o.oid, a.attnum) o.object_name, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
			coalesce(pg_get_expr(d.adbin, d.adrelid), ''), coalesce(col_description(o.oid, a.attnum), ''),
			coalesce(p.relname, ''), coalesce(k.conname, '')
		FROM cairn.objects o JOIN pg_attribute a ON a.attrelid = o.oid AND a.attnum > 0 AND NOT a.attisdropped
		LEFT JOIN pg_attrdef d ON d.adrelid = o.oid AND d.adnum = a.attnum
		LEFT JOIN pg_constraint k ON k.conrelid = o.oid AND k.contype = 'f' AND k.conkey = ARRAY[a.attnum]
		LEFT JOIN pg_class p ON p.oid = k.confrelid
		WHERE o.schema_name = $1 AND o.kind = 'big_object' ORDER BY o.oid, a.attnum, k.oid`
	keysSQL = `SELECT object_name, field_name, key_direction = 'DESC' FROM cairn.fields
		WHERE schema_name = $1 AND key_position IS NOT NULL ORDER BY key_position`
	parentsSQL = `SELECT o.object_name, coalesce(o.kind = 'table' AND t.typcategory = 'S', false)
		FROM cairn.objects o LEFT JOIN pg_constraint k ON k.conrelid = o.oid AND k.contype = 'p' AND cardinality(k.conkey) = 1
		LEFT JOIN pg_attribute a ON a.attrelid = o.oid AND a.attnum = k.conkey[1] LEFT JOIN pg_type t ON t.oid = a.atttypid
		WHERE pg_table_is_visible(o.oid) ORDER BY o.schema_name <> $1, o.object_name`
	rolesSQL = `SELECT rolname, coalesce(shobj_description(oid, 'pg_authid'), ''),
			rolcanlogin OR rolsuper OR rolcreaterole OR rolcreatedb OR rolname ~ '^pg_',
			oid IN (SELECT (aclexplode(nspacl)).grantee FROM pg_namespace WHERE nspname = $1)
		FROM pg_roles`
	grantsSQL = `SELECT r.rolname, o.object_name, x.privilege_type, l.field
		FROM cairn.objects o JOIN pg_class c ON c.oid = o.oid
		JOIN (SELECT oid, '' AS field, relacl AS acl FROM pg_class WHERE relacl IS NOT NULL
			UNION ALL SELECT attrelid, attname::text, attacl FROM pg_attribute WHERE attacl IS NOT NULL AND NOT attisdropped) l ON l.oid = o.oid
		CROSS JOIN LATERAL aclexplode(l.acl) x JOIN pg_roles r ON r.oid = x.grantee
		WHERE o.schema_name = $1 AND o.kind = 'big_object' AND x.grantor = c.relowner AND x.grantee <> c.relowner ORDER BY 3, 4`
)

// catalogReader runs queries until one fails.
type catalogReader struct {
	ctx context.Context
	tx  pgx.Tx
	*database
	err error
}

func (r *catalogReader) each(sql string, columns []any, visit func()) {
	if r.err == nil {
		rows, _ := r.tx.Query(r.ctx, sql, r.schema) // ForEachRow returns its error
		_, r.err = pgx.ForEachRow(rows, columns, func() error { visit(); return nil })
	}
}

func readDatabase(ctx context.Context, tx pgx.Tx, schema string) (*database, error) {
	d := &database{schema: schema, objects: map[string]*object{}, relations: map[string]bool{}, roles: map[string]*role{}}
	r := catalogReader{ctx: ctx, tx: tx, database: d}
	var table parent
	r.each(settingsSQL, []any{&d.schemaExists, &d.rules, &d.openSchema}, func() {})
	r.each(relationsSQL, []any{&table.name}, func() { d.relations[fold(table.name)] = true })
	r.each(parentsSQL, []any{&table.name, &table.keyedByID}, func() { d.parents = append(d.parents, table) })
	r.readObjects()
	r.readRoles()
	return d, r.err
}

func (r *catalogReader) readObjects() {
	var (
		o   object
		f   field
		key indexField
	)
	r.each(objectsSQL, []any{&o.name, &o.status, &o.comment, &o.index.name, &o.index.comment}, func() {
		r.objects[fold(o.name)] = new(o)
	})
	r.each(fieldsSQL, []any{&o.name, &f.name, &f.dataType, &f.required, &f.defaultValue, &f.comment, &f.parent, &f.foreignKey}, func() {
		if owner := r.objects[fold(o.name)]; owner != nil {
			f.dataType, f.defaultValue = unqualified(f.dataType), asWritten(f.defaultValue)
			owner.fields = append(owner.fields, f)
		}
	})
	r.each(keysSQL, []any{&o.name, &key.name, &key.descending}, func() {
		if owner := r.objects[fold(o.name)]; owner != nil {
			owner.index.fields = append(owner.index.fields, key)
		}
	})
}

func (r *catalogReader) readRoles() {
	var (
		next   role
		object string
		g      grant
	)
	r.each(rolesSQL, []any{&next.name, &next.comment, &next.isUser, &next.usesSchema}, func() {
		next.grants = map[string][]grant{}
		r.roles[next.name] = new(next)
	})
	r.each(grantsSQL, []any{&next.name, &object, &g.privilege, &g.field}, func() {
		if holder := r.roles[next.name]; holder != nil && r.objects[fold(object)] != nil {
			holder.grants[fold(object)] = append(holder.grants[fold(object)], g)
		}
	})
}

var typedLiteral = regexp.MustCompile(`^('(?:[^']|'')*')(?:::[a-z_. ]+)+$`)

// asWritten turns the server's spelling of a constant default into the one that an import writes.
func asWritten(defaultValue string) string {
	if numberFormula.MatchString(defaultValue) {
		return catalog.QuoteText(defaultValue)
	}
	return typedLiteral.ReplaceAllString(defaultValue, "$1")
}

// parent finds the table that a lookup refers to, under any spelling.
func (d *database) parent(name string) (parent, bool) {
	position := slices.IndexFunc(d.parents, func(p parent) bool { return p.name == name })
	if position < 0 {
		position = slices.IndexFunc(d.parents, func(p parent) bool { return fold(p.name) == fold(name) })
	}
	if position < 0 {
		return parent{}, false
	}
	return d.parents[position], true
}
