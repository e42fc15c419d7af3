package backup

import (
	"context"
	"fmt"
	"maps"
	"time"
)

// Pruned describes what Prune has removed.
type Pruned struct {
	Dropped []Backup
	Kept    int
	Bytes   int64
}

// Prune drops the oldest backups, and then every object that none of the others needs.
// doomed is given all backups, and says how many should go. The newest never does.
func (a Archive) Prune(ctx context.Context, doomed func([]Backup) int) (pruned Pruned, err error) {
	// A place that holds no backup is not ours to put a lock in, nor to delete from.
	if _, err := a.List(ctx); err != nil {
		return pruned, err
	}
	held, err := a.acquire(ctx, pruning)
	if err != nil {
		return pruned, err
	}
	defer held.release(ctx)
	backups, err := a.List(ctx)
	if err != nil {
		return pruned, err
	}
	count := max(min(doomed(backups), len(backups)-1), 0)
	unneeded, err := a.unneededBy(ctx, backups[count:])
	if err != nil {
		return pruned, fmt.Errorf("dropped nothing, since a backup that would stay is not sound: %w", err)
	}
	pruned = Pruned{Dropped: backups[:count], Kept: len(backups) - count}
	// Checkpoints go first, so that an interruption leaves none without its objects.
	var keys []string
	for _, b := range pruned.Dropped {
		keys = append(keys, b.key())
	}
	for name, size := range unneeded.sizes {
		keys, pruned.Bytes = append(keys, name.Key()), pruned.Bytes+size
	}
	for _, key := range keys {
		if err = held.check(); err == nil {
			err = a.Bucket.Delete(ctx, key)
		}
		if err != nil {
			return pruned, err
		}
	}
	// Only the locks of those who wait can be unfinished and yet wanted, and not for long.
	return pruned, a.Bucket.DiscardUnfinished(ctx, time.Now().Add(-lockLife/6))
}

// unneededBy fails if one of the backups lacks an object.
func (a Archive) unneededBy(ctx context.Context, kept []Backup) (Objects, error) {
	all, err := ListObjects(ctx, a.Bucket)
	if err != nil {
		return all, err
	}
	unneeded := Objects{a.Bucket, maps.Clone(all.sizes)}
	for _, b := range kept {
		checkpoint, err := a.Checkpoint(ctx, b)
		if err != nil {
			return all, err
		}
		for _, name := range checkpoint.Names() {
			if err := all.require(name); err != nil {
				return all, fmt.Errorf("in %s, %w", b.ID, err)
			}
			delete(unneeded.sizes, name)
		}
	}
	return unneeded, nil
}
