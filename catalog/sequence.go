package catalog

import "cairn/sql/types"

// Counter defines a sequence. Its current value is not part of the catalog.
type Counter struct {
	// State names the current value to the store. A change that sets the value gives
	// the sequence a new State, so that a rollback brings the old value back.
	State uint32
	// First is the value that State starts from. FirstCalled is set if that value has
	// been given already.
	First       int64
	FirstCalled bool

	Type                              types.Type
	Start, Increment, Min, Max, Cache int64
	Cycle                             bool

	// OwnerTable and OwnerColumn name the column with which it is dropped, if any.
	OwnerTable  uint32
	OwnerColumn uint16
}

// OwnedSequences lists the sequences that the columns of a table own.
func (c *Catalog) OwnedSequences(table uint32) []*Table { return c.links().owned[table] }
