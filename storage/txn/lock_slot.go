package txn

// TryLockSlot locks a key for writing unless that would mean waiting. Unlike the lock
// of a row it never widens to a range, so the caller must bound how many it takes.
func (t *Txn) TryLockSlot(id uint32, key string) bool {
	l, who := &t.db.locks, &t.locker
	o := l.enter(tableName(id))
	defer l.leave(o)
	wanted := claim{owner: who, object: o, extent: oneRow, strength: ForUpdate.strength(), key: key}
	if held := o.rows[key]; held != nil {
		return held.covers(who, wanted.strength)
	}
	return l.acquire(noWait, &wanted) == nil
}
