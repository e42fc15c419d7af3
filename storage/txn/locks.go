package txn

import (
	"context"
	"slices"
	"sync"

	"cairn/sql/pgerr"
	"cairn/storage/keys"
)

// TableMode is how a table is locked. Readers lock nothing.
type TableMode uint8

// The modes.
const (
	// LockUse keeps the table's definition as it is. Any number may hold it.
	LockUse TableMode = iota
	// LockAlter shuts out every other lock.
	LockAlter
)

// RowMode is how rows are locked.
type RowMode uint8

// The modes.
const (
	// ReadsRow is for a write that depends on the stored row, or on its absence.
	ReadsRow RowMode = iota
	// Blind is for a merge that does not. Such merges are right in either order,
	// so a range locked for them keeps out only ReadsRow, and loads run side by
	// side.
	Blind
)

// lockTable holds every lock. A transaction that meets a conflict waits for the
// holder to end and tries again, so each waits for one other at most, and a
// deadlock is a cycle along that chain.
type lockTable struct {
	mu     sync.Mutex
	tables map[uint32]*tableLocks
}

type tableLocks struct {
	holds []*hold
	rows  map[string]rowLock
}

type rowLock struct {
	owner *hold
	mode  RowMode
}

// hold is one transaction's locks on one table.
type hold struct {
	locker *locker
	id     uint32
	table  *tableLocks
	// granted is clear while it only queues for LockAlter, which keeps newcomers
	// from starving it.
	granted, alters, wantsAlter bool
	rows                        []string
	// span covers the rows past the budget, and those locked as a range.
	span     keys.Span
	spanMode RowMode
}

// locker is a transaction as the lock table knows it.
type locker struct {
	holds    []*hold
	waitsFor *locker
	waiters  []*locker
	// ended is made by the first waiter, and closed when the locks are released.
	ended chan struct{}
}

// LockTable locks a table until the transaction ends.
func (t *Txn) LockTable(ctx context.Context, id uint32, mode TableMode) error {
	return t.db.locks.acquire(ctx, &t.locker, id, func(h *hold) *hold {
		h.wantsAlter = h.wantsAlter || mode == LockAlter
		for _, other := range h.table.holds {
			queuedAhead := other.wantsAlter && !h.granted && mode == LockUse
			if other != h && (other.alters || other.granted && mode == LockAlter || queuedAhead) {
				return other
			}
		}
		h.granted, h.alters = true, h.wantsAlter
		return nil
	})
}

// LockRows locks keys, stored or not, until the transaction ends.
func (t *Txn) LockRows(ctx context.Context, id uint32, rowKeys []string, mode RowMode) error {
	budget := t.db.options.RowLocks
	return t.db.locks.acquire(ctx, &t.locker, id, func(h *hold) *hold {
		for ; len(rowKeys) > 0 && !h.alters; rowKeys = rowKeys[1:] {
			if blocker := h.lockRow(rowKeys[0], mode, budget); blocker != nil {
				return blocker
			}
		}
		return nil
	})
}

// LockSpan locks every key in a span until the transaction ends.
func (t *Txn) LockSpan(ctx context.Context, id uint32, span keys.Span, mode RowMode) error {
	return t.db.locks.acquire(ctx, &t.locker, id, func(h *hold) *hold {
		for key, lock := range h.table.rows {
			if lock.owner != h && conflict(mode, lock.mode) && span.Contains(key) {
				return lock.owner
			}
		}
		return h.widen(span, mode)
	})
}

func conflict(a, b RowMode) bool { return a == ReadsRow || b == ReadsRow }

// lockRow returns the hold in the way, or nil once the key is locked.
func (h *hold) lockRow(key string, mode RowMode, budget int) *hold {
	lock, locked := h.table.rows[key]
	if locked && lock.owner != h {
		return lock.owner
	}
	if locked && lock.mode <= mode {
		return nil
	}
	if !locked && len(h.rows) >= budget {
		// Rows that others hold in the widened span stay theirs: this check of each
		// key still finds them. So widening waits for no row that it does not need.
		if h.span.Contains(key) && h.spanMode <= mode {
			return nil
		}
		return h.widen(keys.Prefix(key), mode)
	}
	for _, other := range h.table.holds {
		if other != h && other.span.Contains(key) && conflict(mode, other.spanMode) {
			return other
		}
	}
	if !locked {
		h.rows = append(h.rows, key)
	}
	h.table.rows[key] = rowLock{h, mode}
	return nil
}

func (h *hold) widen(span keys.Span, mode RowMode) *hold {
	if !h.span.Empty() {
		span, mode = span.Hull(h.span), min(mode, h.spanMode)
	}
	for _, other := range h.table.holds {
		if other != h && other.span.Overlaps(span) && conflict(mode, other.spanMode) {
			return other
		}
	}
	h.span, h.spanMode = span, mode
	return nil
}

// acquire calls try, under the lock table's mutex, until nothing is in its way.
func (l *lockTable) acquire(ctx context.Context, who *locker, id uint32, try func(*hold) (blocker *hold)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hold(who, id)
	for {
		blocker := try(h)
		if blocker == nil {
			return nil
		}
		if err := l.wait(ctx, who, blocker.locker); err != nil {
			return err
		}
	}
}

func (l *lockTable) hold(who *locker, id uint32) *hold {
	table := l.tables[id]
	if table == nil {
		if l.tables == nil {
			l.tables = map[uint32]*tableLocks{}
		}
		table = &tableLocks{rows: map[string]rowLock{}}
		l.tables[id] = table
	}
	if i := slices.IndexFunc(table.holds, func(h *hold) bool { return h.locker == who }); i >= 0 {
		return table.holds[i]
	}
	h := &hold{locker: who, id: id, table: table}
	table.holds, who.holds = append(table.holds, h), append(who.holds, h)
	return h
}

// wait gives up the mutex until holder ends.
func (l *lockTable) wait(ctx context.Context, who, holder *locker) error {
	for next := holder; next != nil; next = next.waitsFor {
		if next == who {
			return pgerr.New(pgerr.DeadlockDetected, "deadlock detected").
				WithDetail("This transaction and another each wait for a lock that the other holds.").
				WithHint("Run the transaction again.")
		}
	}
	if holder.ended == nil {
		holder.ended = make(chan struct{})
	}
	ended := holder.ended
	who.waitsFor, holder.waiters = holder, append(holder.waiters, who)
	l.mu.Unlock()
	var err error
	select {
	case <-ended:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	l.mu.Lock()
	who.waitsFor = nil
	return err
}

func (l *lockTable) releaseAll(who *locker) {
	// Only the transaction itself changes its list of holds.
	if len(who.holds) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range who.holds {
		if h.table.holds = slices.DeleteFunc(h.table.holds, func(other *hold) bool { return other == h }); len(h.table.holds) == 0 {
			delete(l.tables, h.id)
			continue
		}
		for _, key := range h.rows {
			delete(h.table.rows, key)
		}
	}
	// The locker will serve the next transaction, which these do not wait for.
	for _, waiter := range who.waiters {
		if waiter.waitsFor == who {
			waiter.waitsFor = nil
		}
	}
	if who.ended != nil {
		close(who.ended)
	}
	clear(who.holds)
	who.holds, who.waiters, who.ended = who.holds[:0], nil, nil
}
