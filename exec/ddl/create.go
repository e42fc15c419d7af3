package ddl

import (
	"cmp"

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
	if err != nil {
		return c.unlessExists(stmt.IfNotExists, err)
	}
	declared, err := d.declareColumns(stmt.TableElts)
	if err != nil {
		return err
	}
	if err := d.declareConstraints(declared, stmt.Options); err != nil {
		return err
	}
	return d.finishCreating()
}

// newRelation claims a name and starts a draft with no columns.
func (c *change) newRelation(name *pg.RangeVar, kind catalog.Kind) (*draft, error) {
	schema, err := c.creationSchema(name)
	if err != nil {
		return nil, err
	}
	return c.startRelation(&catalog.Table{Schema: schema, Name: c.spelling(name.Relname, name.Location), Kind: kind}, c.actor().OID)
}

// startRelation is newRelation for a schema that is known to take it.
func (c *change) startRelation(table *catalog.Table, owner uint32) (_ *draft, err error) {
	if err := c.claimTableName(table.Schema, table.Name); err != nil {
		return nil, err
	}
	if table.Access, err = c.newAccess(table.Class(), owner, table.Schema); err != nil {
		return nil, err
	}
	if table.OID, err = c.editor.NewOIDs(catalog.OIDsPerTable); err != nil {
		return nil, err
	}
	return &draft{change: c, Table: table}, c.lock(table.OID, txn.LockAlter)
}

func (c *change) newTable(stmt *pg.CreateStmt) (*draft, error) {
	d, err := c.newRelation(stmt.Relation, catalog.OrdinaryTable)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.setOnCommit(stmt.Oncommit), checkTablespace(stmt.Tablespacename)); err != nil {
		return nil, err
	}
	method := stmt.AccessMethod
	if usual, _ := c.Run.Session.Setting("default_table_access_method"); method == "" && kindByName(d.Name) == "" {
		method = usual
	}
	if d.hasArchiveName() && stmt.AccessMethod == "" {
		method = string(catalog.BigObject)
	}
	d.Kind, err = declaredKind(d.Name, method)
	return d, err
}

func checkTablespace(name string) error {
	if name == "" || name == "pg_default" {
		return nil
	}
	return pgerr.New(pgerr.UndefinedObject, `tablespace "%s" does not exist`, name)
}

// declaration is what CREATE TABLE declares with its columns and between them,
// which may refer to later columns.
type declaration struct {
	constraints []*pg.Constraint
	likes       []likeness
}

func (d *draft) declareColumns(elements []*pg.Node) (declared declaration, err error) {
	for _, element := range elements {
		switch element := element.Node.(type) {
		case *pg.Node_Constraint:
			declared.constraints = append(declared.constraints, element.Constraint)
		case *pg.Node_ColumnDef:
			column, err := d.declareColumn(element.ColumnDef)
			if err != nil {
				return declared, err
			}
			declared.constraints = append(declared.constraints, column.constraints...)
		case *pg.Node_TableLikeClause:
			like, err := d.copyColumns(element.TableLikeClause)
			if err != nil {
				return declared, err
			}
			declared.likes = append(declared.likes, like)
		}
	}
	return declared, nil
}

// declareConstraints goes kind by kind, which decides which of two constraints gets
// a name that both want. The options come before the foreign keys, which may refer
// to the key that they set.
func (d *draft) declareConstraints(declared declaration, options []*pg.Node) error {
	constraints := withoutRepeatedKeys(declared.constraints)
	addAll := func(kinds ...pg.ConstrType) error {
		for _, kind := range kinds {
			for _, constraint := range constraints {
				if constraint.Contype != kind {
					continue
				}
				if err := d.addConstraint(constraint); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := addAll(pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_PRIMARY,
		pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_EXCLUSION)
	if err != nil {
		return err
	}
	for _, like := range declared.likes {
		if err := d.copyConstraints(like); err != nil {
			return err
		}
	}
	if err := d.setOptions(options); err != nil {
		return err
	}
	return addAll(pg.ConstrType_CONSTR_FOREIGN)
}

// finishCreating saves a new table.
func (d *draft) finishCreating() error {
	if err := d.orderClustering(); err != nil {
		return err
	}
	if err := d.admitBigObject(); err != nil {
		return err
	}
	d.warnIfPluralized()
	return d.save()
}
