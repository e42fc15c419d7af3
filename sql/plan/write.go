package plan

import "cairn/catalog"

// Target is the table that a statement writes.
type Target struct {
	Table *catalog.Table
	// Row stands for a whole row as it is written, a column per table column.
	// Checks refer to it.
	Row    []*Column
	Checks []Check
	// Returning makes the node yield Row for each row written or deleted. The
	// RETURNING list is a Project above it.
	Returning bool
}

// Check is a bound CHECK constraint.
type Check struct {
	Name string
	Cond Expr
}

// Output implements Node for the nodes that write.
func (t *Target) Output() []*Column {
	if t.Returning {
		return t.Row
	}
	return nil
}

// Insert writes the rows of its input, for INSERT and COPY FROM.
type Insert struct {
	Target
	Input Node
	// Values computes each table column from the input, with defaults filled in
	// and cast to the column's type. It is nil for a hidden column.
	Values []Expr
	// Defaulted is set for the columns whose value may be a default that is not
	// NULL, under MergeRow only. It is true for the rows where it is, in which an
	// existing row keeps its own value. It is nil, or as long as Values.
	Defaulted []Expr

	OnConflict ConflictAction
	// Update is set for UpdateRow.
	Update *ConflictUpdate
}

// ConflictAction is what an Insert does with a key that exists.
type ConflictAction uint8

// The actions.
const (
	RaiseError ConflictAction = iota
	SkipRow                   // ON CONFLICT DO NOTHING
	UpdateRow                 // ON CONFLICT DO UPDATE
	MergeRow                  // fields that are not NULL replace the stored ones
)

// ConflictUpdate is the DO UPDATE of an Insert. Its expressions refer to the
// stored row as Old and to the proposed one as Excluded, both whole rows.
type ConflictUpdate struct {
	Old, Excluded []*Column
	// Set has an entry per table column, nil for those that keep their value.
	Set   []Expr
	Where Expr // may be nil
}

// Selected is the rows that an UPDATE or DELETE works on.
type Selected struct {
	// Input yields at least the columns of Old that are not nil.
	Input Node
	// Old has an entry per table column. The optimizer may set to nil those that
	// a Delete does not need; the key's stay.
	Old []*Column
	// Recheck is a copy of the WHERE clause over Input's columns, or nil. It is
	// run on the newest version of a row that changed after the scan's snapshot.
	Recheck Expr
}

// Update changes rows.
type Update struct {
	Target
	Selected
	// Set has an entry per table column, nil for those that keep their value.
	Set []Expr
}

// Delete removes rows.
type Delete struct {
	Target
	Selected
	// MaxRows, if positive, fails the statement when it would remove more.
	MaxRows int64
	// WholeRanges is set if Input is a Scan without a filter and no rows are
	// returned, so that its key ranges can go without being read.
	WholeRanges bool
}

// CopyIn yields the rows that the client sends for COPY FROM. It is only ever
// the input of an Insert.
type CopyIn struct {
	Table   string // for the context of errors
	Columns []*Column
	Options CopyOptions
}

// Output implements Node.
func (n *CopyIn) Output() []*Column { return n.Columns }

// CopyOptions are the options of COPY, checked, and with defaults filled in.
type CopyOptions struct {
	Format                   CopyFormat
	Delimiter, Quote, Escape byte
	Null                     string
	// Header is set for HEADER and HEADER MATCH, MatchHeader for the latter.
	Header, MatchHeader bool
	// These have an entry per copied column, or are nil.
	ForceQuote, ForceNotNull, ForceNull []bool
}

// CopyFormat is a format of COPY data.
type CopyFormat uint8

// The formats.
const (
	CopyText CopyFormat = iota
	CopyCSV
	CopyBinary
)
