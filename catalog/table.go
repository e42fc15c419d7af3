// Package catalog holds the immutable descriptors of a database's objects, and
// the rules of each kind of object.
package catalog

import "cairn/sql/types"

// Table describes a table of any kind. It never changes once it is in a
// Catalog: a schema change makes a new one.
type Table struct {
	// OID names the table to clients, and its rows to storage.
	OID    uint32
	Schema string
	Name   string
	Kind   Kind
	Status Status
	// Columns is in declared order, without dropped ones. A column's position
	// here is its position in every whole-row batch and in the stored schema.
	Columns []Column
	// LastColumnID is the highest column id ever given.
	LastColumnID uint16
	// Key orders the rows and tells them apart. An ordinary table declared
	// without one is keyed by its hidden column. A big object declared without
	// one has none, and takes no rows.
	Key []KeyField
	// KeyConstraint names the primary key constraint, if there is one.
	KeyConstraint string
	Checks        []Check
}

// Column describes a column.
type Column struct {
	// ID is stable and never reused. It is the attnum that clients see.
	ID      uint16
	Name    string
	Type    types.Type
	NotNull bool
	// Default is the SQL text of the default expression, or empty.
	Default string
	// Missing, if set, is the constant that rows older than the column have.
	Missing *types.Vector
	// Hidden marks the row number that keys a table with no key of its own. It
	// has no name in SQL, and the write pipeline fills it.
	Hidden bool
}

// KeyField is one field of a key.
type KeyField struct {
	Column int // position in Table.Columns
	Desc   bool
}

// Check is a CHECK constraint.
type Check struct {
	Name string
	Expr string // SQL text
}

// Status is a big object's place in its life cycle.
type Status string

// The statuses. Other kinds of table have none.
const (
	InDevelopment Status = "in_development"
	Deployed      Status = "deployed"
)
