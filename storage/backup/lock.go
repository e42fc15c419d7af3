package backup

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cairn/storage/bucket"
)

// lock keeps pruning away from a backup under way, whose objects no checkpoint names
// yet. A process writes its own lock and then lists the others, so of two at least one sees
// the other. Any number may add at once.
type lock struct {
	bucket bucket.Bucket
	key    string
	// renewed is the wall clock's time, which goes on while a machine sleeps.
	renewed  atomic.Int64
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

const (
	lockPrefix = "locks/"
	adding     = lockPrefix + "add-"
	pruning    = lockPrefix + "prune-"

	// lockLife is how long the lock of a process that was killed holds up others.
	lockLife = time.Minute
)

// acquire waits for a lock for adding or for pruning.
func (a Archive) acquire(ctx context.Context, purpose string) (*lock, error) {
	l := &lock{bucket: a.Bucket, key: purpose + rand.Text(), stop: func() {}}
	for waited := false; ; waited = true {
		free, err := l.try(ctx)
		if free {
			var life context.Context
			life, l.stop = context.WithCancel(ctx)
			l.renewing.Go(func() { l.keep(life) })
			return l, nil
		}
		if l.release(ctx); err != nil {
			return nil, err
		}
		if !waited && a.OnWait != nil {
			a.OnWait()
		}
		select {
		case <-time.After(mathrand.N(time.Second)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *lock) try(ctx context.Context) (free bool, err error) {
	if err := l.renew(ctx); err != nil {
		return false, err
	}
	locks, err := bucket.Entries(ctx, l.bucket, lockPrefix)
	if err != nil {
		return false, err
	}
	own := slices.IndexFunc(locks, func(entry bucket.Entry) bool { return entry.Name == l.key })
	if own < 0 {
		return false, fmt.Errorf("%s does not list what has just been written to it", l.bucket)
	}
	for i, other := range locks {
		// Both times are by the bucket's clock.
		if locks[own].Modified.Sub(other.Modified) > lockLife {
			if err := l.bucket.Delete(ctx, other.Name); err != nil {
				return false, err
			}
		} else if i != own && (strings.HasPrefix(other.Name, pruning) || strings.HasPrefix(l.key, pruning)) {
			return false, nil
		}
	}
	return true, nil
}

func (l *lock) renew(ctx context.Context) error {
	began := time.Now()
	err := l.bucket.Put(ctx, l.key, strings.NewReader(""))
	if err == nil {
		l.renewed.Store(began.UnixNano())
	}
	return err
}

// keep renews the lock until it has lapsed, which cannot be undone.
func (l *lock) keep(ctx context.Context) {
	ticks := time.NewTicker(lockLife / 6)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		if l.check() != nil {
			return
		}
		inTime, cancel := context.WithDeadline(ctx, l.lapses())
		_ = l.renew(inTime) // check reports failures that last
		cancel()
	}
}

// lapses leaves a margin before others may take the lock for dead.
func (l *lock) lapses() time.Time { return time.Unix(0, l.renewed.Load()).Add(lockLife * 3 / 4) }

// check fails if the lock may no longer be held.
func (l *lock) check() error {
	if time.Now().After(l.lapses()) {
		return fmt.Errorf("could not renew the lock on %s in time: run the command again", l.bucket)
	}
	return nil
}

// release does nothing for a nil lock.
func (l *lock) release(ctx context.Context) {
	if l != nil {
		l.stop()
		l.renewing.Wait()
		_ = l.bucket.Delete(context.WithoutCancel(ctx), l.key) // it lapses otherwise
	}
}
