package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

// renamesInTable reports whether stmt is an ALTER TABLE.
func renamesInTable(stmt *pg.RenameStmt) bool {
	return stmt.RenameType == pg.ObjectType_OBJECT_TABLE || stmt.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT ||
		stmt.RenameType == pg.ObjectType_OBJECT_COLUMN && stmt.RelationType == pg.ObjectType_OBJECT_TABLE
}

func (c *change) rename(stmt *pg.RenameStmt) error {
	d, err := c.editNamed(stmt.Relation, stmt.MissingOk)
	if d == nil {
		return err
	}
	switch stmt.RenameType {
	case pg.ObjectType_OBJECT_TABLE:
		err = d.renameTable(c.lastSpelling(stmt.Newname))
	case pg.ObjectType_OBJECT_COLUMN:
		err = d.renameColumn(stmt.Subname, c.lastSpelling(stmt.Newname))
	default:
		err = d.renameConstraint(stmt.Subname, stmt.Newname)
	}
	if err != nil {
		return err
	}
	return d.save()
}

// respells reports whether a rename changes only the case in which a name is shown.
func respells(from, to string) bool { return from != to && catalog.SameName(from, to) }

func (d *draft) renameTable(name string) error {
	if err := checkRenameKeepsKind(d.Table, name); err != nil {
		return err
	}
	if !respells(d.Name, name) {
		if err := d.claimName(d.Schema, name); err != nil {
			return err
		}
	}
	d.Name = name
	d.warnIfPluralized()
	return nil
}

func (d *draft) renameColumn(from, to string) error {
	position, err := d.findColumn(from, "rename")
	if err != nil {
		return err
	}
	if !respells(d.Columns[position].Name, to) {
		if err := d.checkColumnNameIsFree(to); err != nil {
			return err
		}
	}
	d.Columns[position].Name = to
	checks, err := d.checksOn(from)
	if err != nil {
		return err
	}
	for check, expr := range checks {
		visitColumnNames(expr, func(name *pg.String) {
			if catalog.SameName(name.Sval, from) {
				name.Sval = to
			}
		})
		if d.check(check).Expr, err = parse.Deparse(expr); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) renameConstraint(from, to string) error {
	name, found := d.findConstraint(from)
	if !found {
		return pgerr.New(pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, from, d.Name)
	}
	if name == d.KeyConstraint {
		return d.nameKeyConstraint(to)
	}
	if err := d.checkConstraintNameIsFree(to); err != nil {
		return err
	}
	renamed := *d.check(name)
	renamed.Name = to
	d.removeCheck(name)
	d.insertCheck(renamed)
	return nil
}
