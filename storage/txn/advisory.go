package txn

import (
	"context"

	"cairn/sql/pgerr"
)

// AdvisoryKey names a lock whose meaning is up to applications.
type AdvisoryKey struct {
	Database uint32
	// Pair is set if Key was made of two numbers, which is a space of its own.
	Pair bool
	Key  int64
}

// Advisory is a request for an advisory lock.
type Advisory struct {
	AdvisoryKey
	Shared bool
	// Kept makes it last, whatever transactions do, until it has been unlocked as
	// often as it was locked.
	Kept bool
}

type keptName struct {
	AdvisoryKey
	shared bool
}

type keptLock struct {
	claim *claim
	count int
}

// maxAdvisoryObjects is how many things may be locked, by all sessions together,
// before advisory locks are refused.
const maxAdvisoryObjects = 1 << 18

// LockAdvisory takes an advisory lock. Unless it may wait, it reports false for
// one that another session holds.
func (t *Txn) LockAdvisory(ctx context.Context, a Advisory, wait bool) (bool, error) {
	l, who := &t.db.locks, &t.locker
	name, mode := keptName{a.AdvisoryKey, a.Shared}, Exclusive
	if a.Shared {
		mode = Share
	}
	if held, ok := who.kept[name]; ok && a.Kept {
		who.kept[name] = keptLock{held.claim, held.count + 1}
		return true, nil
	}
	o := l.enter(objectName{true, a.AdvisoryKey})
	defer l.leave(o)
	if len(l.objects) > maxAdvisoryObjects {
		return false, pgerr.New(pgerr.OutOfMemory, "out of shared memory").WithDetail("At most %d advisory locks can be held at once.", maxAdvisoryObjects)
	}
	if !a.Kept && o.whole.covers(who, mode.strength()) {
		return true, nil
	}
	if !wait {
		ctx = noWait
	}
	if err := l.acquire(ctx, &claim{owner: who, object: o, strength: mode.strength()}); err != nil {
		if !wait {
			err = nil
		}
		return false, err
	}
	if a.Kept {
		who.keepLast(name)
	}
	return true, nil
}

// keepLast takes the newest claim out of the transaction's hands.
func (who *locker) keepLast(name keptName) {
	last := len(who.claims) - 1
	if who.kept == nil {
		who.kept = map[keptName]keptLock{}
	}
	who.claims[last].position = -1
	who.kept[name], who.claims = keptLock{who.claims[last], 1}, who.claims[:last]
}

// UnlockAdvisory undoes one taking of a kept lock, and reports whether it was held.
func (t *Txn) UnlockAdvisory(key AdvisoryKey, shared bool) bool {
	name := keptName{key, shared}
	held, ok := t.locker.kept[name]
	if held.count > 1 {
		t.locker.kept[name] = keptLock{held.claim, held.count - 1}
	} else if ok {
		t.unkeep(name)
	}
	return ok
}

// UnlockAllAdvisory frees the kept locks.
func (t *Txn) UnlockAllAdvisory() {
	for name := range t.locker.kept {
		t.unkeep(name)
	}
}

func (t *Txn) unkeep(name keptName) {
	l, who := &t.db.locks, &t.locker
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free(who, []*claim{who.kept[name].claim})
	delete(who.kept, name)
}
