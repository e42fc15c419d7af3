package ddl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

const maxNameBytes = 63

// findTable returns the table that a statement names, or nil.
func (c *change) findTable(name *pg.RangeVar) (*catalog.Table, error) {
	if err := c.checkDatabase(name); err != nil {
		return nil, err
	}
	current, err := c.editor.Catalog()
	if err != nil {
		return nil, err
	}
	table, _ := current.Lookup(c.SearchPath, name.Schemaname, name.Relname)
	return table, nil
}

func (c *change) checkDatabase(name *pg.RangeVar) *pgerr.Error {
	if name.Catalogname == "" || name.Catalogname == c.Run.Session.Database() {
		return nil
	}
	return pgerr.New(pgerr.FeatureNotSupported, `cross-database references are not implemented: "%s.%s.%s"`,
		name.Catalogname, name.Schemaname, name.Relname)
}

// lockTable is findTable for a table that is to change. While it waits, the name
// may come to mean another table, or none.
func (c *change) lockTable(name *pg.RangeVar) (*catalog.Table, error) {
	var locked uint32
	for {
		table, err := c.findTable(name)
		if table == nil || table.OID == locked {
			return table, err
		}
		if err := c.Run.Txn.LockTable(c.Run.Cancel, table.OID, txn.LockAlter); err != nil {
			return nil, err
		}
		locked = table.OID
	}
}

// whyNoTable explains why findTable found nothing: the schema is missing, the
// name is an index's, or else the relation is missing.
func (c *change) whyNoTable(name *pg.RangeVar) *pgerr.Error {
	current, err := c.editor.Catalog()
	if err != nil {
		return pgerr.From(err)
	}
	shown := name.Relname
	if name.Schemaname != "" {
		if !current.HasSchema(name.Schemaname) {
			return missingSchema(name.Schemaname)
		}
		shown = name.Schemaname + "." + name.Relname
	}
	if _, isIndex := current.LookupIndex(c.SearchPath, name.Schemaname, name.Relname); isIndex {
		return pgerr.New(pgerr.WrongObjectType, `"%s" is not a table`, name.Relname)
	}
	return pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, shown)
}

func isAbsence(err *pgerr.Error) bool {
	return err.Code == pgerr.UndefinedTable || err.Code == pgerr.InvalidSchemaName
}

func missingSchema(name string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

// skip reports as a notice what IF EXISTS or IF NOT EXISTS excuses.
func (c *change) skip(err *pgerr.Error, code pgerr.Code) {
	c.Notice(pgerr.Notice(code, "%s, skipping", err.Message))
}

// creationSchema returns the schema in which a new relation goes.
func (c *change) creationSchema(name *pg.RangeVar) (string, error) {
	if err := c.checkDatabase(name); err != nil {
		return "", err.At(name.Location)
	}
	schema := name.Schemaname
	if schema == "" {
		first := slices.IndexFunc(c.SearchPath, catalog.IsBuiltinSchema)
		if first < 0 {
			return "", pgerr.New(pgerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Location)
		}
		schema = c.SearchPath[first]
	}
	switch {
	case name.Relpersistence == "t" || schema == "pg_temp":
		return "", pgerr.Unsupported("CREATE TEMPORARY TABLE")
	case !catalog.IsBuiltinSchema(schema):
		return "", missingSchema(schema).At(name.Location)
	case schema == catalog.SystemSchema:
		return "", pgerr.New(pgerr.InsufficientPrivilege, `permission denied to create "%s.%s"`, schema, name.Relname).
			WithDetail("System catalog modifications are currently disallowed.")
	}
	return schema, nil
}

// claimName takes a name for a table or an index.
func (c *change) claimName(schema, name string) error {
	free, err := c.editor.ClaimName(schema, name)
	if err != nil || free {
		return err
	}
	return relationExists(name)
}

func relationExists(name string) error {
	return explainCase(pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name), name)
}

// explainCase says why a name collides although its spelling may be new.
func explainCase(err *pgerr.Error, name string) *pgerr.Error {
	suffix := catalog.Suffix(name)
	if suffix == "" {
		return err
	}
	return err.WithDetail("Names that end in %s match in any letter case.", suffix).
		WithHint("Choose a name that differs in more than its case.")
}

// spelling returns the name at or after a location as the user wrote it, if it is
// one that keeps its spelling: the parser has folded it unless it was quoted.
func (c *change) spelling(name string, location int32) string {
	if catalog.Suffix(name) == "" || location < 0 {
		return name
	}
	for start := int(location) - c.stmt.Start; start+len(name) <= len(c.stmt.Text); start++ {
		if written := c.stmt.Text[start : start+len(name)]; strings.EqualFold(written, name) {
			return written
		}
	}
	return name
}

// lastSpelling is spelling for the name that ends the statement, of which the
// parser gives no location.
func (c *change) lastSpelling(name string) string {
	tokens, err := pg.Scan(c.stmt.Text)
	if err != nil {
		return name
	}
	for _, token := range slices.Backward(tokens.Tokens) {
		if token.Token == pg.Token_IDENT {
			return c.spelling(name, int32(c.stmt.Start)+token.Start)
		}
	}
	return name
}

// derivedName makes a name such as t_a_check1 for the attempt numbered from 0.
// Where it would be too long, the longer of table and column gives way.
func derivedName(table, column, label string, attempt int) string {
	table, column = catalog.FoldName(table), catalog.FoldName(column)
	ending := "_" + label
	if attempt > 0 {
		ending += strconv.Itoa(attempt)
	}
	if column == "" {
		return clip(table, maxNameBytes-len(ending)) + ending
	}
	room := maxNameBytes - len(ending) - 1
	columnBytes := min(len(column), max(room/2, room-len(table)))
	return clip(table, room-columnBytes) + "_" + clip(column, columnBytes) + ending
}

// clip shortens a name to at most size bytes, between characters.
func clip(name string, size int) string {
	if len(name) <= size {
		return name
	}
	for !utf8.RuneStart(name[size]) {
		size--
	}
	return name[:size]
}

func stringsOf(nodes []*pg.Node) []string {
	values := make([]string, len(nodes))
	for i, node := range nodes {
		values[i] = node.GetString_().GetSval()
	}
	return values
}
