// Package budget shares a server's memory among its sessions.
//
// Only what is large is counted, and in steps, so a small statement never comes
// here. Whoever is about to hold much asks for it, in one of four ways. Each may
// fill the Pool to its own level, so that the easier to refuse leave room for the rest:
//
//	            for                                up to  past that
//	Quota.Fits  sorts, groups, joins, write sets   1/2    they spill
//	Tab.Keep    prepared statements, cursors       1/2    53200
//	Tab.Work    the batches of a large statement   3/4    it waits its turn
//	Tab.Take    messages, trees, long values       all    it waits, or 53200
//
// One session may hold half of the pool, and so may all that wait, together. Any
// waiter can therefore go on once the others are done, and waits cannot deadlock.
package budget

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cairn/sql/pgerr"
)

// Patience is how long a wait lasts while none ahead of it is served.
// What it waits for may be held by an idle client.
const Patience = 20 * time.Second

// Pool is the memory that all sessions may hold together.
type Pool struct {
	capacity int
	// spare is what Spare returns. It is written only when it changes by much.
	spare atomic.Int64

	// mu guards the rest, and the counts of every Account, Tab and Quota.
	mu sync.Mutex
	// used includes kept, but not uncounted.
	used, kept, uncounted int
	queue                 []*request
	refusals              int64
}

// request is for more bytes on a tab, if the pool is then no fuller than ceiling.
type request struct {
	tab            *Tab
	bytes, ceiling int
	// allocated is about how many of the bytes it holds while it waits.
	allocated int
	// served is closed when they are granted. moved is set when an earlier request is.
	served chan struct{}
	moved  bool
}

// NewPool returns a pool of so many bytes.
func NewPool(bytes int) *Pool {
	p := &Pool{capacity: bytes}
	p.noteSpare()
	return p
}

// Stats is the state of a pool.
type Stats struct {
	UsedBytes int
	// Waiting is the requests that wait now, and Refusals all that have failed.
	Waiting  int
	Refusals int64
}

// Stats returns the state of the pool.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Stats{UsedBytes: p.used, Waiting: len(p.queue), Refusals: p.refusals}
}

// Capacity is the size of the pool.
func (p *Pool) Capacity() int { return p.capacity }

// Spare is about the most that an operator that starts now should plan to hold.
func (p *Pool) Spare() int { return int(p.spare.Load()) }

// SetUncounted withholds bytes that the process has been measured to use, and that
// nobody has asked for.
func (p *Pool) SetUncounted(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.uncounted = bytes
	p.serve()
}

func (p *Pool) noteSpare() {
	spare := int64(max((p.capacity/2-p.used-p.uncounted)/2, smallQuotaBytes))
	if known := p.spare.Load(); spare > known+known/8 || spare < known-known/8 {
		p.spare.Store(spare)
	}
}

func (p *Pool) hasRoom(bytes, ceiling int) bool { return p.used+p.uncounted+bytes <= ceiling }

// add puts bytes on a tab, or takes them off.
func (p *Pool) add(t *Tab, bytes int) {
	p.used += bytes
	t.account.held += bytes
	t.bytes.Add(int64(bytes))
	p.noteSpare()
}

// serve grants the waiting requests that there is room for, in their order.
func (p *Pool) serve() {
	p.noteSpare()
	moved := false
	p.queue = slices.DeleteFunc(p.queue, func(r *request) bool {
		if r.moved = r.moved || moved; !p.hasRoom(r.bytes, r.ceiling) {
			return false
		}
		p.add(r.tab, r.bytes)
		close(r.served)
		moved = true
		return true
	})
}

func (p *Pool) takeNow(r request, what string) error {
	switch {
	case r.tab.account.held+r.bytes > p.capacity/2:
		return p.tooLarge(what)
	case !p.hasRoom(r.bytes, r.ceiling):
		return p.exhausted(what)
	}
	p.add(r.tab, r.bytes)
	return nil
}

// take grants a request now or later. It needs p.mu, which it frees while it waits.
func (p *Pool) take(ctx context.Context, r request, what string) error {
	held := r.tab.account.held
	if p.hasRoom(r.bytes, r.ceiling) || held+max(r.bytes, r.allocated+p.heldByWaiters()) > p.capacity/2 {
		return p.takeNow(r, what)
	}
	waiting := &request{tab: r.tab, bytes: r.bytes, ceiling: r.ceiling, allocated: r.allocated, served: make(chan struct{}), moved: true}
	p.enqueue(waiting)
	for waiting.moved && ctx.Err() == nil {
		waiting.moved = false
		p.mu.Unlock()
		select {
		case <-waiting.served:
		case <-ctx.Done():
		case <-time.After(Patience):
		}
		if p.mu.Lock(); !slices.Contains(p.queue, waiting) {
			return nil
		}
	}
	p.queue = slices.DeleteFunc(p.queue, func(other *request) bool { return other == waiting })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.exhausted(what)
}

// enqueue puts sessions that are in the middle of something ahead of those that are to
// begin. They free memory by finishing, and often locks.
func (p *Pool) enqueue(r *request) {
	begins := func(r *request) bool { return r.tab.account.held == r.tab.account.kept }
	place := slices.IndexFunc(p.queue, begins)
	if place < 0 || begins(r) {
		place = len(p.queue)
	}
	p.queue = slices.Insert(p.queue, place, r)
}

func (p *Pool) heldByWaiters() (bytes int) {
	for _, r := range p.queue {
		bytes += r.tab.account.held + r.allocated
	}
	return bytes
}

func (p *Pool) refusal() *pgerr.Error {
	p.refusals++
	return pgerr.New(pgerr.OutOfMemory, "out of memory")
}

func (p *Pool) tooLarge(what string) error {
	return p.refusal().
		WithDetail("With %s, the session would need more than the %d MB that one session may use.", what, p.capacity/2>>20).
		WithHint("Work in smaller parts, close unused cursors and prepared statements, or start the server with more --memory.")
}

func (p *Pool) exhausted(what string) error {
	return p.refusal().
		WithDetail("There is no room for %s in the %d MB that all sessions share.", what, p.capacity>>20).
		WithHint("Try again when fewer large statements are running, or start the server with more --memory.")
}
