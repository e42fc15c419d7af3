package txn

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cairn/storage/keys"
)

// lockTable holds the locks.
//
// A granted lock is a claim, listed both on its object and, in the order taken,
// on its owner, so that a savepoint is a position in that list. A transaction
// that meets a conflict joins the object's queue. Whoever frees a claim hands it
// on to those in the queue, in order, so a waiter wakes once, already the owner,
// and nobody can slip in between.
//
// The table locks that queries and row writes take conflict only with modes that
// are rare. While nobody wants those, a session notes such a lock in a list of
// its own, and touches nothing shared. Whoever wants a rare mode first raises a
// count that stops this, and then reads every session's list.
type lockTable struct {
	mu       sync.Mutex
	objects  map[objectName]*lockObject
	idle     []*lockObject
	sessions map[*locker]struct{}
	// strong counts the claims, held or wanted, in modes that conflict with
	// private locks. Tables share the counters by their id.
	strong [1024]atomic.Int32
	// searches numbers the searches for a deadlock.
	searches uint64
}

// objectName is a table, or the key of an advisory lock.
type objectName struct {
	advisory bool
	AdvisoryKey
}

func tableName(id uint32) objectName { return objectName{AdvisoryKey: AdvisoryKey{Key: int64(id)}} }

// lockObject is the locks on one table or advisory key.
type lockObject struct {
	name objectName
	// uses counts claims and callers. At zero the object is forgotten.
	uses         int
	whole, spans *claim
	rows         map[string]*claim
	// grew is set once rows has been too large to be worth keeping.
	grew  bool
	queue []*locker
}

// extent is how much of an object a claim covers.
type extent uint8

const (
	wholeObject extent = iota
	oneRow
	// manyRows is one more key, for a range that stands for rows past the budget.
	// Rows that others hold within the range stay theirs, since each key is still
	// checked. So widening waits for no row that it does not need.
	manyRows
	wholeSpan
)

// claim is a lock, held or wanted.
type claim struct {
	owner  *locker
	object *lockObject
	extent extent
	strength
	key  string
	span keys.Span
	// position is its place among the owner's claims.
	position int
	// next is another claim in the same list of the object.
	next *claim
}

// locker is a transaction as the lock table knows it. Others touch it only while
// it waits, or to read private.
type locker struct {
	claims    []*claim
	spare     []*claim
	rowCounts map[*lockObject]int
	// saved is how many claims the newest savepoint keeps as they are.
	saved int
	// kept holds the advisory locks that outlast transactions.
	kept    map[keptName]keptLock
	timeout time.Duration
	waiter

	// session is the process id of a session, and zero for any other locker.
	session   int32
	snapshots openSnapshots
	privateMu sync.Mutex
	private   []privateLock
}

type privateLock struct {
	id uint32
	strength
}

// These bound what is kept for reuse, and the search of a private list.
const (
	maxIdleObjects  = 64
	maxSpareClaims  = 64
	maxPrivateLocks = 32
)

func (l *lockTable) strongCount(id uint32) *atomic.Int32 { return &l.strong[id%uint32(len(l.strong))] }

// isStrong reports whether the claim can conflict with a private lock.
func (c *claim) isStrong() bool {
	return c.extent == wholeObject && !c.object.name.advisory && c.mode&from(Share) != 0
}

func (l *lockTable) countStrong(c *claim, change int32) {
	if c.isStrong() {
		l.strongCount(uint32(c.object.name.Key)).Add(change)
	}
}

// lockPrivately reports whether the lock could be had without the lock table.
func (l *lockTable) lockPrivately(who *locker, id uint32, mode TableMode) bool {
	if mode > RowExclusive || who.session == 0 {
		return false
	}
	wanted := mode.strength()
	for _, held := range who.private {
		if held.id == id && held.covers(wanted) {
			return true
		}
	}
	who.privateMu.Lock()
	free := len(who.private) < maxPrivateLocks && l.strongCount(id).Load() == 0
	if free {
		who.private = append(who.private, privateLock{id, wanted})
	}
	who.privateMu.Unlock()
	return free
}

// privatelyExcludes reports whether a private lock of who is in the way of wanted.
func (who *locker) privatelyExcludes(wanted *claim) bool {
	who.privateMu.Lock()
	defer who.privateMu.Unlock()
	return slices.ContainsFunc(who.private, func(held privateLock) bool {
		return tableName(held.id) == wanted.object.name && held.conflicts(wanted.strength)
	})
}

func (l *lockTable) lockWhole(ctx context.Context, who *locker, name objectName, mode TableMode) error {
	o := l.enter(name)
	defer l.leave(o)
	if o.whole.covers(who, mode.strength()) {
		return nil
	}
	return l.acquire(ctx, &claim{owner: who, object: o, strength: mode.strength()})
}

// enter takes the mutex and returns an object. leave undoes it.
func (l *lockTable) enter(name objectName) *lockObject {
	l.mu.Lock()
	o := l.objects[name]
	if o == nil {
		if last := len(l.idle) - 1; last >= 0 {
			o, l.idle = l.idle[last], l.idle[:last]
		} else {
			o = &lockObject{}
		}
		if l.objects == nil {
			l.objects = map[objectName]*lockObject{}
		}
		o.name, l.objects[name] = name, o
	}
	o.uses++
	return o
}

