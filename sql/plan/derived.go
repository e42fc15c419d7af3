package plan

import (
	"slices"

	"cairn/catalog"
)

// Derived is a stored table that follows from another, its base, row by row: a
// unique constraint, an index or a keyed view. Each row of the base that passes Where
// has one entry in it. Writes, builds and checks know all three only as this.
//
// Its expressions refer to a whole row of the base: the Row of a Target, or the
// Columns of a Scan.
type Derived struct {
	// OID names it to storage, and Name in messages.
	OID  uint32
	Name string
	// Values computes each stored column of an entry. Those of an index are laid out
	// at catalog.Index.
	Values []Expr
	// Key orders the entries, by positions in Values. It has every column of the
	// base's key, so no two rows have the same entry.
	Key []catalog.KeyField
	// RowKey has the position in Values of each field of the base's key.
	RowKey []int
	// Where is nil if every row has an entry.
	Where Expr

	// Lag is set for an index that writes leave to its next refresh. Its stored entries
	// are of no use without it.
	Lag *Lag

	// One of these is set. The Columns of a View are in the order of Values.
	Index *catalog.Index
	View  *catalog.Table
}

// Fields returns the values of an index's own fields.
func (d *Derived) Fields() []Expr { return d.Values[:len(d.Index.Fields)] }

// IsUnique reports whether no two entries may agree in Fields.
func (d *Derived) IsUnique() bool { return d.Index != nil && d.Index.Unique }

// Exprs lists all that an entry depends on. It may hold nil.
func (d *Derived) Exprs() []Expr { return append(slices.Clone(d.Values), d.Where) }
