package kv

import (
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// Batch is a set of writes that survive a crash together or not at all.
type Batch struct {
	store *Store
	batch *pebble.Batch
	err   error
}

// NewBatch returns an empty batch, which must be committed.
func (s *Store) NewBatch() Batch { return Batch{store: s, batch: s.db.NewBatch()} }

// Set copies in a key and its value.
func (b *Batch) Set(key, value []byte) { b.note(b.batch.Set(key, value, nil)) }

// Delete removes a key.
func (b *Batch) Delete(key []byte) { b.note(b.batch.Delete(key, nil)) }

// DeleteRange removes the keys from start up to end.
func (b *Batch) DeleteRange(start, end []byte) {
	b.store.deletedRange.Store(true)
	b.note(b.batch.DeleteRange(start, end, nil))
}

func (b *Batch) note(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Start puts the batch in the log, after those started before it. If it succeeds,
// Wait must follow.
func (b *Batch) Start() error {
	if b.batch.Empty() {
		// Pebble would skip it, and Wait would then not cover the earlier batches.
		b.note(b.batch.LogData(nil, nil))
	}
	if b.note(b.store.Err()); b.err == nil {
		b.err = b.store.db.ApplyNoSyncWait(b.batch, pebble.Sync)
	}
	return Failure("write the commit log", b.err)
}

// Wait returns once the batch is on disk. After an error it may or may not be.
func (b *Batch) Wait() error {
	err := errors.Join(b.batch.SyncWait(), b.batch.Close())
	return cmp.Or(b.store.Err(), Failure("write the commit log", err))
}

// Commit is Start and Wait.
func (b *Batch) Commit() error {
	if err := b.Start(); err != nil {
		return err
	}
	return b.Wait()
}
