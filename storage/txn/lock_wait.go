package txn

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"cairn/sql/pgerr"
)

// waiter is a locker's place in a queue.
type waiter struct {
	wanted claim
	// blocker is one of those in the way, and nil unless the locker is waiting.
	// Nothing can change for the waiter until that one frees a lock or gives up.
	blocker *locker
	// jumps lets it pass those ahead in the queue, which undoes a deadlock that
	// only their order makes.
	jumps bool
	// awaited, if set, is the one holder that it waits for. It is then granted nothing.
	awaited  *locker
	granted  chan struct{}
	searched uint64
}

// holdersInWay yields those whose locks conflict with wanted.
func (l *lockTable) holdersInWay(wanted *claim, yield func(*locker) bool) bool {
	o, who := wanted.object, wanted.owner
	among := func(held *claim, wanted strength) bool {
		for ; held != nil; held = held.next {
			if held.owner != who && wanted.conflicts(held.strength) && !yield(held.owner) {
				return false
			}
		}
		return true
	}
	switch wanted.extent {
	case wholeObject:
		if wanted.isStrong() {
			for other := range l.sessions {
				if other != who && other.privatelyExcludes(wanted) && !yield(other) {
					return false
				}
			}
		}
		return among(o.whole, wanted.strength)
	case wholeSpan:
		for key, held := range o.rows {
			if wanted.span.Contains(key) && !among(held, wanted.strength) {
				return false
			}
		}
	default:
		// Two merges into one row take turns, as any two writes of it do.
		onRow := wanted.strength
		if onRow.mode == 1<<Blind {
			onRow.excludes |= onRow.mode
		}
		if !among(o.rows[wanted.key], onRow) {
			return false
		}
	}
	for held := o.spans; held != nil; held = held.next {
		meets := held.span.Overlaps(wanted.span) || wanted.extent == oneRow && held.span.Contains(wanted.key)
		if meets && held.owner != who && wanted.conflicts(held.strength) && !yield(held.owner) {
			return false
		}
	}
	return true
}

// queuedInWay yields those ahead in the queue for a whole object whom a grant
// would keep waiting, so that a stream of readers cannot starve them.
func (who *locker) queuedInWay(yield func(*locker) bool) {
	if who.wanted.extent != wholeObject || who.jumps {
		return
	}
	for _, ahead := range who.wanted.object.queue {
		if ahead == who {
			return
		}
		if ahead.wanted.extent == wholeObject && ahead.awaited == nil && who.wanted.conflicts(ahead.wanted.strength) && !yield(ahead) {
			return
		}
	}
}

// blockers yields those that a locker has to wait for, and whether each is only
// ahead in the queue.
func (l *lockTable) blockers(who *locker) iter.Seq2[*locker, bool] {
	return func(yield func(*locker, bool) bool) {
		inWay := func(holder *locker) bool { return who.awaited != nil && holder != who.awaited || yield(holder, false) }
		if l.holdersInWay(&who.wanted, inWay) {
			who.queuedInWay(func(ahead *locker) bool { return yield(ahead, true) })
		}
	}
}

func (l *lockTable) firstBlocker(who *locker) *locker {
	for blocker := range l.blockers(who) {
		return blocker
	}
	return nil
}

// handOn grants what it can to those who were waiting for gone.
func (l *lockTable) handOn(o *lockObject, gone *locker) {
	for i := 0; i < len(o.queue); i++ {
		if next := o.queue[i]; next.blocker == gone && l.retry(next) {
			i--
		}
	}
}

// retry grants a waiter's claim and wakes it, if nothing is in its way.
func (l *lockTable) retry(who *locker) bool {
	if who.blocker = l.firstBlocker(who); who.blocker != nil {
		return false
	}
	if who.dequeue(); who.awaited == nil {
		who.grant()
	}
	who.granted <- struct{}{}
	return true
}

func (who *locker) dequeue() {
	o := who.wanted.object
	i := slices.Index(o.queue, who)
	o.queue, who.blocker = slices.Delete(o.queue, i, i+1), nil
}

// wait gives up the mutex until the locker has been granted what it wants.
func (l *lockTable) wait(ctx context.Context, who *locker) error {
	if who.granted == nil {
		who.granted = make(chan struct{}, 1)
	}
	o := who.wanted.object
	o.queue = append(o.queue, who)
	err := l.untangle(who)
	if err == nil && who.blocker != nil {
		if err = context.Cause(ctx); err == nil {
			l.mu.Unlock()
			err = who.sleep(ctx)
			l.mu.Lock()
			if err == nil {
				return nil
			}
		}
	}
	if who.blocker == nil {
		<-who.granted
		return nil
	}
	who.dequeue()
	l.handOn(o, who)
	return err
}

func (who *locker) sleep(ctx context.Context) error {
	var expired <-chan time.Time
	if who.timeout > 0 {
		timer := time.NewTimer(who.timeout)
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case <-who.granted:
		return nil
	case <-expired:
		return pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// link is one wait in a cycle.
type link struct {
	waiter, blocker *locker
	queued          bool
}

// untangle looks for the cycles that a new wait closes. One that runs through
// the order of a queue is broken by changing that order. Any other is a deadlock.
func (l *lockTable) untangle(who *locker) error {
	for who.blocker != nil {
		l.searches++
		cycle := l.pathBack(who, who)
		if cycle == nil {
			break
		}
		i := slices.IndexFunc(cycle, func(step link) bool { return step.queued })
		if i < 0 {
			return deadlock(cycle)
		}
		cycle[i].waiter.jumps = true
		l.retry(cycle[i].waiter)
	}
	return nil
}

// pathBack returns a chain of waits from who to origin, last first, or nil.
func (l *lockTable) pathBack(who, origin *locker) []link {
	who.searched = l.searches
	for blocker, queued := range l.blockers(who) {
		if blocker == origin {
			return []link{{who, blocker, queued}}
		}
		if blocker.blocker != nil && blocker.searched != l.searches {
			if path := l.pathBack(blocker, origin); path != nil {
				return append(path, link{who, blocker, queued})
			}
		}
	}
	return nil
}

func deadlock(cycle []link) error {
	var lines []string
	for _, step := range slices.Backward(cycle) {
		name := step.waiter.wanted.object.name
		what := fmt.Sprintf("a row of relation %d", name.Key)
		if name.advisory {
			what = fmt.Sprintf("advisory lock %d", name.Key)
		} else if step.waiter.wanted.extent == wholeObject {
			what = fmt.Sprintf("relation %d", name.Key)
		}
		lines = append(lines, fmt.Sprintf("Process %d waits for %s; blocked by process %d.", step.waiter.session, what, step.blocker.session))
	}
	return pgerr.New(pgerr.DeadlockDetected, "deadlock detected").
		WithDetail("%s", strings.Join(lines, "\n")).WithHint("Run the transaction again.")
}

// Blockers lists the sessions that a session is waiting for.
func (db *DB) Blockers(session int32) (sessions []int32) {
	l := &db.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	for who := range l.sessions {
		if who.session == session && who.blocker != nil {
			for blocker := range l.blockers(who) {
				sessions = append(sessions, blocker.session)
			}
		}
	}
	slices.Sort(sessions)
	return slices.Compact(sessions)
}
