package txn

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"cairn/sql/pgerr"
	"cairn/storage/keys"
)

type lockStep func(context.Context, *Txn) error

func onRows(mode RowMode, rowKeys ...string) lockStep {
	return func(ctx context.Context, t *Txn) error { return t.LockRows(ctx, 1, rowKeys, mode) }
}

func onSpan(mode RowMode, start, end string) lockStep {
	return func(ctx context.Context, t *Txn) error {
		return t.LockSpan(ctx, 1, keys.Span{Start: start, End: end}, mode)
	}
}

func onTable(mode TableMode) lockStep {
	return func(ctx context.Context, t *Txn) error { return t.LockTable(ctx, 1, mode) }
}

// attempt starts a step, and returns once it has ended or is waiting.
func attempt(ctx context.Context, t *Txn, step lockStep) chan error {
	result := make(chan error, 1)
	go func() { result <- step(ctx, t) }()
	synctest.Wait()
	return result
}

// newLockers returns transactions that lock ranges past two rows.
func newLockers() (a, b, c *Txn) {
	db := &DB{options: Options{RowLocks: 2}}
	return db.BeginSession(1), db.BeginSession(2), db.Begin()
}

func TestLocksConflict(t *testing.T) {
	for name, test := range map[string]struct {
		first, second lockStep
		waits         bool
	}{
		"same row":                 {onRows(ForUpdate, "b"), onRows(Blind, "a", "b"), true},
		"other rows":               {onRows(ForUpdate, "b"), onRows(ForUpdate, "a", "c"), false},
		"row in a span":            {onSpan(ForUpdate, "a", "c"), onRows(Blind, "b"), true},
		"row past a span":          {onSpan(ForUpdate, "a", "c"), onRows(ForUpdate, "c"), false},
		"span over a row":          {onRows(ForUpdate, "b"), onSpan(Blind, "a", "c"), true},
		"merge during a load":      {onSpan(Blind, "a", "c"), onRows(Blind, "b"), false},
		"update during a load":     {onSpan(Blind, "a", "c"), onRows(ForUpdate, "b"), true},
		"two loads":                {onSpan(Blind, "a", "c"), onSpan(Blind, "b", "d"), false},
		"escalated range":          {onRows(ForUpdate, "a", "b", "c", "e"), onRows(ForUpdate, "d"), true},
		"escalating around a row":  {onRows(ForUpdate, "d"), onRows(ForUpdate, "a", "b", "c", "e"), false},
		"escalating onto a row":    {onRows(ForUpdate, "d"), onRows(ForUpdate, "a", "b", "c", "e", "d"), true},
		"escalating side by side":  {onRows(ForUpdate, "a", "b", "c", "d"), onRows(ForUpdate, "w", "x", "y", "z"), false},
		"two sharers":              {onRows(ForShare, "b"), onRows(ForShare, "b"), false},
		"merge into a shared row":  {onRows(ForShare, "b"), onRows(Blind, "b"), true},
		"load around a parent":     {onRows(ForKeyShare, "b"), onSpan(Blind, "a", "c"), false},
		"delete of a parent":       {onRows(ForKeyShare, "b"), onSpan(ForUpdate, "a", "c"), true},
		"two writers":              {onTable(LockUse), onTable(LockUse), false},
		"alter during a write":     {onTable(LockUse), onTable(LockAlter), true},
		"write during an altering": {onTable(LockAlter), onTable(LockUse), true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, b, _ := newLockers()
				if err := test.first(t.Context(), a); err != nil {
					t.Fatal(err)
				}
				result := attempt(t.Context(), b, test.second)
				if waits := len(result) == 0; waits != test.waits {
					t.Errorf("waits is %v", waits)
				}
				a.Rollback()
				if err := <-result; err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestDeadlockFailsTheLastToWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, c := newLockers()
		ctx := t.Context()
		if err := errors.Join(onRows(ForUpdate, "a")(ctx, a), onRows(ForUpdate, "b")(ctx, b), onSpan(ForUpdate, "c", "d")(ctx, c)); err != nil {
			t.Fatal(err)
		}
		first, second := attempt(ctx, a, onRows(ForUpdate, "b")), attempt(ctx, b, onRows(ForUpdate, "c"))
		if err := onRows(ForUpdate, "a")(ctx, c); err == nil || pgerr.From(err).Code != pgerr.DeadlockDetected {
			t.Errorf("got %v", err)
		}
		c.Rollback()
		err := <-second
		b.Rollback()
		if err = errors.Join(err, <-first); err != nil {
			t.Error(err)
		}
	})
}

