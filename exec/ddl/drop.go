package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/sql/pgerr"
)

// lockTables locks the named tables, and returns each once. A name that is not a
// table's is an error unless excuse returns nil for it.
func (c *change) lockTables(names []*pg.RangeVar, excuse func(*pg.RangeVar, *pgerr.Error) error) ([]*catalog.Table, error) {
	var tables []*catalog.Table
	seen := map[uint32]bool{}
	for _, name := range names {
		table, err := c.lockTable(name)
		switch {
		case err != nil:
		case table == nil:
			err = excuse(name, c.whyNoTable(name))
		case !seen[table.OID]:
			seen[table.OID], tables = true, append(tables, table)
		}
		if err := cmp.Or(err, context.Cause(c.Run.Cancel)); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// dropTables has no use for CASCADE, since nothing can depend on a table.
func (c *change) dropTables(stmt *pg.DropStmt) error {
	names := make([]*pg.RangeVar, len(stmt.Objects))
	for i, object := range stmt.Objects {
		parts := stringsOf(object.GetList().Items)
		if len(parts) > 3 {
			return pgerr.New(pgerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
		}
		parts = slices.Concat(make([]string, 3-len(parts)), parts)
		names[i] = &pg.RangeVar{Catalogname: parts[0], Schemaname: parts[1], Relname: parts[2]}
	}
	tables, err := c.lockTables(names, func(name *pg.RangeVar, missing *pgerr.Error) error {
		switch missing.Code {
		case pgerr.UndefinedTable:
			missing.Message = `table "` + name.Relname + `" does not exist`
		case pgerr.WrongObjectType:
			missing.Hint = "Use DROP INDEX to remove an index."
		}
		if !stmt.MissingOk || !isAbsence(missing) {
			return missing
		}
		c.skip(missing, pgerr.SuccessfulCompletion)
		return nil
	})
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.editor.Replace(table, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) truncate(stmt *pg.TruncateStmt) error {
	names := make([]*pg.RangeVar, len(stmt.Relations))
	for i, relation := range stmt.Relations {
		names[i] = relation.GetRangeVar()
	}
	tables, err := c.lockTables(names, func(_ *pg.RangeVar, missing *pgerr.Error) error { return missing })
	for _, table := range tables {
		c.Run.Txn.ReplaceTable(table.OID, store.SchemaOf(table))
	}
	return err
}
