package txn

import "cairn/sql/budget"

const (
	// However short memory is, a transaction may have this many bytes of recent rows
	// and this many row locks in a table.
	minPrivateBytes, minRowLocks = 256 << 10, 2048
	rowLockBytes                 = 256
)

// SetMemory makes the transaction pack its rows and lock ranges sooner when a tab has no room.
func (t *Txn) SetMemory(tab *budget.Tab) { t.memory = tab }

// mayHold reports whether so many bytes of a table's private rows can stay in memory.
// The other tables, which are mostly its indexes, are taken to have as many.
func (t *Txn) mayHold(bytes int64) bool {
	return bytes < t.db.options.GenerationBytes && (bytes < minPrivateBytes || t.rowQuota.Fits(t.memory, int(bytes)*len(t.edits)))
}

// mayLock reports whether one more row can be locked in a table that has so many.
func (t *Txn) mayLock(rows int) bool {
	return rows < t.db.options.RowLocks && (rows < minRowLocks || t.lockQuota.Fits(t.memory, rows*rowLockBytes))
}
