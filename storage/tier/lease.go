package tier

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"cairn/storage/bucket"
	"cairn/storage/object"
)

const (
	leasePrefix = "leases/"
	// LeaseTerm is how long a lease lasts without being renewed.
	LeaseTerm       = 2 * time.Minute
	renewalsPerTerm = 8
)

// Lease keeps the writer from deleting what a reader needs: the objects of the head with a
// certain number, the floor, and of all after it. It is safe for concurrent use.
//
// The writer lists the leases after it publishes a head, and then deletes only what older
// heads need. So a head that is still the newest once the lease is written is safe.
type Lease struct {
	bucket  bucket.Bucket
	key     string
	cancel  context.CancelFunc
	renewer sync.WaitGroup

	mu    sync.Mutex
	floor uint64
}

// TakeLease holds the newest head and those that follow, until Close.
func TakeLease(ctx context.Context, b bucket.Bucket) (*Lease, error) {
	heads, err := listHeads(ctx, b)
	if err != nil {
		return nil, err
	}
	l := &Lease{bucket: b, key: leasePrefix + object.NewName().String()}
	var floor uint64
	if len(heads) > 0 {
		floor = heads[len(heads)-1].number
	}
	if err := l.Raise(ctx, floor); err != nil {
		return nil, err
	}
	ctx, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.renewer.Go(func() {
		for renewals := time.Tick(LeaseTerm / renewalsPerTerm); ctx.Err() == nil; {
			select {
			case <-renewals:
				_ = l.Raise(ctx, 0) // several more attempts follow within the term
			case <-ctx.Done():
			}
		}
	})
	return l, nil
}

// Raise renews the lease, and lets go of the heads before floor.
func (l *Lease) Raise(ctx context.Context, floor uint64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.floor = max(l.floor, floor)
	return l.bucket.Put(ctx, l.key, strings.NewReader(strconv.FormatUint(l.floor, 10)))
}

// Close ends the lease. If it cannot tell the bucket, the lease runs out.
func (l *Lease) Close() {
	l.cancel()
	l.renewer.Wait()
	_ = l.bucket.Delete(context.Background(), l.key)
}

// leasedFloor returns the oldest head that a lease holds, or else newest. It deletes the
// leases that were last renewed before expiry.
func leasedFloor(ctx context.Context, b bucket.Bucket, newest uint64, expiry time.Time) (uint64, error) {
	leases, err := bucket.Entries(ctx, b, leasePrefix)
	for _, lease := range leases {
		var content []byte
		if lease.Modified.Before(expiry) {
			err = b.Delete(ctx, lease.Name)
		} else if content, err = b.Get(ctx, lease.Name, 0, bucket.ToEnd); err == nil {
			floor, _ := strconv.ParseUint(string(content), 10, 64) // one that cannot be read holds everything
			newest = min(newest, floor)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		err = nil
	}
	return newest, err
}
