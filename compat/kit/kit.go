package kit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

// settingsSQL fixes how constants are written and read. The rules have judged the query
// of a materialized view where it was first declared.
const settingsSQL = "SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = postgres; SET LOCAL cairn.rules = off"

func useSchemas(ctx context.Context, tx pgx.Tx, schemas ...string) error {
	quoted := make([]string, len(schemas))
	for i, schema := range schemas {
		quoted[i] = catalog.QuoteName(schema)
	}
	_, err := tx.Exec(ctx, "SET LOCAL search_path = "+strings.Join(quoted, ", ")+"; "+settingsSQL)
	return err
}

func hasSchema(ctx context.Context, tx pgx.Tx, schema string) (exists bool, err error) {
	err = tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)", schema).Scan(&exists)
	return exists, err
}

// Export returns the kit of a schema. Equal definitions give equal text.
func Export(ctx context.Context, conn *pgx.Conn, schema string) (string, error) {
	var objects []*object
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		exists, err := hasSchema(ctx, tx, schema)
		if !exists {
			return cmp.Or(err, fmt.Errorf("schema %q does not exist", schema))
		}
		if err = useSchemas(ctx, tx, schema); err == nil {
			objects, err = readSchema(ctx, tx, schema)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	creation, err := plan(nil, objects, false)
	header := fmt.Sprintf("-- A Cairn data kit. Bring a database to it with: cairn kit apply FILE\n\n"+
		"CREATE SCHEMA IF NOT EXISTS %s;\nSET search_path = %[1]s", catalog.QuoteName(schema))
	return strings.Join(append([]string{header}, creation.Statements...), ";\n\n") + ";\n", err
}

// Options says how a kit is applied.
type Options struct {
	// Schema, if set, replaces the one that the kit names.
	Schema string
	// Prune drops what the kit lacks, and allows changes that lose data. DryRun only plans.
	Prune, DryRun bool
}

// Apply brings a schema to a kit, in one transaction, and returns what that took.
func Apply(ctx context.Context, conn *pgx.Conn, text string, options Options) (Plan, error) {
	kit, err := readFile(text)
	if err != nil {
		return Plan{}, err
	}
	tx, err := conn.Begin(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }() // a connection that fails has rolled back too
	changes, err := kit.planFor(ctx, tx, cmp.Or(options.Schema, kit.schema), options.Prune)
	if err != nil || options.DryRun || len(changes.Statements) == 0 {
		return changes, err
	}
	for _, sql := range changes.Statements {
		if _, err := tx.Exec(ctx, sql); err != nil {
			return Plan{}, fmt.Errorf("nothing was changed, because this failed:\n%s\n%w", sql, err)
		}
	}
	return changes, tx.Commit(ctx)
}

// file is a kit as it was written.
type file struct {
	text, schema string
	statements   []parse.Statement
}

func (f *file) errorAt(offset int, err error) error {
	return fmt.Errorf("line %d of the kit: %w", 1+strings.Count(f.text[:min(offset, len(f.text))], "\n"), err)
}

var leadingComments = regexp.MustCompile(`^(\s|--.*)*`)

func (f *file) errorIn(stmt parse.Statement, err error) error {
	return f.errorAt(stmt.Start+len(leadingComments.FindString(stmt.Text)), err)
}

func readFile(text string) (*file, error) {
	f := &file{text: text, schema: catalog.PublicSchema}
	statements, err := parse.Parse(text)
	if err != nil {
		return nil, f.errorAt(max(0, pgerr.From(err).Position-1), err)
	}
	// Under --prune, an empty file would stand for dropping everything.
	if len(statements) == 0 {
		return nil, errors.New("the kit has no statements")
	}
	for _, stmt := range statements {
		node := stmt.Node
		set, relation := node.GetVariableSetStmt(), subject(node)
		switch {
		case node.GetCreateSchemaStmt() != nil && len(node.GetCreateSchemaStmt().SchemaElts) == 0:
		case set.GetName() == "search_path" && len(set.Args) == 1 && len(f.statements) == 0:
			f.schema = set.Args[0].GetAConst().GetSval().GetSval()
		case relation.GetSchemaname() != "":
			return nil, f.errorIn(stmt, errors.New("a kit names its objects without a schema"))
		case relation != nil || node.GetCommentStmt() != nil:
			f.statements = append(f.statements, stmt)
		default:
			return nil, f.errorIn(stmt, errors.New("a kit has only CREATE TABLE, VIEW, MATERIALIZED VIEW and INDEX, ALTER TABLE and COMMENT"))
		}
	}
	return f, nil
}

// planFor leaves the schema first in the search path.
func (f *file) planFor(ctx context.Context, tx pgx.Tx, schema string, prune bool) (Plan, error) {
	want, err := f.stage(ctx, tx, schema)
	if err != nil {
		return Plan{}, err
	}
	exists, err := hasSchema(ctx, tx, schema)
	if err := cmp.Or(err, useSchemas(ctx, tx, schema)); err != nil {
		return Plan{}, err
	}
	have, err := readSchema(ctx, tx, schema)
	if err != nil {
		return Plan{}, err
	}
	changes, err := plan(have, want, prune)
	if err == nil && !prune {
		err = changes.checkKeepsData(ctx, tx)
	}
	if !exists {
		changes.Statements = slices.Insert(changes.Statements, 0, "CREATE SCHEMA "+catalog.QuoteName(schema))
	}
	return changes, err
}

var dataClause = regexp.MustCompile(`(?i)\bwith\s+(no\s+)?data\s*$`)

// stage runs the kit in a scratch schema, reads that and rolls it back. The target
// comes second in the search path, for the types and foreign tables that the kit uses.
func (f *file) stage(ctx context.Context, outer pgx.Tx, target string) (_ []*object, err error) {
	tx, err := outer.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, tx.Rollback(ctx)) }()
	scratch := "cairn_kit_" + strings.ToLower(rand.Text())
	_, err = tx.Exec(ctx, "CREATE SCHEMA "+scratch)
	if err := cmp.Or(err, useSchemas(ctx, tx, scratch, target)); err != nil {
		return nil, err
	}
	for _, stmt := range f.statements {
		sql := stmt.Text
		if stmt.Node.GetCreateTableAsStmt() != nil && !dataClause.MatchString(sql) {
			sql += "\nWITH NO DATA"
		}
		if _, err := tx.Exec(ctx, sql); err != nil {
			return nil, f.errorIn(stmt, err)
		}
	}
	objects, err := readSchema(ctx, tx, scratch)
	if err != nil {
		return nil, err
	}
	return objects, f.checkAllAbout(objects)
}

// checkAllAbout refuses a statement whose effect would be lost with the scratch schema.
func (f *file) checkAllAbout(objects []*object) error {
	for _, stmt := range f.statements {
		name := subject(stmt.Node).GetRelname()
		if name != "" && !slices.ContainsFunc(objects, func(o *object) bool { return catalog.SameName(o.name, name) || o.index(name) != nil }) {
			return f.errorIn(stmt, fmt.Errorf("%s is not a data lake object or data model object of the kit", name))
		}
	}
	return nil
}

// subject returns the relation that a statement of a kit creates or changes, or nil.
func subject(node *pg.Node) *pg.RangeVar {
	return cmp.Or(node.GetCreateStmt().GetRelation(), node.GetViewStmt().GetView(), node.GetCreateTableAsStmt().GetInto().GetRel(),
		node.GetIndexStmt().GetRelation(), node.GetAlterTableStmt().GetRelation())
}
