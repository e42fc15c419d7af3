package txn

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"cairn/storage/table"
)

// openSnapshots is what others can learn of a session's views and of the snapshot that it keeps.
type openSnapshots struct {
	count atomic.Int32
	// oldest is no newer than any of them.
	oldest atomic.Pointer[state]
}

func (o *openSnapshots) add(s *state) {
	if o.count.Add(1) == 1 {
		o.oldest.Store(s)
	}
}

func (o *openSnapshots) remove() {
	if oldest := o.oldest.Load(); o.count.Add(-1) == 0 {
		o.oldest.CompareAndSwap(oldest, nil)
	}
}

// Remains is what Erase had to leave.
type Remains struct {
	// Readers lists the sessions whose snapshots may have rows that the tables have lost.
	Readers []int32
	// Pinned is set if some snapshot keeps pages that are in no table any more.
	Pinned bool
	// Leased is set if a reader keeps an older state in the publisher's copy, and Unpublished
	// is why that copy could not be brought up to date.
	Leased      bool
	Unpublished error
}

// Erase waits this long for a session's snapshot, since most belong to a statement that is
// about to end, and longer for those of the store itself, since no one can be asked to end them.
const sessionPatience, storePatience = 300 * time.Millisecond, 10 * time.Second

// Erase follows the Vacuum of some tables. It leaves in no file a row or a value that
// they had lost by then, nor one of a dropped table, unless a snapshot still holds it.
func (db *DB) Erase(ctx context.Context, ids []uint32) (remains Remains, err error) {
	const pause = 5 * time.Millisecond
	// Once this is published, so is the retirement of all that was dropped before it.
	if err := db.commit(func(*group) {}); err != nil {
		return remains, err
	}
	packed, retired, started := db.published.Load(), db.reclaimer.waiting(), time.Now()
	for {
		if err := db.reclaimer.reclaim(db.tables); err != nil {
			return remains, err
		}
		remains.Pinned = len(table.Without(slices.Clone(retired), db.reclaimer.waiting())) < len(retired)
		remains.Readers = db.sessionsReading(func(s *state) bool {
			return s.number < packed.number && (remains.Pinned || s.differs(packed, ids))
		})
		var patience time.Duration
		if len(remains.Readers) > 0 {
			patience = sessionPatience
		} else if remains.Pinned {
			patience = storePatience
		}
		if time.Since(started) >= patience {
			remains.Leased, remains.Unpublished = db.flushPublisher(ctx)
			return remains, cmp.Or(context.Cause(ctx), db.tables.Purge(ctx))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return remains, context.Cause(ctx)
		}
	}
}

// differs reports whether s may have rows in some tables that a later state lacks.
func (s *state) differs(later *state, ids []uint32) bool {
	return slices.ContainsFunc(ids, func(id uint32) bool {
		then, now := s.table(id), later.table(id)
		return then != nil && (now == nil || then.Version() != now.Version())
	})
}

// sessionsReading lists the sessions whose oldest snapshot passes a test.
func (db *DB) sessionsReading(test func(*state) bool) (sessions []int32) {
	l := &db.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	for who := range l.sessions {
		if oldest := who.snapshots.oldest.Load(); oldest != nil && test(oldest) {
			sessions = append(sessions, who.session)
		}
	}
	return sessions
}
