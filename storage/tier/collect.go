package tier

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"cairn/storage/object"
)

const (
	// stockInterval is how often the objects are listed when nothing has failed.
	stockInterval = time.Hour
	maxDeletions  = 8
	// A reader reads only the newest head, so a long lease need not make every list longer.
	spareHeads = 8
)

// inventory is the objects that are known to be in the bucket.
type inventory struct {
	objects map[object.Name]*stock
	// taken is when they were last listed. It is zero after a failure, which may have left an orphan.
	taken time.Time
}

type stock struct {
	size  int64
	since time.Time
	// needed is the last head that may need the object.
	needed uint64
}

func (v *inventory) isStale() bool { return time.Since(v.taken) > stockInterval }

func (v *inventory) add(name object.Name, size int64, needed uint64) {
	v.objects[name] = &stock{size, time.Now(), needed}
}

func (v *inventory) need(names []object.Name, head uint64) {
	for _, name := range names {
		if stocked := v.objects[name]; stocked != nil {
			stocked.needed = head
		}
	}
}

// takeStock lists the objects. Any head so far may need one that is new to it, so an orphan
// goes as other objects do, when no reader holds those heads. One that is lost is uploaded
// again if the folder still has it.
func (w *Writer) takeStock(ctx context.Context) error {
	known, listed := w.inventory.objects, inventory{objects: map[object.Name]*stock{}, taken: time.Now()}
	for entry, err := range w.remote.bucket.List(ctx, object.Prefix) {
		if err != nil {
			return err
		}
		if name, ours := object.ParseKey(entry.Name); ours && known[name] != nil {
			listed.objects[name] = known[name]
		} else if ours {
			listed.add(name, entry.Size, w.fence.number)
		}
	}
	w.inventory = listed
	isLost := func(name object.Name) bool { return listed.objects[name] == nil }
	if w.previous != nil && slices.ContainsFunc(w.previous.Names(), isLost) {
		w.previous = nil
	}
	if moved := w.remote.cache.admitted(); slices.ContainsFunc(moved, isLost) {
		w.options.Logger.Error("the object store has lost pages that are not on this machine",
			"bucket", w.remote.bucket.String(), "object", moved[slices.IndexFunc(moved, isLost)].Key())
	}
	// No upload of this writer's is under way, and a successor's began after its last head.
	if err := w.remote.bucket.DiscardUnfinished(ctx, w.lastWritten()); err != nil && ctx.Err() == nil {
		w.options.Logger.Warn("could not discard unfinished uploads", "error", err)
	}
	return nil
}

// lastWritten is the store's time at the last head that is known to be published.
func (w *Writer) lastWritten() time.Time { return w.fence.heads[len(w.fence.heads)-1].written }

// collect follows a publication. It deletes the heads that no lease holds, and the objects
// that neither the other heads nor a snapshot here needs. It reports whether a lease holds any.
func (w *Writer) collect(ctx context.Context, inTime func() bool) (leased bool, err error) {
	// While the store was down, no one could renew.
	var expiry time.Time
	if time.Since(w.steadySince) > LeaseTerm {
		expiry = w.lastWritten().Add(-LeaseTerm)
	}
	floor, err := leasedFloor(ctx, w.remote.bucket, w.fence.number, expiry)
	if err != nil {
		return false, err
	}
	var keys []string
	for _, old := range w.fence.heads {
		if old.number < floor || old.number+spareHeads < w.fence.number {
			keys = append(keys, headKey(old.number))
		}
	}
	unneeded := maps.Clone(w.inventory.objects)
	for _, name := range w.remote.cache.admitted() {
		delete(unneeded, name)
	}
	for name, stocked := range unneeded {
		if stocked.needed < floor {
			keys = append(keys, name.Key())
		}
	}
	return floor < w.fence.number, w.deleteAll(ctx, keys, inTime)
}

// collectAfterReaders gives replicas time to come to the head that was just published.
func (w *Writer) collectAfterReaders(ctx context.Context, inTime func() bool) (leased bool, err error) {
	for began := time.Now(); ; time.Sleep(w.options.ReaderWait / 20) {
		if leased, err = w.collect(ctx, inTime); !leased || err != nil || time.Since(began) >= w.options.ReaderWait {
			return leased, err
		}
	}
}

// deleteAll makes some headway even if there is no time.
func (w *Writer) deleteAll(ctx context.Context, keys []string, inTime func() bool) error {
	const leastDeletions = 32 * maxDeletions
	deletions, deleting := errgroup.WithContext(ctx)
	deletions.SetLimit(maxDeletions)
	for i := 0; i < len(keys) && deleting.Err() == nil && (i < leastDeletions || inTime()); i++ {
		if name, isObject := object.ParseKey(keys[i]); isObject {
			delete(w.inventory.objects, name)
		}
		deletions.Go(func() error { return w.remote.bucket.Delete(deleting, keys[i]) })
	}
	return cmp.Or(deletions.Wait(), context.Cause(ctx))
}
