package catalog

// Counter defines a sequence. Its current value is not part of the catalog.
type Counter struct {
	// State names the current value to the store. A change that sets the value gives
	// the sequence a new State, so that a rollback brings the old value back.
	State uint32 `json:"state,omitzero"`
	// First is the value that State starts from. FirstCalled is set if that value has
	// been given already.
	First       int64 `json:"first,omitzero"`
	FirstCalled bool  `json:"first_called,omitzero"`

	// Bytes is the size of its integer type.
	Bytes     int16 `json:"bytes,omitzero"`
	Start     int64 `json:"start,omitzero"`
	Increment int64 `json:"increment,omitzero"`
	Min       int64 `json:"min,omitzero"`
	Max       int64 `json:"max,omitzero"`
	Cache     int64 `json:"cache,omitzero"`
	Cycle     bool  `json:"cycle,omitzero"`

	// OwnerTable and OwnerColumn name the column with which it is dropped, if any.
	OwnerTable  uint32 `json:"owner_table,omitzero"`
	OwnerColumn uint16 `json:"owner_column,omitzero"`
}

// OwnedSequences lists the sequences that the columns of a table own.
func (c *Catalog) OwnedSequences(table uint32) []*Table {
	return c.linkedTables(linkKey{by: byOwner, oid: table})
}
