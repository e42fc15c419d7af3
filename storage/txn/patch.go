package txn

import "cairn/storage/table"

// BeginPatch returns a transaction whose writes to one table, which need not have been
// committed, are only ever read through Patch. It must be rolled back.
func (db *DB) BeginPatch(id uint32, schema *table.Schema) *Txn {
	t := db.Begin()
	t.setEdit(id, &edit{writes: db.tables.NewDraft(schema)})
	return t
}

// Patch is the writes of such a transaction, until it ends. It is safe for concurrent use.
type Patch struct {
	store  *table.Store
	writes *table.View
}

// Patch returns the writes so far.
func (t *Txn) Patch(id uint32) Patch { return Patch{t.db.tables, t.edits[id].writes.View()} }

// Over returns a table as it would be after the writes.
func (p Patch) Over(base *table.View) *table.View { return p.store.Edit(p.writes).Over(base) }
