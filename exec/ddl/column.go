package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// maxColumns counts dropped columns too, as PostgreSQL's limit does.
const maxColumns = 1600

var (
	systemColumns = []string{"tableoid", "cmax", "xmax", "cmin", "xmin", "ctid"}
	serialTypes   = []string{"smallserial", "serial", "bigserial", "serial2", "serial4", "serial8"}
	// salesforceTypes are the field types that are more than a varchar.
	salesforceTypes = []string{"email", "phone", "url", "long_text", "lookup"}
	// codePointCollations are those that sort as all text here does.
	codePointCollations = []string{"default", "C", "POSIX", "ucs_basic"}
)

// declaredColumn is a column's definition.
type declaredColumn struct {
	catalog.Column
	// constraints are those that belong to the table, as it would declare them.
	constraints            []*pg.Constraint
	defaultExpr            *pg.Node
	nullabilityIsSpecified bool
}

func (d *draft) readColumn(def *pg.ColumnDef) (*declaredColumn, error) {
	if def.StorageName != "" || def.Compression != "" || len(def.Fdwoptions) > 0 {
		return nil, pgerr.Unsupported("STORAGE, COMPRESSION or OPTIONS on a column")
	}
	column := &declaredColumn{Column: catalog.Column{Name: d.spelling(def.Colname, def.Location)}}
	var err error
	if column.Type, err = readColumnType(column.Name, def); err != nil {
		return nil, err
	}
	previous := pg.ConstrType_CONSTR_TYPE_UNDEFINED
	for _, node := range def.Constraints {
		constraint := node.GetConstraint()
		if clause, isAttribute := attributeClauses[constraint.Contype]; isAttribute {
			err = checkAttribute(constraint, clause, previous)
		} else {
			err, previous = d.readColumnConstraint(column, constraint), constraint.Contype
		}
		if err != nil {
			return nil, err
		}
	}
	return column, d.setDefault(&column.Column, column.defaultExpr)
}

func readColumnType(name string, def *pg.ColumnDef) (types.Type, error) {
	if names := stringsOf(def.TypeName.Names); len(names) == 1 &&
		(slices.Contains(serialTypes, names[0]) || slices.Contains(salesforceTypes, names[0])) {
		return types.Type{}, pgerr.Unsupported("type %s", names[0]).At(def.TypeName.Location)
	}
	if def.TypeName.Setof {
		return types.Type{}, pgerr.New(pgerr.InvalidTableDefinition, `column "%s" cannot be declared SETOF`, name)
	}
	typ, err := bind.TypeName(bind.Env{}, def.TypeName)
	if err != nil {
		return typ, err
	}
	if collate := def.CollClause; collate != nil {
		names := stringsOf(collate.Collname)
		if typ.Category != types.CategoryString {
			return typ, pgerr.New(pgerr.DatatypeMismatch, "collations are not supported by type %s",
				typ.WithMod(types.NoMod)).At(collate.Location)
		}
		if collation := names[len(names)-1]; !slices.Contains(codePointCollations, collation) {
			return typ, pgerr.Unsupported(`collation "%s"`, collation).
				WithHint("Text sorts in code point order.").At(collate.Location)
		}
	}
	return typ, checkColumnType(catalog.Column{Name: name, Type: typ})
}

func checkColumnType(column catalog.Column) error {
	switch column.Type.Category {
	case types.CategoryPseudo, types.CategoryUnknown:
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, column.Name, column.Type)
	case types.CategoryArray:
		return pgerr.Unsupported("a column of array type %s", column.Type)
	default:
		return nil
	}
}

var attributeClauses = map[pg.ConstrType]string{
	pg.ConstrType_CONSTR_ATTR_DEFERRABLE:     "DEFERRABLE",
	pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE: "NOT DEFERRABLE",
	pg.ConstrType_CONSTR_ATTR_DEFERRED:       "INITIALLY DEFERRED",
	pg.ConstrType_CONSTR_ATTR_IMMEDIATE:      "INITIALLY IMMEDIATE",
}

