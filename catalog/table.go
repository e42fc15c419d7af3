// Package catalog holds the immutable descriptors of a database's objects, and
// the rules of each kind of object.
package catalog

import (
	"slices"
	"strings"

	"cairn/sql/types"
)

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
	// NotValid is set if rows older than the constraint may violate it.
	NotValid bool
}

// Status is a big object's place in its life cycle.
type Status string

// The statuses. Other kinds of table have none.
const (
	InDevelopment Status = "in_development"
	Deployed      Status = "deployed"
)

// ColumnNamed returns the position of a column. A hidden column has no name.
func (t *Table) ColumnNamed(name string) (position int, ok bool) {
	folded := FoldName(name)
	for i := range t.Columns {
		if column := &t.Columns[i]; !column.Hidden && FoldName(column.Name) == folded {
			return i, true
		}
	}
	return 0, false
}

// HasDeclaredKey reports whether the table has a key other than its hidden column.
func (t *Table) HasDeclaredKey() bool { return len(t.Key) > 0 && !t.Columns[t.Key[0].Column].Hidden }

// InKey reports whether the column at a position is a field of the key.
func (t *Table) InKey(position int) bool {
	return slices.ContainsFunc(t.Key, func(field KeyField) bool { return field.Column == position })
}

// IndexName is the name of the key in plans and messages.
func (t *Table) IndexName() string {
	if t.KeyConstraint != "" {
		return t.KeyConstraint
	}
	return FoldName(t.Name) + "_pkey"
}

// KeyText spells the key as the option "key" does: a, b DESC, c. It is empty if
// no key is declared.
func (t *Table) KeyText() string {
	if !t.HasDeclaredKey() {
		return ""
	}
	fields := make([]string, len(t.Key))
	for i, field := range t.Key {
		name := t.Columns[field.Column].Name
		if folded := FoldName(name); QuoteName(folded) != folded {
			name = QuoteName(name)
		}
		if fields[i] = name; field.Desc {
			fields[i] += " DESC"
		}
	}
	return strings.Join(fields, ", ")
}

// Clone returns a copy for a schema change to edit.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Columns, clone.Key, clone.Checks = slices.Clone(t.Columns), slices.Clone(t.Key), slices.Clone(t.Checks)
	return &clone
}