func (l *lockTable) leave(o *lockObject) {
	l.unuse(o)
	l.mu.Unlock()
}

func (l *lockTable) unuse(o *lockObject) {
	if o.uses--; o.uses > 0 {
		return
	}
	delete(l.objects, o.name)
	if len(l.idle) < maxIdleObjects && !o.grew {
		l.idle = append(l.idle, o)
	}
}

// covers reports whether the list that starts at c gives who all that wanted would.
func (c *claim) covers(who *locker, wanted strength) bool {
	for ; c != nil; c = c.next {
		if c.owner == who && c.position >= 0 && c.strength.covers(wanted) {
			return true
		}
	}
	return false
}

// without returns the list that starts at c, less one claim.
func (c *claim) without(gone *claim) *claim {
	for link := &c; ; link = &(*link).next {
		if *link == gone {
			*link = gone.next
			return c
		}
	}
}

// acquire grants a claim, after waiting if need be. It needs the mutex.
func (l *lockTable) acquire(ctx context.Context, wanted *claim) error {
	who := wanted.owner
	who.wanted, who.jumps = *wanted, false
	if wanted.extent >= manyRows {
		if own := who.wanted.ownRange(); own != nil {
			who.wanted.span = wanted.span.Hull(own.span)
		}
	}
	l.countStrong(wanted, 1)
	if who.blocker = l.firstBlocker(who); who.blocker == nil {
		who.grant()
		return nil
	}
	err := l.wait(ctx, who)
	if err != nil {
		l.countStrong(wanted, -1)
	}
	return err
}

// ownRange returns the owner's newest range in the same mode. A transaction
// widens that rather than list more, which keeps the list short.
func (c *claim) ownRange() *claim {
	own := c.object.spans
	for own != nil && (own.owner != c.owner || own.mode != c.mode) {
		own = own.next
	}
	return own
}

// grant gives the locker the claim that it wants.
func (who *locker) grant() {
	o := who.wanted.object
	if who.wanted.extent >= manyRows {
		if own := who.wanted.ownRange(); own != nil && (own.position >= who.saved || own.span == who.wanted.span) {
			own.span = who.wanted.span
			return
		}
	}
	c := who.newClaim()
	*c = who.wanted
	c.position, who.claims = len(who.claims), append(who.claims, c)
	o.uses++
	switch c.extent {
	case wholeObject:
		c.next, o.whole = o.whole, c
	case oneRow:
		if o.rows == nil {
			o.rows = map[string]*claim{}
		}
		if who.rowCounts == nil {
			who.rowCounts = map[*lockObject]int{}
		}
		c.next, o.rows[c.key] = o.rows[c.key], c
		o.grew = o.grew || len(o.rows) > maxSpareClaims
		who.rowCounts[o]++
	default:
		c.next, o.spans = o.spans, c
	}
}

func (who *locker) newClaim() *claim {
	if len(who.spare) == 0 {
		block := make([]claim, min(len(who.claims)+1, maxSpareClaims))
		for i := range block {
			who.spare = append(who.spare, &block[i])
		}
	}
	last := len(who.spare) - 1
	c := who.spare[last]
	who.spare = who.spare[:last]
	return c
}

// lockMark is how many locks a transaction had at some moment.
type lockMark struct{ claims, private int }

func (who *locker) mark() lockMark {
	who.saved = len(who.claims)
	return lockMark{len(who.claims), len(who.private)}
}

// release frees the locks taken since a mark.
func (l *lockTable) release(who *locker, kept lockMark) {
	private := who.private[kept.private:]
	if len(private) > 0 {
		who.privateMu.Lock()
		who.private = who.private[:kept.private]
		who.privateMu.Unlock()
	}
	who.saved = kept.claims
	contested := func(p privateLock) bool { return l.strongCount(p.id).Load() > 0 }
	if len(who.claims) == kept.claims && !slices.ContainsFunc(private, contested) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free(who, who.claims[kept.claims:])
	clear(who.claims[kept.claims:])
	if who.claims = who.claims[:kept.claims]; kept.claims == 0 {
		clear(who.rowCounts)
		if cap(who.claims) > maxSpareClaims {
			who.claims, who.rowCounts = nil, nil
		}
	}
	for _, p := range private {
		if o := l.objects[tableName(p.id)]; o != nil {
			l.handOn(o, who)
		}
	}
}

// free takes claims off their objects, and hands them on.
func (l *lockTable) free(who *locker, claims []*claim) {
	for _, c := range claims {
		switch o := c.object; c.extent {
		case wholeObject:
			o.whole = o.whole.without(c)
			l.countStrong(c, -1)
		case oneRow:
			if rest := o.rows[c.key].without(c); rest != nil {
				o.rows[c.key] = rest
			} else {
				delete(o.rows, c.key)
			}
			who.rowCounts[o]--
		default:
			o.spans = o.spans.without(c)
		}
	}
	var last *lockObject
	for _, c := range claims {
		if c.object != last {
			last = c.object
			l.handOn(last, who)
		}
		l.unuse(last)
		if *c = (claim{}); len(who.spare) < maxSpareClaims {
			who.spare = append(who.spare, c)
		}
	}
}
