package builtin

import "cairn/sql/types"

// OrderedSet describes an aggregate that is called with WITHIN GROUP. Its Func's
// Args are the direct arguments and then the ordered ones, which are those of the
// ORDER BY. The executor sorts the rows, so a group may be of any size.
type OrderedSet struct {
	// Direct is the number of direct arguments, unless Hypothetical is set.
	Direct int
	// Hypothetical marks a ranking of a row that is not there. Args is then a
	// variadic "any". There are as many direct arguments as ordered ones, and the
	// caller gives each pair one type. Other ordered sets leave out NULLs.
	Hypothetical bool
	NewReader    func() SetReader
}

// SetReader computes an ordered-set aggregate for one group after another.
type SetReader interface {
	// Start begins a group of so many rows. Its direct arguments are a row of direct.
	Start(direct []*types.Vector, row int, rows int64, order []Ordering) error
	// Add takes the group's next rows: those of ordered from first up to end.
	Add(ordered []*types.Vector, first, end int)
	// AppendResult ends the group.
	AppendResult(out *types.Vector) error
}

// Ordering is the direction of an ordered argument.
type Ordering struct{ Desc, NullsFirst bool }
