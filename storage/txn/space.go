package txn

import (
	"cmp"
	"context"
	"maps"

	"cairn/storage/table"
)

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
	db.returnSpace(ctx)
	return cmp.Or(context.Cause(ctx), db.kv.RoomToGrow(size))
}

// IsShort reports whether the disk is near enough to its reserve for one load to reach it.
func (db *DB) IsShort() bool { return db.kv.IsShort() }

// returnSpace does now, if the disk is short, what the packer would do soon. It leaves any failure to that.
func (db *DB) returnSpace(ctx context.Context) {
	if db.kv.IsShort() && db.packer.awaitOldReads(ctx) == nil && db.reclaimer.reclaim(db.tables) == nil {
		_ = db.tables.ReturnSpace(ctx)
	}
}

// frees reports whether the transaction drops or empties a table, and adds to none.
func (t *Txn) frees() bool {
	if t.grows {
		return false
	}
	for _, e := range t.edits {
		if e.replaces {
			return true
		}
	}
	return false
}

// awaitOldReads returns once no fold is keeping segments that have been retired by now.
func (p *packer) awaitOldReads(ctx context.Context) error {
	p.mu.Lock()
	old, current := maps.Clone(p.pinned), p.db.published.Load().epoch
	p.mu.Unlock()
	return p.await(ctx, func() bool {
		maps.DeleteFunc(old, func(fold *table.Fold, read *epoch) bool { return read == current || p.pinned[fold] != read })
		return len(old) == 0
	})
}

// roomToCommit checks the disk for a commit that logs size bytes.
func (t *Txn) roomToCommit(ctx context.Context, size int64) error {
	if t.grows {
		return t.db.roomToGrow(ctx, size)
	}
	return t.db.kv.RoomToCommit(size, t.frees())
}
