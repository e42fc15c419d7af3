package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

func (c *change) createTable(stmt *pg.CreateStmt) error {
	switch {
	case stmt.Partspec != nil || stmt.Partbound != nil:
		return pgerr.Unsupported("table partitioning")
	case len(stmt.InhRelations) > 0:
		return pgerr.Unsupported("table inheritance")
	case stmt.OfTypename != nil:
		return pgerr.Unsupported("CREATE TABLE OF a type")
	}
	d, err := c.newTable(stmt)
	if d == nil {
		return err
	}
	constraints, err := d.declareColumns(stmt.TableElts)
	if err != nil {
		return err
	}
	if err := d.declareConstraints(constraints); err != nil {
		return err
	}
	return d.finishCreating(stmt.Options)
}

// newTable claims a name and starts a draft with no columns. It returns nil if
// IF NOT EXISTS finds the name taken.
func (c *change) newTable(stmt *pg.CreateStmt) (*draft, error) {
	schema, err := c.creationSchema(stmt.Relation)
	if err != nil {
		return nil, err
	}
	name := c.spelling(stmt.Relation.Relname, stmt.Relation.Location)
	if err := c.claimName(schema, name); err != nil {
		if taken := pgerr.From(err); stmt.IfNotExists && taken.Code == pgerr.DuplicateTable {
			c.skip(taken, taken.Code)
			return nil, nil
		}
		return nil, err
	}
	if stmt.Oncommit != pg.OnCommitAction_ONCOMMIT_NOOP {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	if err := checkTablespace(stmt.Tablespacename); err != nil {
		return nil, err
	}
	kind, err := declaredKind(name, stmt.AccessMethod)
	if err != nil {
		return nil, err
	}
	return &draft{change: c, Table: &catalog.Table{Schema: schema, Name: name, Kind: kind}}, nil
}

func checkTablespace(name string) error {
	if name == "" || name == "pg_default" {
		return nil
	}
	return pgerr.New(pgerr.UndefinedObject, `tablespace "%s" does not exist`, name)
}

// declareColumns adds the columns of CREATE TABLE. It returns the keys and checks
// declared with them and between them, which may refer to later columns.
func (d *draft) declareColumns(elements []*pg.Node) ([]*pg.Constraint, error) {
	var constraints []*pg.Constraint
	for _, element := range elements {
		switch element := element.Node.(type) {
		case *pg.Node_Constraint:
			constraints = append(constraints, element.Constraint)
		case *pg.Node_ColumnDef:
			declared, err := d.readColumn(element.ColumnDef)
			if err != nil {
				return nil, err
			}
			if err := d.appendColumn(declared.Column); err != nil {
				return nil, err
			}
			constraints = append(constraints, declared.constraints...)
		default:
			return nil, pgerr.Unsupported("LIKE in CREATE TABLE")
		}
	}
	return constraints, nil
}

// declareConstraints adds the checks before the key, which decides which of two
// gets a name that both want.
func (d *draft) declareConstraints(constraints []*pg.Constraint) error {
	for _, isCheck := range []bool{true, false} {
		for _, constraint := range constraints {
			if (constraint.Contype == pg.ConstrType_CONSTR_CHECK) != isCheck {
				continue
			}
			if err := d.addConstraint(constraint); err != nil {
				return err
			}
		}
	}
	return nil
}

// finishCreating applies the options of WITH and saves a new table.
func (d *draft) finishCreating(options []*pg.Node) error {
	err := d.setOptions(options)
	if err != nil {
		return err
	}
	if d.OID, err = d.editor.NewOIDs(catalog.OIDsPerTable); err != nil {
		return err
	}
	if err := d.Run.Txn.LockTable(d.Run.Cancel, d.OID, txn.LockAlter); err != nil {
		return err
	}
	if err := d.admitBigObject(); err != nil {
		return err
	}
	d.warnIfPluralized()
	return d.save()
}
