package budget

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	// SmallBytes is the size up to which a message, a tree or a value is not counted.
	SmallBytes = 64 << 10
	// advanceBytes stands for what a large statement will hold without asking: small
	// quotas, and the buffers of its files and pages.
	advanceBytes = 4 << 20
	// smallKeptBytes is what a session can always keep, so that drivers go on working.
	smallKeptBytes = 128 << 10
)

// Account is what one session holds.
type Account struct {
	pool       *Pool
	held, kept int
}

// NewAccount returns an empty account. It needs no closing once its tabs are released.
func (p *Pool) NewAccount() *Account { return &Account{pool: p} }

// KeepsOthersWaiting reports whether the account holds much while a request waits.
func (a *Account) KeepsOthersWaiting() bool {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return len(a.pool.queue) > 0 && a.held > smallKeptBytes
}

// Tab is the part of an account that has one lifetime, such as a request's or a
// portal's. Goroutines may share it. A nil or zero Tab grants everything.
type Tab struct {
	account *Account
	// These change under the pool's mutex. bytes includes all the others.
	bytes, advance atomic.Int64
	peaks          [buffers]atomic.Int64
	kept           int
	// working is set once Work has taken the advance.
	working atomic.Bool
	// asking has a statement's other workers wait behind the first, which asks for them too.
	asking sync.Mutex
	// releases voids the quotas that were granted before the last.
	releases uint64
}

// Open puts an empty tab on an account.
func (t *Tab) Open(account *Account) { t.account = account }

// lock returns the pool, locked, or nil if there is no limit.
func (t *Tab) lock() *Pool {
	if t == nil || t.account == nil {
		return nil
	}
	t.account.pool.mu.Lock()
	return t.account.pool
}

// Take asks for bytes that are about to be allocated and cannot spill, and may wait
// for them until ctx ends. what names them in errors, as in "a message".
func (t *Tab) Take(ctx context.Context, bytes int, what string) error {
	p := t.lock()
	if p == nil {
		return nil
	}
	defer p.mu.Unlock()
	return p.take(ctx, request{tab: t, bytes: bytes, ceiling: p.capacity}, what)
}

// Buffer is a kind of memory that is filled again and again.
type Buffer uint8

// The buffers.
const (
	Batches Buffer = iota
	StoredValues
	ComputedValues
	Vectors
	Forms
	Input
	Row
	Savepoints
	buffers
)

var bufferNames = [buffers]string{
	Batches: "a batch of rows", StoredValues: "the values being read", ComputedValues: "the values being computed",
	Vectors: "the results of its expressions", Forms: "the value being converted", Input: "the data being received", Row: "one row", Savepoints: "another savepoint",
}

// Reach is Take for what a buffer needs beyond the most that it has needed before.
// Some of that may be allocated already.
func (t *Tab) Reach(ctx context.Context, buffer Buffer, bytes int) error {
	if bytes <= SmallBytes || t == nil || int64(bytes) <= t.peaks[buffer].Load() {
		return nil
	}
	return t.raise(ctx, buffer, bytes)
}

func (t *Tab) raise(ctx context.Context, buffer Buffer, bytes int) error {
	t.asking.Lock()
	defer t.asking.Unlock()
	p := t.lock()
	if p == nil {
		return nil
	}
	defer p.mu.Unlock()
	more := max(bytes+SmallBytes-int(t.peaks[buffer].Load()), 0)
	if err := p.take(ctx, request{tab: t, bytes: more, allocated: more / 2, ceiling: p.capacity}, bufferNames[buffer]); err != nil {
		return err
	}
	t.peaks[buffer].Add(int64(more))
	return nil
}

// Work is for a statement that has turned out to be large, and has batches of so many
// bytes. The first call on a tab waits until there is room for one more such statement.
func (t *Tab) Work(ctx context.Context, batchBytes int) error {
	if t != nil && t.account != nil && !t.working.Load() {
		if err := t.admit(ctx, batchBytes); err != nil {
			return err
		}
	}
	return t.Reach(ctx, Batches, batchBytes)
}

func (t *Tab) admit(ctx context.Context, batchBytes int) error {
	t.asking.Lock()
	defer t.asking.Unlock()
	if t.working.Load() {
		return nil
	}
	p := t.lock()
	defer p.mu.Unlock()
	advance := min(advanceBytes, p.capacity/16)
	if err := p.take(ctx, request{tab: t, bytes: advance + batchBytes, ceiling: p.capacity / 4 * 3}, "another large statement"); err != nil {
		return err
	}
	t.advance.Store(int64(advance))
	t.peaks[Batches].Add(int64(batchBytes))
	t.working.Store(true)
	return nil
}

// Settle gives back the advance that Work took, once a statement has made its first
// rows and may be left to wait for its client.
func (t *Tab) Settle() {
	if t.advance.Load() == 0 {
		return
	}
	p := t.lock()
	defer p.mu.Unlock()
	p.add(t, -int(t.advance.Swap(0)))
	p.serve()
}

// Keep asks for bytes that stay for as long as the client likes. It never waits, and
// running statements do not stand in its way.
func (t *Tab) Keep(bytes int, what string) error {
	p := t.lock()
	if p == nil {
		return nil
	}
	defer p.mu.Unlock()
	switch kept := t.account.kept + bytes; {
	case kept <= smallKeptBytes:
	case kept > p.capacity/2:
		return p.tooLarge(what)
	case p.kept+p.uncounted+bytes > p.capacity/2:
		return p.exhausted(what)
	}
	p.add(t, bytes)
	p.kept, t.account.kept, t.kept = p.kept+bytes, t.account.kept+bytes, t.kept+bytes
	return nil
}

// Release gives back all that is on the tab, which can be used again.
func (t *Tab) Release() {
	if t.bytes.Load() == 0 {
		return
	}
	p := t.lock()
	defer p.mu.Unlock()
	p.add(t, -int(t.bytes.Load()))
	p.kept, t.account.kept = p.kept-t.kept, t.account.kept-t.kept
	t.kept, t.releases = 0, t.releases+1
	t.advance.Store(0)
	t.working.Store(false)
	for i := range t.peaks {
		t.peaks[i].Store(0)
	}
	p.serve()
}
