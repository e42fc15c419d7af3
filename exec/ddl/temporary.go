package ddl

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

// The parser's letters for the persistence of a relation.
const (
	temporary = "t"
	unlogged  = "u"
)

// useTempSchema creates the session's temporary schema if it has none yet.
func (c *change) useTempSchema(name *pg.RangeVar) error {
	if name.Relpersistence == unlogged {
		return pgerr.New(pgerr.InvalidTableDefinition, "only temporary relations may be created in temporary schemas").At(name.Location)
	}
	if c.checkDatabasePrivilege(catalog.MayCreateTemp) != nil {
		return permissionDenied(`create temporary tables in database "` + c.Run.Session.Database() + `"`).At(name.Location)
	}
	if c.current().HasSchema(catalog.TempSchema) {
		return nil
	}
	oid, err := c.editor.NewOIDs(1)
	if err != nil {
		return err
	}
	return c.editor.ReplaceSchema(nil, &catalog.Schema{OID: oid, Name: catalog.TempSchema, Access: catalog.Access{Owner: catalog.SuperuserOID}})
}

func (d *draft) setOnCommit(action pg.OnCommitAction) error {
	switch {
	case action == pg.OnCommitAction_ONCOMMIT_NOOP:
	case !d.IsTemporary():
		return pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	case action == pg.OnCommitAction_ONCOMMIT_DELETE_ROWS:
		d.OnCommit = catalog.DeleteRows
	case action == pg.OnCommitAction_ONCOMMIT_DROP:
		d.OnCommit = catalog.DropTable
	}
	return nil
}

// BeforeCommit does what ON COMMIT asks for. A transaction that has written nothing
// has nothing to ask.
func BeforeCommit(ctx Context) error {
	c := newChange(ctx, parse.Statement{})
	current := c.current()
	var dropped []object
	for _, table := range current.TablesIn(catalog.TempSchema) {
		switch table.OnCommit {
		case catalog.DeleteRows:
			if err := checkChildrenAreEmptied(current, table); err != nil {
				return err
			}
			c.empty(table)
		case catalog.DropTable:
			dropped = append(dropped, relationObject(table.OID))
		}
	}
	if len(dropped) == 0 {
		return c.readErr
	}
	c.Notice = func(*pgerr.Error) {}
	return cmp.Or(c.dropObjects(dropped, true, nil), c.readErr)
}

func checkChildrenAreEmptied(current *catalog.Catalog, parent *catalog.Table) error {
	for _, reference := range current.Referencing(parent.OID) {
		if reference.Child.OnCommit != catalog.DeleteRows && !reference.Key.Lookup {
			return pgerr.New(pgerr.FeatureNotSupported, "unsupported ON COMMIT and foreign key combination").
				WithDetail(`Table "%s" references "%s", but they do not have the same ON COMMIT setting.`, reference.Child.Name, parent.Name)
		}
	}
	return nil
}
