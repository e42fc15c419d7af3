package tier

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"cairn/sql/pgerr"
	"cairn/storage/bucket"
	"cairn/storage/object"
	"cairn/storage/table"
	"cairn/storage/txn"
)

const (
	// A follower looks for a new head pollsPerInterval times in the writer's interval, which
	// it learns from the checkpoints, but pauses for no less than minPause and no more than maxPause.
	pollsPerInterval   = 5
	minPause, maxPause = 20 * time.Millisecond, time.Second
	// firstCheckpointWait is how long a start waits for a writer that has only just begun.
	firstCheckpointWait = 30 * time.Second
)

// Follower keeps a replica at the newest head of a bucket. Its lease holds the oldest head
// that has a segment which some snapshot may still read from there.
type Follower struct {
	remote *Remote
	logger *slog.Logger
	db     *txn.DB
	lease  *Lease

	cancel  context.CancelFunc
	running sync.WaitGroup

	// number is the head that is served, and current its checkpoint.
	number  uint64
	current *txn.Checkpoint
	// lastHeads has, for each segment, the newest head that is known to name it.
	lastHeads map[object.Name]uint64
	floor     uint64
	// advanced is when it came to that head, and interval its idea of the writer's.
	advanced time.Time
	interval time.Duration
	failing  bool
}

// NewFollower returns a follower whose Attach is for txn.Options.Follow. It must be closed
// before the DB is.
func NewFollower(remote *Remote, logger *slog.Logger) *Follower {
	remote.follows = true
	return &Follower{remote: remote, logger: logger.With("bucket", remote.bucket.String()), lastHeads: map[object.Name]uint64{}}
}

// Attach gives a replica its first checkpoint.
func (f *Follower) Attach(db *txn.DB) (err error) {
	ctx, b := f.remote.life, f.remote.bucket
	// A lease in an unused prefix would keep its first writer out.
	if used, err := HasWriter(ctx, b); !used {
		return cmp.Or(err, fmt.Errorf("no server has published to %s: start one with --object-store first", b))
	}
	if f.lease, err = TakeLease(ctx, b); err != nil {
		return fmt.Errorf("could not take a lease: %w", err)
	}
	f.db = db
	for f.advanced = time.Now(); ; time.Sleep(f.pause()) {
		switch err := f.advance(ctx); {
		case err != nil:
			return err
		case f.current != nil:
			f.remote.cache.load()
			return nil
		case time.Since(f.advanced) > firstCheckpointWait:
			return fmt.Errorf("the writer of %s has yet to publish its first checkpoint: try again once it has", b)
		}
	}
}

// Start follows in the background. While that fails, the replica stays where it is.
func (f *Follower) Start() {
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(f.remote.life)
	f.running.Go(func() {
		for {
			select {
			case <-time.After(f.pause()):
			case <-ctx.Done():
				return
			}
			if err := f.round(ctx); ctx.Err() == nil {
				f.note(err)
			}
		}
	})
}

// Close stops following, and ends the lease.
func (f *Follower) Close() {
	if f.cancel != nil {
		f.cancel()
	}
	f.running.Wait()
	if f.lease != nil {
		f.lease.Close()
	}
}

func (f *Follower) round(ctx context.Context) error {
	f.remote.cache.yieldTo(f.db)
	if err := f.advance(ctx); err != nil {
		return err
	}
	return f.letGo(ctx)
}

func (f *Follower) note(err error) {
	if err != nil && !f.failing {
		f.logger.Error("could not follow the writer, and will keep trying", "error", err)
	} else if err == nil && f.failing {
		f.logger.Info("following the writer again")
	}
	f.failing = err != nil
}

// pause grows while nothing is published.
func (f *Follower) pause() time.Duration {
	return min(max(f.interval/pollsPerInterval, time.Since(f.advanced)/pollsPerInterval, minPause), maxPause)
}

// advance moves to the newest head, if that has a checkpoint.
func (f *Follower) advance(ctx context.Context) error {
	b := f.remote.bucket
	heads, err := listHeads(ctx, b)
	if err != nil {
		return err
	}
	f.remote.failure.Store(nil)
	if len(heads) > 0 && heads[len(heads)-1].number == f.number {
		return nil
	}
	newest, err := newestHead(ctx, b)
	if err != nil || f.current == nil && len(newest.checkpoint) == 0 {
		return err
	}
	checkpoint, err := newest.parse(b)
	if err != nil {
		return err
	}
	if f.current != nil && (newest.number < f.number || checkpoint.Store != f.current.Store) {
		return fmt.Errorf("%s has been emptied and used anew: restart the replica to serve what it holds now", b)
	}
	for _, segment := range checkpoint.Segments() {
		f.lastHeads[segment.Name] = newest.number
	}
	if err := f.db.Follow(ctx, checkpoint, f.locate); err != nil {
		return err
	}
	// A writer that starts publishes the last checkpoint again.
	if f.current != nil && checkpoint.Time.After(f.current.Time) {
		gap := checkpoint.Time.Sub(f.current.Time) / time.Duration(max(newest.number-f.number, 1))
		f.interval = min(gap, 2*cmp.Or(f.interval, gap)) // one long gap is an outage
	}
	f.number, f.current, f.advanced = newest.number, checkpoint, time.Now()
	return nil
}

func (f *Follower) locate(ctx context.Context, name object.Name) (table.StoredObject, error) {
	b := f.remote.bucket
	entries, err := bucket.Entries(ctx, b, name.Key())
	if len(entries) == 0 {
		return table.StoredObject{}, cmp.Or[error](err, &bucket.Error{Action: "read", Bucket: b.String(), Name: name.Key(), Err: fs.ErrNotExist})
	}
	return stored(ctx, b, name, entries[0].Size), nil
}

// letGo raises the lease as far as the open snapshots allow.
func (f *Follower) letGo(ctx context.Context) error {
	floor, inUse := f.number, map[object.Name]uint64{}
	for _, name := range f.remote.cache.admitted() {
		inUse[name] = f.lastHeads[name]
		floor = min(floor, inUse[name])
	}
	if f.lastHeads = inUse; floor <= f.floor {
		return nil
	}
	err := f.lease.Raise(ctx, floor)
	if err == nil {
		f.floor = floor
	}
	return err
}

// explainLapse is the error of a replica's read of an object that has been deleted.
func explainLapse(err error) error {
	return pgerr.New(pgerr.SerializationFailure, "canceling statement due to conflict with recovery").
		WithDetail("The snapshot needs pages that the writer has deleted, as it may once a replica has been out of touch for %s: %v.", LeaseTerm, err).
		WithHint("Run the transaction again.")
}
