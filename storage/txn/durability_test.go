package txn_test

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/kv"
	"cairn/storage/kv/crashtest"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// A ledger's rows are (writer, commit, row).
var ledger = &table.Schema{
	Columns: []table.Column{{ID: 1, Type: types.Int8}, {ID: 2, Type: types.Int8}, {ID: 3, Type: types.Int8}},
	Key:     []table.KeyField{{Column: 2}, {Column: 0}, {Column: 1, Desc: true}},
}

const ledgerTables = 2

func openLedgers(t *testing.T, options txn.Options) *txn.DB {
	db, err := txn.Open("data", options)
	must(t, err)
	tx := db.Begin()
	for id := range uint32(ledgerTables) {
		tx.CreateTable(id, ledger)
	}
	must(t, tx.Commit())
	return db
}

// commitRows is the size of a commit. Every fourth is a load.
func commitRows(commit int64) int {
	if commit%4 == 0 {
		return 200
	}
	return 3
}

// writeLedgers writes the same rows to each ledger.
func writeLedgers(t *testing.T, tx *txn.Txn, writer, commit int64) {
	rows := &types.Batch{Rows: commitRows(commit), Columns: []*types.Vector{
		types.ConstantOf(types.Int8, writer), types.ConstantOf(types.Int8, commit), types.NewVector(types.Int8),
	}}
	for row := range int64(rows.Rows) {
		rows.Columns[2].Ints = append(rows.Columns[2].Ints, row)
	}
	for id := range uint32(ledgerTables) {
		if commit%4 != 0 {
			must(t, tx.Write(id, table.Put, ledger.Keys(rows), rows))
			continue
		}
		run := tx.DB().NewRunWriter(ledger)
		must(t, run.Add(table.Put, rows, types.AllRows(rows.Rows)))
		segments, err := run.Finish()
		must(t, err)
		must(t, tx.AddRun(id, segments))
	}
}

// readLedgers counts the rows of each writer's commits, in all ledgers together.
func readLedgers(t *testing.T, db *txn.DB) map[[2]int64]int {
	view := db.Begin().View()
	defer view.Release()
	counts, rows := map[[2]int64]int{}, ledger.NewBatch()
	var scanner table.Scanner
	for id := range uint32(ledgerTables) {
		scanner.Open(view.Table(id), []keys.Span{keys.All}, table.ScanOptions{})
		for {
			count, err := scanner.Next()
			if must(t, err); count == 0 {
				break
			}
			must(t, scanner.Columns(rows))
			for at := range count {
				counts[[2]int64{rows.Columns[0].Int(at), rows.Columns[1].Int(at)}]++
			}
		}
	}
	return counts
}

// TestPowerCutLosesNothingSeen cuts the power again and again in the midst of
// commits, loads and packing. Whatever was acknowledged or read must survive,
// and every commit must be whole or absent.
func TestPowerCutLosesNothingSeen(t *testing.T) {
	random, fs := rand.New(rand.NewPCG(1, 0)), crashtest.New()
	options := txn.Options{
		FS: fs, Logger: slog.New(slog.DiscardHandler),
		PageRows: 32, SegmentBytes: 1000, FoldStepRows: 300, GenerationBytes: 2 << 10, IdleAfter: 4 * time.Millisecond,
	}
	db := openLedgers(t, options)
	var acknowledged [3]atomic.Int64
	var writers sync.WaitGroup
	tick := make(chan struct{})
	for writer := range int64(len(acknowledged)) {
		writers.Go(func() {
			tx := db.Begin()
			for range tick {
				writeLedgers(t, tx, writer, acknowledged[writer].Load()+1)
				must(t, tx.Commit())
				acknowledged[writer].Add(1)
			}
		})
	}
	for range 25 {
		for range 1 + random.IntN(6) {
			tick <- struct{}{}
		}
		mustSurvive := readLedgers(t, db)
		for writer := range acknowledged {
			for commit := range acknowledged[writer].Load() {
				mustSurvive[[2]int64{int64(writer), commit + 1}] = 0
			}
		}
		options.FS = fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(2) * random.IntN(100), RNG: random})
		recovered, err := txn.Open("data", options)
		must(t, err)
		survived := readLedgers(t, recovered)
		for commit := range mustSurvive {
			if survived[commit] == 0 {
				t.Errorf("commit %v is lost", commit)
			}
		}
		for commit, rows := range survived {
			if want := ledgerTables * commitRows(commit[1]); rows != want {
				t.Errorf("commit %v has %d rows of %d", commit, rows, want)
			}
		}
		must(t, recovered.Close())
	}
	close(tick)
	writers.Wait()
	must(t, db.Close())
}

