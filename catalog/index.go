package catalog

import "slices"

// Index describes an index other than the table's key. Only a unique one has
// entries in storage, since nothing reads the others.
type Index struct {
	// OID names the index to clients, and its entries to storage.
	OID    uint32
	Name   string
	Fields []IndexField
	// Include has the positions of the columns in INCLUDE.
	Include []int
	// Predicate is the SQL text of a partial index's condition, or empty.
	Predicate string
	// Method is the access method, if it is not btree. Such an index is not unique.
	Method string

	Unique           bool
	NullsNotDistinct bool
	// Constraint is set if the index is that of a UNIQUE constraint of the same name.
	Constraint bool
	Deferral

	Comment, ConstraintComment string
}

// IndexField is one field of an index.
type IndexField struct {
	// Column is a position in Table.Columns, or -1 for an expression.
	Column int
	// Expr is the SQL text of the expression, or empty.
	Expr       string
	Desc       bool
	NullsFirst bool
	// Class is the operator class, if one was named.
	Class string
}

// Deferral tells when a constraint is checked.
type Deferral struct {
	Deferrable        bool
	InitiallyDeferred bool
}

// ForeignKey is a FOREIGN KEY constraint of the table that refers, the child.
type ForeignKey struct {
	// OID tells the constraint from all others, under any name.
	OID  uint32
	Name string
	// Columns are positions in the child's columns. Each is matched with the parent's
	// column whose id is at the same place in ParentColumns, which may differ in type.
	Columns       []int
	Parent        uint32
	ParentColumns []uint16
	// ParentIndex is the OID of the unique index on those columns, or 0 for the
	// parent's key. It may have them in another order.
	ParentIndex uint32

	MatchFull          bool
	OnUpdate, OnDelete Action
	// SetColumns has the positions that ON DELETE SET NULL or SET DEFAULT sets, if
	// they are not all of Columns.
	SetColumns []int
	Deferral
	// NotValid is set if rows older than the constraint may violate it.
	NotValid bool
	Comment  string
}

// Action is what a foreign key does when a parent row changes or goes.
type Action string

// The actions, with the letters that the parser and pg_constraint give them.
const (
	NoAction   Action = "a"
	Restrict   Action = "r"
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// Reference is a foreign key with the table that has it.
type Reference struct {
	Child *Table
	Key   *ForeignKey
}

// IndexNames lists the names that the table's primary key and indexes take among
// the relations of its schema.
func (t *Table) IndexNames() []string {
	var names []string
	if t.KeyConstraint != "" {
		names = append(names, t.KeyConstraint)
	}
	for i := range t.Indexes {
		names = append(names, t.Indexes[i].Name)
	}
	return names
}

// IndexNamed returns the position in Indexes of an index, or -1.
func (t *Table) IndexNamed(name string) int {
	return slices.IndexFunc(t.Indexes, func(index Index) bool { return SameName(index.Name, name) })
}
