package txn

import (
	"context"
	"encoding/binary"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"cairn/storage/kv"
	"cairn/storage/table"
)

// Restore makes a store in dir, which must hold none, from a checkpoint and its objects.
// If it fails, the caller must remove dir.
func Restore(ctx context.Context, dir string, c *Checkpoint, source table.Source, options Options) error {
	place := func(store *kv.Store, segment table.SavedSegment) error {
		return table.RestoreSegment(store, segment, source)
	}
	return RestoreWith(ctx, dir, c, source, place, options)
}

// RestoreWith is Restore, but has place put each segment in the store.
func RestoreWith(ctx context.Context, dir string, c *Checkpoint, source table.Source,
	place func(*kv.Store, table.SavedSegment) error, options Options) (err error) {
	options = options.withDefaults()
	store, err := kv.Open(options.FS, dir, options.Logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for _, segment := range c.Segments() {
		workers.Go(func() error {
			if err := context.Cause(working); err != nil {
				return err
			}
			return place(store, segment)
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	if err := c.Restore(store, source); err != nil {
		return err
	}
	batch := store.NewBatch()
	batch.Set(formatKey, binary.AppendUvarint(nil, FormatVersion))
	batch.Set(startsKey, binary.AppendUvarint(nil, c.Starts))
	batch.Set(identityKey, c.Store[:])
	return batch.Commit()
}