func TestWaitingAlterHoldsBackNewWritersUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, c := newLockers()
		ctx, cancel := context.WithCancel(t.Context())
		writer := attempt(t.Context(), a, onTable(LockUse))
		alter := attempt(ctx, b, onTable(LockAlter))
		sameWriter, newWriter := attempt(t.Context(), a, onTable(LockUse)), attempt(t.Context(), c, onTable(LockUse))
		if len(sameWriter) == 0 || len(newWriter) > 0 {
			t.Error("only the new writer should wait")
		}
		cancel()
		if err := <-alter; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		b.Rollback()
		if err := errors.Join(<-writer, <-sameWriter, <-newWriter); err != nil {
			t.Error(err)
		}
	})
}

func TestWaitEndsAtTheLockTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, _ := newLockers()
		b.SetLockTimeout(time.Minute)
		err := errors.Join(onTable(AccessShare)(t.Context(), a), onTable(LockAlter)(t.Context(), b))
		if err == nil || pgerr.From(err).Code != pgerr.LockNotAvailable {
			t.Errorf("got %v", err)
		}
	})
}

func TestSavepointNarrowsARange(t *testing.T) {
	a, b, _ := newLockers()
	err := onRows(ForUpdate, "a", "b", "c")(t.Context(), a)
	saved := a.Savepoint()
	if err = errors.Join(err, onRows(ForUpdate, "x")(t.Context(), a)); err != nil || b.TryLockRow(1, "m", ForShare) {
		t.Fatalf("the range was not widened: %v", err)
	}
	a.RollbackTo(saved)
	if b.TryLockRow(1, "c", ForShare) || !b.TryLockRow(1, "m", ForShare) {
		t.Error("the range is not as it was at the savepoint")
	}
}

// Transactions take random locks of every kind. No two may hold conflicting ones,
// every wait must end, and nothing may be left behind.
func TestRandomLockersExcludeEachOtherAndEnd(t *testing.T) {
	db := &DB{options: Options{RowLocks: 2}}
	var writers [2][4]atomic.Pointer[Txn]
	var group sync.WaitGroup
	for session := range int32(6) {
		group.Go(func() {
			tx, random := db.BeginSession(session+1), rand.New(rand.NewPCG(uint64(session), 1))
			defer tx.Close()
			for range 2000 {
				id, row := random.Uint32N(2), random.IntN(4)
				key := string(rune('a' + row))
				saved := tx.Savepoint()
				err := tx.LockTable(t.Context(), random.Uint32N(2), TableMode(random.IntN(8)))
				for i := 0; i < 3 && err == nil; i++ {
					err = tx.LockRows(t.Context(), id, []string{string(rune('a' + random.IntN(4)))}, RowMode(random.IntN(5)))
				}
				if random.IntN(2) == 0 {
					tx.RollbackTo(saved)
				}
				if tx.LockTable(t.Context(), id, LockUse) == nil && tx.LockRows(t.Context(), id, []string{key}, ForUpdate) == nil {
					if writers[id][row].Swap(tx) != nil || writers[id][row].Swap(nil) != tx {
						t.Error("two transactions hold one row")
					}
				}
				tx.Rollback()
			}
		})
	}
	group.Wait()
	if l := &db.locks; len(l.objects) > 0 || l.strongCount(0).Load() != 0 || l.strongCount(1).Load() != 0 {
		t.Errorf("%d objects are still locked", len(l.objects))
	}
}
