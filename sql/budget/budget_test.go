package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"cairn/sql/pgerr"
)

const mb = 1 << 20

func newTab(p *Pool) *Tab {
	tab := new(Tab)
	tab.Open(p.NewAccount())
	return tab
}

// holding returns a tab that has taken so many megabytes.
func holding(t *testing.T, p *Pool, megabytes int) *Tab {
	tab := newTab(p)
	if err := tab.Take(t.Context(), megabytes*mb, "a test"); err != nil {
		t.Fatal(err)
	}
	return tab
}

// waiting starts a request, which must not be answered at once.
func waiting(t *testing.T, request func() error) <-chan error {
	t.Helper()
	answer := make(chan error, 1)
	go func() { answer <- request() }()
	if synctest.Wait(); len(answer) > 0 {
		t.Fatalf("it did not wait, and got %v", <-answer)
	}
	return answer
}

func refused(err error) bool { return err != nil && pgerr.From(err).Code == pgerr.OutOfMemory }

func TestWaitsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(100 * mb)
		first, _ := holding(t, p, 50), holding(t, p, 50)
		ctx, cancel := context.WithCancelCause(t.Context())
		take := func(ctx context.Context) func() error {
			return func() error { return newTab(p).Take(ctx, 40*mb, "a test") }
		}
		served, starved, cancelled := waiting(t, take(t.Context())), waiting(t, take(t.Context())), waiting(t, take(ctx))
		cause := errors.New("cancelled")
		if cancel(cause); !errors.Is(<-cancelled, cause) {
			t.Error("the cause was lost")
		}
		time.Sleep(Patience - time.Second)
		if first.Release(); <-served != nil {
			t.Error("the oldest was not served")
		}
		time.Sleep(2 * time.Second)
		if synctest.Wait(); len(starved) > 0 {
			t.Error("a request gave up although its queue was moving")
		}
		if err := <-starved; !refused(err) {
			t.Errorf("got %v", err)
		}
		if stats := p.Stats(); stats != (Stats{UsedBytes: 90 * mb, Refusals: 1}) {
			t.Errorf("%+v", stats)
		}
	})
}

func TestWaitsCannotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := NewPool(100*mb), time.Now()
		a, b, c := holding(t, p, 33), holding(t, p, 33), holding(t, p, 33)
		answer := waiting(t, func() error { return a.Take(t.Context(), 10*mb, "a test") })
		if !refused(b.Take(t.Context(), 10*mb, "a test")) || !refused(c.Take(t.Context(), 20*mb, "a test")) || time.Since(start) > 0 {
			t.Error("they were not refused at once")
		}
		if b.Release(); <-answer != nil {
			t.Error("the one that waited was not served")
		}
	})
}

func TestLargeStatementsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, first := NewPool(100*mb), new(Tab)
		holding(t, p, 50)
		holding(t, p, 18)
		first.Open(p.NewAccount())
		if err := errors.Join(first.Work(t.Context(), mb), first.Work(t.Context(), mb)); err != nil {
			t.Fatal(err)
		}
		second := waiting(t, func() error { return newTab(p).Work(t.Context(), mb) })
		if first.Settle(); <-second != nil {
			t.Error("a statement that waits for its client held up another")
		}
	})
}

func TestHoldersGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(100 * mb)
		first, second, holder := holding(t, p, 50), holding(t, p, 45), holding(t, p, 5)
		early := waiting(t, func() error { return newTab(p).Take(t.Context(), 40*mb, "a test") })
		late := waiting(t, func() error { return holder.Take(t.Context(), 40*mb, "a test") })
		if first.Release(); <-late != nil || len(early) > 0 {
			t.Error("the holder was not served first")
		}
		if second.Release(); <-early != nil {
			t.Error("the other was not served")
		}
	})
}

func TestQuotasLeaveRoom(t *testing.T) {
	p := NewPool(100 * mb)
	var quotas [3]Quota
	tabs := []*Tab{newTab(p), newTab(p), newTab(p)}
	for i, tab := range tabs {
		for size := 0; quotas[i].Fits(tab, size); size += SmallBytes {
			if size > 25*mb+freeQuotaBytes {
				t.Fatal("one session has more than a quarter")
			}
		}
	}
	if used := p.Stats().UsedBytes; used < 40*mb || used > 51*mb || p.Spare() > 5*mb {
		t.Errorf("%d bytes are used, and %d spare", used, p.Spare())
	}
	// A quota may be released before its tab, or after.
	quotas[0].Release()
	for i, tab := range tabs {
		tab.Release()
		quotas[i].Release()
	}
	if used := p.Stats().UsedBytes; used != 0 || p.Spare() < 20*mb {
		t.Errorf("%d bytes are left, and %d spare", used, p.Spare())
	}
	if p.SetUncounted(50 * mb); quotas[0].Fits(tabs[0], 2*mb) {
		t.Error("memory that is in use was given out")
	}
}

func TestASessionCanAlwaysKeepALittle(t *testing.T) {
	p := NewPool(100 * mb)
	if err := newTab(p).Keep(50*mb, "a test"); err != nil {
		t.Fatal(err)
	}
	if tab := newTab(p); tab.Keep(smallKeptBytes, "a test") != nil || !refused(tab.Keep(1, "a test")) {
		t.Errorf("it keeps %d bytes", tab.kept)
	}
}
