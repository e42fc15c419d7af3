package txn

import "context"

// Grow comes before a statement that adds data. It fails with 53100 while the disk is
// nearly full, and so will the commit. Other transactions may use the disk's reserve.
func (t *Txn) Grow(ctx context.Context) error {
	if t.grows {
		return nil
	}
	err := t.db.roomToGrow(ctx, 0)
	t.grows = err == nil
	return err
}

// roomToGrow refuses only once the space of what has been dropped is back.
func (db *DB) roomToGrow(ctx context.Context, size int64) error {
	if db.kv.RoomToGrow(size) == nil {
		return nil
	}
	// If either fails the space is not back, which is what matters here.
	_ = db.reclaimer.reclaim(db.tables)
	_ = db.tables.ReturnSpace(ctx)
	return db.kv.RoomToGrow(size)
}

// roomToCommit checks the disk for a commit that logs size bytes.
func (t *Txn) roomToCommit(ctx context.Context, size int64) error {
	if t.grows {
		return t.db.roomToGrow(ctx, size)
	}
	return t.db.kv.RoomToCommit(size)
}

// excuses reports whether the commit goes ahead although the packer is behind and fails.
// A packer that has no room must not hold up the DROP or TRUNCATE that would give it some.
func (t *Txn) excuses(ctx context.Context) bool {
	for _, e := range t.edits {
		if e.replaces && !t.grows {
			return ctx.Err() == nil
		}
	}
	return false
}
