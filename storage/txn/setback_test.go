package txn_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

// openHindered opens ledgers whose packer meets hinder whenever it writes pages.
func openHindered(t *testing.T, hinder func() error) *txn.DB {
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && strings.HasPrefix(op.Path, "data/temp/") {
			return hinder()
		}
		return nil
	}))
	return openLedgers(t, txn.Options{FS: fs, Logger: slog.New(slog.DiscardHandler), GenerationBytes: 4 << 10, IdleAfter: 4 * time.Millisecond})
}

// commitUntilRefused makes commits that are small enough for the log.
func commitUntilRefused(ctx context.Context, t *testing.T, tx *txn.Txn) (err error) {
	for writer := int64(0); err == nil; writer++ {
		writeLedgers(t, tx, writer, 1)
		err = tx.CommitContext(ctx)
	}
	return err
}

func TestACommitThatWaitsForThePackerCanBeCancelled(t *testing.T) {
	var stuck sync.WaitGroup
	stuck.Add(1)
	db := openHindered(t, func() error { stuck.Wait(); return nil })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := commitUntilRefused(ctx, t, db.Begin()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	stuck.Done()
	must(t, db.Close())
}

func TestAPackerWithNoRoomRefusesCommitsUntilItHasSome(t *testing.T) {
	var hasRoom atomic.Bool
	db := openHindered(t, func() error {
		if hasRoom.Load() {
			return nil
		}
		return syscall.ENOSPC
	})
	tx := db.Begin()
	if err := commitUntilRefused(t.Context(), t, tx); pgerr.From(err).Code != pgerr.DiskFull {
		t.Errorf("got %v", err)
	}
	tx.ReplaceTable(ledgerTables, ledger)
	must(t, tx.Commit())
	hasRoom.Store(true)
	for writer := range int64(200) {
		// A fold that was failing just as the room came may still refuse one or two.
		if writeLedgers(t, tx, writer, 2); tx.Commit() != nil && writer > 10 {
			t.Fatal("commits are still refused")
		}
	}
	must(t, db.Close())
}
