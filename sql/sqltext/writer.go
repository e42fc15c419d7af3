// Package sqltext writes the definitions of objects as SQL, to the letter as
// PostgreSQL's pg_get_*def functions do, because clients parse and compare that text.
//
// The catalog stores text as the user spelled it. This package walks its tree beside
// the binder's Meaning, and spells out what PostgreSQL's analysis would have: the
// conversions, the type of each literal, and the present name of each object.
package sqltext

import (
	"strconv"
	"strings"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Writer implements builtin.Definitions.
type Writer struct {
	env bind.Env
	// defaults remembers the text of defaults, of which a schema has few that differ.
	defaults map[defaultKey]string
	checks   map[checkKey]writtenCheck
}

type defaultKey struct {
	text    string
	typeOID uint32
	mod     int32
	pretty  bool
}

// New returns a writer of the objects in env's catalog. env.Types must have Names.
func New(env bind.Env) *Writer {
	return &Writer{env: env, defaults: map[defaultKey]string{}, checks: map[checkKey]writtenCheck{}}
}

// Catalog implements builtin.Definitions.
func (w *Writer) Catalog() *catalog.Catalog { return w.env.Catalog }

// Type implements builtin.Definitions.
func (w *Writer) Type(name string) (types.Type, error) { return bind.TypeSpelled(w.env, name) }

// Writable implements builtin.Definitions.
func (w *Writer) Writable(table *catalog.Table) (columns []uint16, deletable bool) {
	return bind.Writable(w.env, table)
}

// printer holds the state of writing one stored text. Like the binder, it raises a
// *pgerr.Error by panic, which print catches.
type printer struct {
	*bind.Meaning
	env *types.Env
	builtin.ViewLayout
	indent int
	// written counts towards maxWrittenBytes.
	written int
	// query is the innermost query, and sources has the items of FROM seen so far.
	query   *query
	sources map[*bind.Source]*source
}

func (w *Writer) print(m *bind.Meaning, layout builtin.ViewLayout, write func(*printer) string) (text string, err error) {
	defer pgerr.Catch(&err)
	p := &printer{Meaning: m, env: w.env.Types, ViewLayout: layout, query: &query{}, sources: map[*bind.Source]*source{}}
	return finishLines(write(p)), nil
}

// View implements builtin.Definitions.
func (w *Writer) View(view *catalog.Table, layout builtin.ViewLayout) (string, error) {
	tree, meaning, err := bind.DescribeView(w.env, view.View)
	if err != nil {
		return "", err
	}
	var names []string
	for _, column := range view.Columns {
		if !column.Hidden {
			names = append(names, column.Name)
		}
	}
	return w.print(meaning, layout, func(p *printer) string { return p.subquery(tree, heading{names: names, shown: true}) + ";" })
}

// Expr implements builtin.Definitions.
func (w *Writer) Expr(tree catalog.Tree, table *catalog.Table, pretty bool) (string, error) {
	t, known := w.env.Catalog.TypeByOID(tree.TypeOID)
	if t.Mod = tree.Mod; !known && tree.TypeOID != 0 {
		return "", pgerr.New(pgerr.UndefinedObject, "type with OID %d does not exist", tree.TypeOID)
	}
	written := make([]string, len(tree.Texts))
	for i, text := range tree.Texts {
		var err error
		switch tree.Kind {
		case catalog.DefaultTree:
			written[i], err = w.valueFor(t, text, table, pretty)
		case catalog.DomainCheckTree:
			written[i], err = w.expr(text, valueTable(t), pretty, condition)
		case catalog.ConditionTree:
			written[i], err = w.expr(text, table, pretty, condition)
		case catalog.FieldsTree:
			written[i], err = w.expr(text, table, pretty, func(p *printer, t term) string { return p.settled(t).bare() })
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(written, ", "), nil
}

func condition(p *printer, t term) string { return p.convert(t, types.Bool).bare() }

// valueTable is what the CHECK of a domain refers to. It alone has no name.
func valueTable(t types.Type) *catalog.Table {
	return &catalog.Table{Columns: []catalog.Column{{ID: 1, Name: "value", Type: t}}}
}

// expr writes a stored expression, to which finish applies its context.
func (w *Writer) expr(text string, table *catalog.Table, pretty bool, finish func(*printer, term) string) (string, error) {
	node, meaning, err := bind.DescribeExpr(w.env, text, table)
	if err != nil {
		return "", err
	}
	return w.print(meaning, builtin.ViewLayout{Pretty: pretty}, func(p *printer) string {
		if table != nil {
			p.soleTable(meaning.Sources[nil])
		}
		return finish(p, p.expr(node))
	})
}

// valueFor writes a default or a generation expression for a column of type t.
func (w *Writer) valueFor(t types.Type, text string, table *catalog.Table, pretty bool) (string, error) {
	if sequence, ok := sequenceOf(text); ok {
		if name, found := w.env.Types.Names.Name(types.RelationObject, sequence); found {
			return "nextval(" + quoted(name) + "::regclass)", nil
		}
	}
	key := defaultKey{text, t.OID, t.Mod, pretty}
	if known, ok := w.defaults[key]; ok {
		return known, nil
	}
	var readsTable bool
	written, err := w.expr(text, table, pretty, func(p *printer, value term) string {
		readsTable = len(p.Mentions) > 0
		return p.cast(value, t, false).bare()
	})
	if err == nil && !readsTable {
		w.defaults[key] = written
	}
	return written, err
}

// sequenceOf recognizes the default of a serial column, which most tables have, and
// spares it the parser.
func sequenceOf(text string) (oid uint32, ok bool) {
	text, opens := strings.CutPrefix(text, "nextval('")
	text, closes := strings.CutSuffix(text, "'::regclass)")
	number, err := strconv.ParseUint(text, 10, 32)
	return uint32(number), opens && closes && err == nil
}
