package ddl

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func (d *draft) alterType(cmd *pg.AlterTableCmd) error {
	position, err := d.findColumn(cmd.Name, "alter")
	if err != nil {
		return err
	}
	column, def := &d.Columns[position], cmd.Def.GetColumnDef()
	from, using := column.Type, def.RawDefault
	if from != d.oldColumn(column.ID).Type {
		return pgerr.New(pgerr.FeatureNotSupported, `cannot alter type of column "%s" twice`, column.Name)
	}
	if column.Type, err = readColumnType(column.Name, def); err != nil {
		return withoutPosition(err)
	}
	if d.restatesColumn(using, *column) {
		using = nil
	}
	if d.wasDeployed() && d.InKey(position) && (column.Type != from || using != nil) {
		return keyIsFixed(d.old, `change the type of key field "`+column.Name+`"`)
	}
	if err := d.convertValues(column, from, using); err != nil {
		return err
	}
	return d.convertDefault(column, from)
}

// restatesColumn reports whether USING is the cast that ORMs write by habit, where
// it changes no value and so need not cost a rewrite.
func (d *draft) restatesColumn(using *pg.Node, column catalog.Column) bool {
	names := stringsOf(using.GetTypeCast().GetArg().GetColumnRef().GetFields())
	if len(names) != 1 || !catalog.SameName(names[0], column.Name) {
		return false
	}
	to, err := bind.TypeName(d.bindEnv(), using.GetTypeCast().TypeName)
	return err == nil && to == column.Type && keepsValues(d.oldColumn(column.ID).Type, to)
}

// convertValues arranges for the stored values to take the column's new type.
func (d *draft) convertValues(column *catalog.Column, from types.Type, using *pg.Node) error {
	if using == nil && keepsValues(from, column.Type) {
		if column.Missing != nil {
			column.Missing = constant(column.Type, column.Missing)
		}
		return nil
	}
	d.valuesChange = true
	if using != nil {
		d.newValues[column.ID] = using
	}
	// Binding the column alone reports a bad cast now, and even if there are no rows to rewrite.
	alone := &catalog.Table{Name: d.Name, Columns: []catalog.Column{*column}, Key: []catalog.KeyField{{}}}
	_, err := bind.Rewrite(d.bindEnv(), d.old, alone, d.newValues)
	return err
}

// keepsValues reports whether every value of one type is, as stored, the same
// value of another.
func keepsValues(from, to types.Type) bool {
	switch {
	case from == to:
		return true
	case from.Category == types.CategoryString && to.Category == types.CategoryString:
		return to.Mod == types.NoMod || from.Mod != types.NoMod && from.Mod <= to.Mod
	case from.Category == types.CategoryNumeric && from.Rep == types.RepInt && to.Category == from.Category && to.Rep == from.Rep:
		return from.Size <= to.Size
	case from.Is(types.Numeric) && to.Is(types.Numeric) && from.Mod != types.NoMod && to.Mod != types.NoMod:
		// The low half of a modifier holds the scale, and the high half the precision.
		return uint16(from.Mod) == uint16(to.Mod) && from.Mod <= to.Mod
	default:
		return from.Is(to) && to.Mod == types.NoMod
	}
}

// convertDefault checks that the default still suits the column. An untyped
// literal keeps the type that it was given when the default was set.
func (d *draft) convertDefault(column *catalog.Column, from types.Type) error {
	if column.Default == "" || from.Is(column.Type) {
		return nil
	}
	expr, err := parse.Expr(column.Default)
	if err == nil && expr.GetAConst().GetSval() != nil {
		column.Default += "::" + from.WithMod(types.NoMod).String()
		expr, err = parse.Expr(column.Default)
	}
	if err != nil {
		return err
	}
	if _, err = bind.Default(d.bindEnv(), *column, expr); err != nil && pgerr.From(err).Code == pgerr.DatatypeMismatch {
		return pgerr.New(pgerr.DatatypeMismatch, `default for column "%s" cannot be cast automatically to type %s`,
			column.Name, column.Type.WithMod(types.NoMod))
	}
	return withoutPosition(err)
}

// rebindChecks makes sure that the checks on a column suit its new type, once
// every type has changed, and has the rows tried against them again.
func (d *draft) rebindChecks(cmd *pg.AlterTableCmd) error {
	checks, err := d.checksOn(cmd.Name)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		if _, err := bind.Check(d.bindEnv(), d.Table, checks[name]); err != nil {
			return withoutPosition(err)
		}
		if !d.check(name).NotValid {
			d.unproven = append(d.unproven, name)
		}
	}
	return nil
}
