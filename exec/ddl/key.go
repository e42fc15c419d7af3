package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

const maxKeyFields = 32

func deferrableKey(constraint *pg.Constraint) error {
	return pgerr.Unsupported("a DEFERRABLE primary key").At(constraint.Location)
}

func (d *draft) addPrimaryKey(constraint *pg.Constraint) error {
	if err := checkKeyClauses(constraint); err != nil {
		return err
	}
	location := constraint.Location
	if d.old != nil {
		location = -1
	}
	key, err := d.resolveKey(stringsOf(constraint.Keys), d.stmt.DescendingKeyFields(constraint), constraint.Location)
	if err != nil {
		return err
	}
	if d.KeyConstraint != "" {
		return pgerr.New(pgerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, d.Name).At(location)
	}
	if !describesKey(key, d.Key) {
		if err := d.setKey(key); err != nil {
			return err
		}
	}
	return d.nameKeyConstraint(constraint.Conname)
}

func checkKeyClauses(constraint *pg.Constraint) error {
	switch {
	case constraint.Deferrable:
		return deferrableKey(constraint)
	case constraint.Indexname != "":
		return pgerr.Unsupported("PRIMARY KEY USING INDEX").At(constraint.Location)
	case len(constraint.Including) > 0:
		return pgerr.Unsupported("INCLUDE in a primary key").At(constraint.Location)
	}
	for _, node := range constraint.Options {
		if option := node.GetDefElem(); option.Defname != "fillfactor" {
			return unrecognizedOption(option)
		} else if err := checkFillFactor(option); err != nil {
			return err
		}
	}
	return checkTablespace(constraint.Indexspace)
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
			return nil, pgerr.New(pgerr.TooManyColumns, "cannot use more than %d columns in an index", maxKeyFields)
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

// nameKeyConstraint claims the name of the key's constraint, which is also that
// of its index. It makes one up if name is empty.
func (d *draft) nameKeyConstraint(name string) error {
	if name != "" {
		if err := d.claimIndexName(name); err != nil {
			return err
		}
		err := d.checkConstraintNameIsFree(name)
		d.KeyConstraint = name
		return err
	}
	for attempt := 0; ; attempt++ {
		name = derivedName(d.Name, "", "pkey", attempt)
		switch err := d.claimIndexName(name); {
		case err == nil && !d.hasConstraint(name):
			d.KeyConstraint = name
			return nil
		case err != nil && pgerr.From(err).Code != pgerr.DuplicateTable:
			return err
		}
	}
}

func (d *draft) claimIndexName(name string) error {
	switch {
	case catalog.SameName(name, d.Name):
		return relationExists(name)
	case d.old != nil && d.KeyConstraint == "" && name == d.old.KeyConstraint:
		return nil // dropped earlier in this statement
	default:
		return d.claimName(d.Schema, name)
	}
}

// setKeyOption applies the option "key".
func (d *draft) setKeyOption(text string) error {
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
	constraintFollows := d.old != nil && (d.Kind.Rules().HasLifeCycle || slices.Equal(ascending(key), ascending(d.Key)))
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
