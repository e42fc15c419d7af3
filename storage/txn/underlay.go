package txn

import "cairn/storage/table"

// Hollow empties a table, in a commit of its own, and readies it for Underlay. Until
// then it keeps the deletions that are written to it. Open transactions may go on
// writing it. A restart forgets that it is hollow.
func (db *DB) Hollow(id uint32) error {
	return db.commit(func(g *group) {
		g.settle(id)
		g.save(id, g.store.NewHollowDraft(g.next.table(id).Schema()))
	})
}

// Underlay puts a run beneath all that a hollow table has been written, in a commit
// of its own. The table counts as made by that commit, since older snapshots lack the run.
func (db *DB) Underlay(id uint32, segments []*table.Segment) error {
	return db.commit(func(g *group) {
		g.draft(id).Underlay(segments)
		g.next.commits++
		g.next.noteBirth(id, false)
	})
}

// CommitAndGoOn commits the writes so far but keeps the locks, for a change that others
// must see step by step. What follows is read as under ReadCommitted.
func (t *Txn) CommitAndGoOn() error {
	t.keptLocks = t.locker.mark()
	defer func() { t.keptLocks = lockMark{} }()
	return t.Commit()
}
