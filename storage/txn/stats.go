package txn

import (
	"cmp"

	"cairn/storage/table"
)

// Stats is the state of a DB, for an operator to watch.
type Stats struct {
	// Commits counts the transactions that have written since the store was opened.
	Commits uint64
	// RecentBytes and MostLayers are the packer's backlog: the rows that it has yet to
	// pack, and the layers of the table that has most.
	RecentBytes int64
	MostLayers  int
	// CacheFills counts the blocks that have entered the cache.
	CacheFills uint64
}

// Stats takes no lock that a commit needs.
func (db *DB) Stats() Stats {
	now := db.published.Load()
	stats := Stats{Commits: now.commits, RecentBytes: now.recentBytes, CacheFills: db.tables.CacheFills()}
	now.tables.Scan(func(_ uint32, view *table.View) bool {
		stats.MostLayers = max(stats.MostLayers, view.Layers())
		return true
	})
	return stats
}

// Fault returns why writes are refused, or nil if they are not.
func (db *DB) Fault() error {
	if err := cmp.Or(db.refused(), db.kv.RoomToGrow(0)); err != nil {
		return err
	}
	db.sequencer.mu.Lock()
	defer db.sequencer.mu.Unlock()
	return db.sequencer.failure
}
