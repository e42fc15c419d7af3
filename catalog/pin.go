package catalog

// ViewQuery is the stored query of a view or materialized view. Its text never
// changes: its names are read through Pins, so it keeps its meaning whatever is
// later renamed, moved or added, and under any search_path.
type ViewQuery struct {
	Text string
	// Pins has an entry for each relation and user type that Text names. These
	// are what the view depends on.
	Pins []Pin
}

// Pin is what one name in a ViewQuery referred to when it was declared.
type Pin struct {
	// Schema and Name are as written. Schema may be empty.
	Schema, Name string
	IsType       bool
	OID          uint32
	// Columns are those that the relation had, under the names that they had.
	Columns []PinnedColumn
}

// PinnedColumn is a column of a Pin.
type PinnedColumn struct {
	ID   uint16
	Name string
	// Used is set if the query refers to the column, which then can neither be
	// dropped nor change its type.
	Used bool
}
