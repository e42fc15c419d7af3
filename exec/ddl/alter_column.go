package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func (d *draft) addColumn(steps *agenda, cmd *pg.AlterTableCmd) error {
	def := cmd.Def.GetColumnDef()
	if _, exists := d.ColumnNamed(def.Colname); exists && cmd.MissingOk {
		d.skip(d.columnExists(def.Colname), pgerr.DuplicateColumn)
		return nil
	}
	declared, err := d.readColumn(def)
	if err != nil {
		return err
	}
	if err := d.appendColumn(declared.Column); err != nil {
		return err
	}
	for _, constraint := range declared.constraints {
		d.scheduleConstraint(steps, constraint)
	}
	return d.fillColumn(&d.Columns[len(d.Columns)-1], declared.defaultExpr)
}

// fillColumn gives the stored rows their values of a new column: one constant for
// all of them if the default allows it, which rewrites nothing.
func (d *draft) fillColumn(column *catalog.Column, defaultExpr *pg.Node) error {
	if defaultExpr == nil {
		// A default that is set later in the statement is not for these rows.
		defaultExpr = &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: -1}}}
	}
	d.newValues[column.ID] = defaultExpr
	value, err := bind.Default(d.bindEnv(), *column, defaultExpr)
	if err != nil {
		return err
	}
	if plan.QueryVolatility(value.Root) == builtin.Volatile {
		d.valuesChange = true
		return nil
	}
	return d.query(value, func(result *types.Batch) {
		if !result.Columns[0].IsNull(0) {
			column.Missing = constant(column.Type, result.Columns[0])
		}
	})
}

// constant returns the first row of values as a constant of a type with the same
// representation.
func constant(t types.Type, values *types.Vector) *types.Vector {
	v := types.NewVector(t)
	v.AppendRow(values, 0)
	v.Shape = types.Constant
	return v
}

func (d *draft) dropColumn(cmd *pg.AlterTableCmd) error {
	position, err := d.findColumn(cmd.Name, "drop")
	if err != nil {
		if missing := pgerr.From(err); cmd.MissingOk && missing.Code == pgerr.UndefinedColumn {
			d.skip(missing, pgerr.SuccessfulCompletion)
			return nil
		}
		return err
	}
	if err := d.checkFieldMayGo(position); err != nil {
		return err
	}
	checks, err := d.checksOn(cmd.Name)
	if err != nil {
		return err
	}
	for name := range checks {
		d.removeCheck(name)
	}
	if d.InKey(position) {
		d.dropKeyField(position)
	}
	d.Columns = slices.Delete(d.Columns, position, position+1)
	for i, field := range d.Key {
		if field.Column > position {
			d.Key[i].Column--
		}
	}
	return nil
}

// dropKeyField drops the constraint with its column. The key of a big object does
// not depend on the constraint, and only loses the field.
func (d *draft) dropKeyField(position int) {
	d.KeyConstraint = ""
	d.Key = slices.DeleteFunc(d.Key, func(field catalog.KeyField) bool {
		return field.Column == position || !d.Kind.Rules().HasLifeCycle
	})
}

func (d *draft) alterDefault(cmd *pg.AlterTableCmd) error {
	position, err := d.findColumn(cmd.Name, "alter")
	if err != nil {
		return err
	}
	return d.setDefault(&d.Columns[position], cmd.Def)
}

func (d *draft) setNotNull(cmd *pg.AlterTableCmd) error {
	position, err := d.findColumn(cmd.Name, "alter")
	if err == nil {
		d.Columns[position].NotNull = true
	}
	return err
}

func (d *draft) dropNotNull(cmd *pg.AlterTableCmd) error {
	position, err := d.findColumn(cmd.Name, "alter")
	if err != nil {
		return err
	}
	if !d.InKey(position) {
		d.Columns[position].NotNull = false
		return nil
	}
	name := d.Columns[position].Name
	if d.wasDeployed() {
		return keyIsFixed(d.old, `allow NULL in key field "`+name+`"`)
	}
	return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" is in a primary key`, name)
}
