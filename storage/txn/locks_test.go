package txn

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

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
	return db.Begin(), db.Begin(), db.Begin()
}

func TestLocksConflict(t *testing.T) {
	for name, test := range map[string]struct {
		first, second lockStep
		waits         bool
	}{
		"same row":                 {onRows(ReadsRow, "b"), onRows(Blind, "a", "b"), true},
		"other rows":               {onRows(ReadsRow, "b"), onRows(ReadsRow, "a", "c"), false},
		"row in a span":            {onSpan(ReadsRow, "a", "c"), onRows(Blind, "b"), true},
		"row past a span":          {onSpan(ReadsRow, "a", "c"), onRows(ReadsRow, "c"), false},
		"span over a row":          {onRows(ReadsRow, "b"), onSpan(Blind, "a", "c"), true},
		"merge during a load":      {onSpan(Blind, "a", "c"), onRows(Blind, "b"), false},
		"update during a load":     {onSpan(Blind, "a", "c"), onRows(ReadsRow, "b"), true},
		"two loads":                {onSpan(Blind, "a", "c"), onSpan(Blind, "b", "d"), false},
		"escalated range":          {onRows(ReadsRow, "a", "b", "c", "e"), onRows(ReadsRow, "d"), true},
		"escalating around a row":  {onRows(ReadsRow, "d"), onRows(ReadsRow, "a", "b", "c", "e"), false},
		"escalating onto a row":    {onRows(ReadsRow, "d"), onRows(ReadsRow, "a", "b", "c", "e", "d"), true},
		"escalating side by side":  {onRows(ReadsRow, "a", "b", "c", "d"), onRows(ReadsRow, "w", "x", "y", "z"), false},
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
		if err := errors.Join(onRows(ReadsRow, "a")(ctx, a), onRows(ReadsRow, "b")(ctx, b), onSpan(ReadsRow, "c", "d")(ctx, c)); err != nil {
			t.Fatal(err)
		}
		first, second := attempt(ctx, a, onRows(ReadsRow, "b")), attempt(ctx, b, onRows(ReadsRow, "c"))
		if err := onRows(ReadsRow, "a")(ctx, c); err == nil || pgerr.From(err).Code != pgerr.DeadlockDetected {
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
