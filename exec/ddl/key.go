package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

const maxKeyFields = 32

func (d *draft) addPrimaryKey(constraint *pg.Constraint) error {
	if err := d.checkKeyClauses(constraint); err != nil {
		return err
	}
	if constraint.Indexname != "" {
		return d.promoteIndex(constraint)
	}
	location := constraint.Location
	if d.old != nil {
		location = -1
	}
	key, err := d.resolveKey(stringsOf(constraint.Keys), d.stmt.DescendingKeyFields(constraint), constraint.Location)
	if err != nil {
		return err
	}
	if hasPrimaryKey(d.Table) {
		return d.secondKey().At(location)
	}
	if constraint.Deferrable {
		return d.addDeferrableKey(key, constraint)
	}
	if !describesKey(key, d.Key) {
		if err := d.setKey(key); err != nil {
			return err
		}
	}
	return d.nameKeyConstraint(constraint.Conname)
}

func (d *draft) addDeferrableKey(key []catalog.KeyField, constraint *pg.Constraint) error {
	index := catalog.Index{Name: constraint.Conname, Unique: true, Constraint: true, Primary: true, Deferral: deferralOf(constraint)}
	for _, field := range key {
		d.Columns[field.Column].NotNull = true
		index.Fields = append(index.Fields, catalog.IndexField{Column: field.Column, Desc: field.Desc, NullsFirst: field.Desc})
	}
	return d.addIndex(index)
}

// deferrableKey returns the index of a DEFERRABLE primary key, if the table has one.
func deferrableKey(table *catalog.Table) (catalog.Index, bool) {
	if i := slices.IndexFunc(table.Indexes, func(index catalog.Index) bool { return index.Primary }); i >= 0 {
		return table.Indexes[i], true
	}
	return catalog.Index{}, false
}

func hasPrimaryKey(table *catalog.Table) bool {
	_, deferrable := deferrableKey(table)
	return deferrable || table.KeyConstraint != ""
}

func (d *draft) secondKey() *pgerr.Error {
	return pgerr.New(pgerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, d.Name)
}

func (d *draft) checkKeyClauses(constraint *pg.Constraint) error {
	switch {
	case constraint.Deferrable && (d.Kind.Rules().KeepsKey || constraint.Indexname != ""):
		return pgerr.Unsupported("a DEFERRABLE primary key on a big object or USING INDEX").At(constraint.Location)
	case len(constraint.Including) > 0:
		return pgerr.Unsupported("INCLUDE in a primary key").At(constraint.Location)
	}
	return checkIndexStorage(constraint.Options, constraint.Indexspace)
}

// describesKey reports whether a constraint's fields are those of a key. One that
// gives no direction, as in a dump, fits any.
func describesKey(constraint, key []catalog.KeyField) bool {
	return slices.Equal(constraint, key) || slices.Equal(constraint, ascending(key))
}

func ascending(key []catalog.KeyField) []catalog.KeyField {
	fields := make([]catalog.KeyField, len(key))
	for i, field := range key {
		fields[i].Column = field.Column
	}
	return fields
}

// resolveKey finds the fields of a key. descending may be shorter than names.
func (d *draft) resolveKey(names []string, descending []bool, location int32) ([]catalog.KeyField, error) {
	var key []catalog.KeyField
	for i, name := range names {
		position, found := d.ColumnNamed(name)
		switch {
		case !found && d.old == nil:
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" named in key does not exist`, name).At(location)
		case !found:
			return nil, missingColumn(d.Table, name)
		case slices.ContainsFunc(key, func(field catalog.KeyField) bool { return field.Column == position }):
			return nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" appears twice in primary key constraint`, name).At(location)
		case i == maxKeyFields:
			return nil, tooManyIndexColumns()
		case !d.Columns[position].Type.Orderable():
			return nil, noOperatorClass(d.Columns[position].Type, btree)
		}
		key = append(key, catalog.KeyField{Column: position, Desc: i < len(descending) && descending[i]})
	}
	return key, nil
}

// setKey changes the key, if the table's life cycle allows it.
func (d *draft) setKey(key []catalog.KeyField) error {
	if d.wasDeployed() && !slices.Equal(key, d.Key) {
		return keyIsFixed(d.old, "change the key")
	}
	d.Key = key
	for _, field := range key {
		d.Columns[field.Column].NotNull = true
	}
	return nil
}

// nameKeyConstraint names the key's constraint, and so its index. It makes a name
// up if it is given none.
func (d *draft) nameKeyConstraint(name string) (err error) {
	d.KeyConstraint, err = d.nameIndex(name, "", "pkey", true)
	return err
}

// setKeyOption applies the option "key".
func (d *draft) setKeyOption(text string) error {
	if d.Kind == catalog.MaterializedView {
		return pgerr.Unsupported("a materialized view with a key")
	}
	names, descending, ok := parseKeyText(text)
	if !ok {
		return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "key": "%s"`, text).
			WithDetail("A key is a list of columns, each of which may be followed by ASC or DESC.").
			WithHint("Write it as in key = 'a, b DESC, c'.")
	}
	key, err := d.resolveKey(names, descending, -1)
	if err != nil {
		return err
	}
	// The constraint of a big object only names its key, and so follows it.
	constraintFollows := d.old != nil && (d.Kind.Rules().KeepsKey || slices.Equal(ascending(key), ascending(d.Key)))
	if d.KeyConstraint != "" && !constraintFollows && !describesKey(d.Key, key) {
		return pgerr.New(pgerr.InvalidTableDefinition, `parameter "key" of "%s" disagrees with its primary key`, d.Name).
			WithDetail("The primary key is (%s).", d.KeyText()).
			WithHint("List the same columns in the same order in both, or leave one of them out.")
	}
	return d.setKey(key)
}

// resetKeyOption leaves the key that the constraint alone would give.
func (d *draft) resetKeyOption() error {
	if d.KeyConstraint == "" {
		return d.setKey(nil)
	}
	return d.setKey(ascending(d.Key))
}

// parseKeyText reads a key as the ORDER BY list that it looks like.
func parseKeyText(text string) (names []string, descending []bool, ok bool) {
	const prefix = "SELECT ORDER BY "
	statements, err := parse.Parse(prefix + text)
	if err != nil || len(statements) != 1 || statements[0].Text != prefix+text || statements[0].AllowFiltering {
		return nil, nil, false
	}
	query := statements[0].Node.GetSelectStmt()
	if query.LimitCount != nil || query.LimitOffset != nil || query.LockingClause != nil {
		return nil, nil, false
	}
	for _, node := range query.SortClause {
		field := node.GetSortBy()
		name := stringsOf(field.Node.GetColumnRef().GetFields())
		if len(name) != 1 || field.SortbyDir == pg.SortByDir_SORTBY_USING || field.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			return nil, nil, false
		}
		names, descending = append(names, name[0]), append(descending, field.SortbyDir == pg.SortByDir_SORTBY_DESC)
	}
	return names, descending, true
}
