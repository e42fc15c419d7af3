package plan

import "cairn/catalog"

// LockRows locks the stored rows behind each row of its input, for FOR UPDATE
// and its kin. If one changed after the scan's snapshot, its newest version
// takes the place of the Old columns, and the row is dropped unless it still
// exists and passes Recheck. It lies above the Sort and below the Limit, and the
// select list is computed above it.
type LockRows struct {
	// Input yields at least the Old columns that are not nil.
	Input  Node
	Tables []LockedTable
	// Recheck is a copy of the WHERE clause and of the conditions of inner joins,
	// over Input's columns, or nil.
	Recheck Expr
}

// Output implements Node.
func (n *LockRows) Output() []*Column { return n.Input.Output() }

// LockedTable is a table of a FROM clause whose rows a LockRows locks.
type LockedTable struct {
	Table *catalog.Table
	// Old has an entry per table column. The optimizer may set to nil those that
	// nothing refers to; the key's stay.
	Old      []*Column
	Strength LockStrength
	Wait     LockWait
}

// LockStrength is the mode of a row lock.
type LockStrength uint8

// The strengths, weakest first.
const (
	ForKeyShare LockStrength = iota
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

// String returns the clause that asks for s.
func (s LockStrength) String() string {
	return [...]string{"FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE"}[s]
}

// LockWait is what to do about a row that another transaction has locked.
type LockWait uint8

// The policies. Of two that apply to one table the later wins.
const (
	WaitForLock LockWait = iota
	SkipLocked
	NoWait
)
