package plan

import "cairn/catalog"

// ForeignKey is a bound foreign key. It needs nothing else of its statement, which
// a deferred check outlives.
type ForeignKey struct {
	*catalog.ForeignKey
	Child, Parent *catalog.Table
	// Row stands for a row of the child.
	Row []*Column
	// Pairs is in the order of the parent's key, or of its unique index.
	Pairs []KeyPair
	// ParentRowKey is the RowKey of that index, or nil.
	ParentRowKey []int
}

// KeyPair is a column of a foreign key, with the one that it refers to.
type KeyPair struct {
	// Declared is the pair's place in the constraint.
	Declared int
	// Child and Parent are positions among the columns of each table.
	Child, Parent int
	// Value is the child's column, in the representation of the parent's.
	Value Expr
	// Desc is the direction of the parent's column in its key or index.
	Desc bool
}

// IsBare reports whether Value is the child's column as it is stored.
func (p KeyPair) IsBare() bool {
	value := p.Value
	if relabel, ok := value.(*Relabel); ok && relabel.Typ.ByRep() && relabel.Arg.Type().ByRep() {
		value = relabel.Arg // as varchar is text
	}
	_, bare := value.(*Column)
	return bare
}

// Referrer is a foreign key as its parent's writer sees it.
type Referrer struct {
	*ForeignKey
	// Deleted and Updated are nil if the action changes no row, or if the write
	// cannot call for it.
	Deleted, Updated *Reaction
}

// Reaction is the write that a foreign key's action makes to the child's rows.
// Reactions lead to one another through their Targets, perhaps in a cycle.
type Reaction struct {
	Target
	// New stands for the parent's new values, in the order of Pairs.
	New []*Column
	// Set refers to New and has an entry per column of the child, nil for those
	// that keep their value. Without Set the rows are deleted.
	Set []Expr
}

// BuildIndex makes the storage of all that is Derived in its Target anew, from the rows
// of the table.
type BuildIndex struct {
	Target
	// Input yields the columns of Row that those need.
	Input Node
	Mode  BuildMode
}

// BuildMode is what a BuildIndex does with the entries that it makes.
type BuildMode uint8

// The modes.
const (
	// ReplaceStored makes them the storage, in the transaction.
	ReplaceStored BuildMode = iota
	// UnderlayStored commits them beneath what others have written to hollow storage.
	UnderlayStored
	// CompareStored writes nothing, and fails with XX002 unless they are what is stored.
	CompareStored
)

// CheckReferences fails unless every row of its input has a parent.
type CheckReferences struct {
	Key *ForeignKey
	// Input yields the columns of Key.Row that the foreign key has.
	Input Node
}

// Output implements Node.
func (*CheckReferences) Output() []*Column { return nil }