func TestFailedSyncIsNeitherAcknowledgedNorVisible(t *testing.T) {
	var failing atomic.Bool
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if failing.Load() && strings.HasSuffix(op.Path, ".log") && op.Kind == errorfs.OpFileSyncData {
			return errorfs.ErrInjected
		}
		return nil
	}))
	db := openLedgers(t, txn.Options{FS: fs, Logger: slog.New(slog.DiscardHandler)})
	tx := db.Begin()
	for _, fail := range []bool{true, false} {
		failing.Store(fail)
		writeLedgers(t, tx, 0, 1)
		if tx.Commit() == nil {
			t.Error("a commit succeeded after the log had failed")
		}
	}
	if seen := readLedgers(t, db); len(seen) > 0 {
		t.Errorf("readers see %v", seen)
	}
	if db.Close() == nil {
		t.Error("closing did not report the failed log")
	}
}

func storedSegments(t *testing.T, fs vfs.FS) (count int) {
	store, err := kv.Open(fs, "data", slog.New(slog.DiscardHandler))
	must(t, err)
	must(t, store.Walk([]byte("p"), []byte("q"), func(key, _ []byte) ([]byte, error) {
		count += int(types.Truth(strings.HasSuffix(string(key), "\xff\xff\xff\xff")))
		return nil, nil
	}))
	must(t, store.Close())
	return count
}

func TestUnusedSegmentsAreRemoved(t *testing.T) {
	fs := crashtest.New()
	db := openLedgers(t, txn.Options{FS: fs})
	tx := db.Begin()
	for commit := range int64(6) {
		writeLedgers(t, tx, 0, commit)
		must(t, tx.Commit())
	}
	writeLedgers(t, tx, 1, 0)
	crashed := fs.CrashClone(vfs.CrashCloneCfg{})
	tx.Rollback()
	vacuumAndCount := func(db *txn.DB, fs vfs.FS) {
		for id := range uint32(ledgerTables) {
			must(t, db.Vacuum(t.Context(), id))
		}
		must(t, db.Close())
		if count := storedSegments(t, fs); count != ledgerTables {
			t.Errorf("%d segments are stored for %d small tables", count, ledgerTables)
		}
	}
	vacuumAndCount(db, fs)
	db, err := txn.Open("data", txn.Options{FS: crashed})
	must(t, err)
	vacuumAndCount(db, crashed)
}

func TestBoundsSkipPages(t *testing.T) {
	db := openLedgers(t, txn.Options{FS: vfs.NewMem(), PageRows: 10})
	tx := db.Begin()
	writeLedgers(t, tx, 0, 0)
	view := tx.View()
	var scanner table.Scanner
	only := table.Bound{Column: 2, Span: keys.Prefix(string(keys.AppendInt(nil, 55)))}
	scanner.Open(view.Table(0), []keys.Span{keys.All}, table.ScanOptions{Bounds: []table.Bound{only}})
	for _, want := range []int{10, 0} {
		if rows, err := scanner.Next(); rows != want || err != nil {
			t.Errorf("got %d rows and %v, want %d", rows, err, want)
		}
	}
	view.Release()
	tx.Rollback()
	must(t, db.Close())
}

func TestOtherFormatsAreRefused(t *testing.T) {
	for format, want := range map[byte]string{txn.FormatVersion + 1: "use a newer release", txn.FormatVersion - 1: "no release has had"} {
		fs := vfs.NewMem()
		store, err := kv.Open(fs, "data", slog.Default())
		must(t, err)
		batch := store.NewBatch()
		batch.Set([]byte("format"), []byte{format})
		must(t, batch.Commit())
		must(t, store.Close())
		if _, err := txn.Open("data", txn.Options{FS: fs}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("format %d: got %v", format, err)
		}
	}
}
