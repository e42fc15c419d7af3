package catalog

// Query defines a view or a materialized view.
//
// Its text stays as it was declared. Sources records what each name in it meant
// then, so that it means the same under any search path, after any renaming, and
// when * would now find more columns.
type Query struct {
	// Text is a SELECT whose outputs are the view's columns, by position.
	Text    string
	Sources []Source
	// CheckOption is "local", "cascaded" or empty.
	CheckOption string
	// Populated is set if a materialized view may be read.
	Populated bool
}

// Source is a relation that a view reads.
type Source struct {
	// Schema and Name are as the text has them; Schema may be empty.
	Schema, Name string
	OID          uint32
	// Columns are those that the relation had, by the names that they had.
	Columns []SourceColumn
}

// SourceColumn is a column of a Source.
type SourceColumn struct {
	ID   uint16
	Name string
	// Used is set if the view depends on the column.
	Used bool
}

// LookupSource finds the relation that a name in a view's text means. names has,
// by position, what the text calls each of its columns: "" for one it cannot see.
func (c *Catalog) LookupSource(view *Query, schema, name string) (table *Table, names []string, ok bool) {
	for _, source := range view.Sources {
		if source.Schema != schema || !SameName(source.Name, name) {
			continue
		}
		if table, ok = c.ByOID(source.OID); !ok {
			break
		}
		names = make([]string, len(table.Columns))
		for _, column := range source.Columns {
			if position := table.Position(column.ID); position >= 0 {
				names[position] = column.Name
			}
		}
		return table, names, true
	}
	return nil, nil, false
}
