package txn

import "cairn/storage/table"

// Deferred is what a transaction has put off until it commits: checks of
// constraints, and when each constraint is checked. It belongs to the executor.
// A value never changes once it is set, so a savepoint only has to remember it.
type Deferred interface {
	// Pending reports whether there are checks to run before a commit.
	Pending() bool
}

// Deferred returns what was last set in this transaction, or nil.
func (t *Txn) Deferred() Deferred { return t.deferred }

// SetDeferred replaces what is put off.
func (t *Txn) SetDeferred(d Deferred) { t.deferred = d }

// Savepoint is a moment in a transaction. It shares all that it holds with the
// transaction, and needs no release.
type Savepoint struct {
	writes   writeSet
	locks    lockMark
	deferred Deferred
	moves    int
}

// Savepoint returns the present moment.
func (t *Txn) Savepoint() Savepoint {
	t.savepoints++
	return Savepoint{writes: t.freeze(), locks: t.locker.mark(), deferred: t.deferred, moves: len(t.moves)}
}

// RollbackTo undoes the writes, locks and deferrals since a savepoint, which may
// be used again. Later savepoints may not.
func (t *Txn) RollbackTo(s Savepoint) {
	var restored []*table.Segment
	for _, now := range t.freeze() {
		then := s.writes.find(now.id)
		if then == now {
			continue
		}
		if now.writes != nil {
			t.retired = append(t.retired, now.writes.Segments()...)
		}
		if then == nil {
			delete(t.edits, now.id)
			continue
		}
		e := &edit{id: then.id, replaces: then.replaces}
		if then.writes != nil {
			e.writes = t.db.tables.Edit(then.writes)
			restored = append(restored, then.writes.Segments()...)
		}
		t.edits[now.id] = e
	}
	if len(restored) > 0 {
		t.retired = table.Without(t.retired, restored)
	}
	t.frozen, t.deferred, t.moves = s.writes, s.deferred, t.moves[:s.moves]
	t.db.locks.release(&t.locker, s.locks)
}
