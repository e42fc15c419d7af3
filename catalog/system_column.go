package catalog

import (
	"math"
	"slices"

	"cairn/sql/types"
)

// SystemColumns are those that PostgreSQL gives every table. Their IDs are its negative
// numbers, as 16 bits. No table of Cairn's stores them, and no column may take their names.
var SystemColumns = []Column{
	{ID: math.MaxUint16, Name: "ctid", Type: types.TID, NotNull: true},
	{ID: math.MaxUint16 - 1, Name: "xmin", Type: types.XID, NotNull: true},
	{ID: math.MaxUint16 - 2, Name: "cmin", Type: types.CID, NotNull: true},
	{ID: math.MaxUint16 - 3, Name: "xmax", Type: types.XID, NotNull: true},
	{ID: math.MaxUint16 - 4, Name: "cmax", Type: types.CID, NotNull: true},
	{ID: math.MaxUint16 - 5, Name: "tableoid", Type: types.OID, NotNull: true},
}

// SystemColumn returns the system column of a name, or nil.
func SystemColumn(name string) *Column {
	if i := slices.IndexFunc(SystemColumns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &SystemColumns[i]
	}
	return nil
}

// HasSystemColumn reports whether pg_attribute lists a system column of the name for t.
func (t *Table) HasSystemColumn(name string) bool {
	return SystemColumn(name) != nil && t.Kind.Form() != View && t.Kind != SystemView
}