// checkAttribute checks a clause that qualifies the constraint before it.
func checkAttribute(attribute *pg.Constraint, clause string, qualified pg.ConstrType) error {
	if qualified != pg.ConstrType_CONSTR_PRIMARY {
		return pgerr.New(pgerr.SyntaxError, "misplaced %s clause", clause).At(attribute.Location)
	}
	if attribute.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRABLE || attribute.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED {
		return deferrableKey(attribute)
	}
	return nil
}

func (d *draft) readColumnConstraint(column *declaredColumn, constraint *pg.Constraint) error {
	conflict := func(what string) error {
		return pgerr.New(pgerr.SyntaxError, `%s for column "%s" of table "%s"`, what, column.Name, d.Name).At(constraint.Location)
	}
	switch constraint.Contype {
	case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
		notNull := constraint.Contype == pg.ConstrType_CONSTR_NOTNULL
		if column.nullabilityIsSpecified && column.NotNull != notNull {
			return conflict("conflicting NULL/NOT NULL declarations")
		}
		column.NotNull, column.nullabilityIsSpecified = notNull, true
	case pg.ConstrType_CONSTR_DEFAULT:
		if column.defaultExpr != nil {
			return conflict("multiple default values specified")
		}
		column.defaultExpr = constraint.RawExpr
	case pg.ConstrType_CONSTR_CHECK:
		column.constraints = append(column.constraints, constraint)
	case pg.ConstrType_CONSTR_PRIMARY:
		column.constraints = append(column.constraints, &pg.Constraint{
			Contype: constraint.Contype, Conname: constraint.Conname, Location: constraint.Location,
			Options: constraint.Options, Indexspace: constraint.Indexspace,
			Keys: []*pg.Node{pg.MakeStrNode(column.Name)},
		})
	default:
		return unsupportedConstraint(constraint)
	}
	return nil
}

// appendColumn gives a column its id and its place.
func (d *draft) appendColumn(column catalog.Column) error {
	if d.LastColumnID == maxColumns {
		return pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	if err := d.checkColumnNameIsFree(column.Name); err != nil {
		return err
	}
	d.LastColumnID++
	column.ID = d.LastColumnID
	d.Columns = append(d.Columns, column)
	return nil
}

func (d *draft) checkColumnNameIsFree(name string) error {
	if slices.Contains(systemColumns, name) {
		return pgerr.New(pgerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, name)
	}
	if _, taken := d.ColumnNamed(name); !taken {
		return nil
	}
	if d.old == nil {
		return explainCase(pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, name), name)
	}
	return explainCase(d.columnExists(name), name)
}

func (d *draft) columnExists(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, name, d.Name)
}

func missingColumn(table *catalog.Table, name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table.Name)
}

// findColumn returns the position of a column that is to be altered, dropped or
// renamed, as verb says.
func (d *draft) findColumn(name, verb string) (int, error) {
	if position, ok := d.ColumnNamed(name); ok {
		return position, nil
	}
	switch {
	case slices.Contains(systemColumns, name):
		return 0, pgerr.New(pgerr.FeatureNotSupported, `cannot %s system column "%s"`, verb, name)
	case verb == "rename":
		return 0, pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
	default:
		return 0, missingColumn(d.Table, name)
	}
}

// setDefault checks and sets a column's default. A nil expr removes it.
func (d *draft) setDefault(column *catalog.Column, expr *pg.Node) error {
	column.Default = ""
	if expr == nil || expr.GetAConst().GetIsnull() {
		return nil
	}
	bindDefault := func(env bind.Env, expr *pg.Node) (*plan.Statement, error) { return bind.Default(env, *column, expr) }
	if _, err := bindDefault(d.bindEnv(), expr); err != nil {
		return err
	}
	text, err := d.storedText(expr, bindDefault)
	column.Default = text
	return err
}
