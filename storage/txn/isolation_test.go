package txn

import (
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

var numbers = &table.Schema{Columns: []table.Column{{ID: 1, Type: types.Int8}}, Key: []table.KeyField{{}}}

func check(t *testing.T, err error, want pgerr.Code) {
	t.Helper()
	if err == nil && want != "" || err != nil && pgerr.From(err).Code != want {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func openNumbers(t *testing.T) *DB {
	db, err := Open("data", Options{FS: vfs.NewMem()})
	check(t, err, "")
	t.Cleanup(func() { check(t, db.Close(), "") })
	tx := db.Begin()
	tx.CreateTable(1, numbers)
	check(t, tx.Commit(), "")
	return db
}

func numberRows(values ...int64) *types.Batch {
	return &types.Batch{Rows: len(values), Columns: []*types.Vector{{Type: types.Int8, Ints: values}}}
}

func keyOf(n int64) []string { return numbers.Keys(numberRows(n)) }

// beginReading starts a transaction that has read the given rows.
func beginReading(db *DB, level Isolation, read ...int64) *Txn {
	tx := db.Begin()
	tx.SetIsolation(level, false)
	tx.View().Release()
	for _, n := range read {
		tx.NoteRead(1, []keys.Span{keys.Prefix(keyOf(n)[0])})
	}
	return tx
}

func commitNumbers(tx *Txn, values ...int64) error {
	rows := numberRows(values...)
	if err := tx.Write(1, table.Put, numbers.Keys(rows), rows); err != nil {
		return err
	}
	return tx.Commit()
}

func TestHistoryIsBoundedAndMissesNoChange(t *testing.T) {
	db := openNumbers(t)
	old := beginReading(db, RepeatableRead)
	values := make([]int64, 2*maxChanges/32)
	for batch := range int64(33) {
		for i := range values {
			values[i] = batch*int64(len(values)) + int64(i)
		}
		check(t, commitNumbers(db.Begin(), values...), "")
	}
	if db.history.size > 2*maxChanges {
		t.Errorf("history holds %d keys", db.history.size)
	}
	recent := beginReading(db, RepeatableRead)
	for _, n := range []int64{0, maxChanges, 2 * maxChanges} {
		check(t, old.CheckUnchanged(1, keyOf(n)), pgerr.SerializationFailure)
		check(t, recent.CheckUnchanged(1, keyOf(n)), "")
	}
	check(t, old.CheckUnchanged(1, keyOf(-1)), "")
	old.Rollback()
	if recent.Rollback(); db.history.tables != nil {
		t.Error("history outlasts the snapshots")
	}
}

func TestSummarizedFootprintsStillShowWriteSkew(t *testing.T) {
	db := openNumbers(t)
	skewed, apart := beginReading(db, Serializable, 1), beginReading(db, Serializable, -1)
	check(t, commitNumbers(beginReading(db, Serializable, 2), 1), "")
	for n := range int64(maxFootprints + 10) {
		check(t, beginReading(db, Serializable, 10+n).Commit(), "")
	}
	if count := len(db.history.serial.committed); count > maxFootprints {
		t.Errorf("the log has %d footprints", count)
	}
	check(t, commitNumbers(skewed, 2), pgerr.SerializationFailure)
	check(t, commitNumbers(apart, -2), "")
	if count := len(db.history.serial.committed); count > 0 {
		t.Errorf("%d footprints outlast the transactions", count)
	}
}

func TestSafeSnapshotWaitsForAPivot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openNumbers(t)
		pivot := beginReading(db, Serializable, 1)
		check(t, commitNumbers(beginReading(db, Serializable), 1), "")
		reader := db.Begin()
		defer reader.Rollback()
		result := make(chan error, 1)
		go func() { result <- reader.AwaitSafeSnapshot(t.Context()) }()
		if synctest.Wait(); len(result) > 0 {
			t.Error("the reader did not wait")
		}
		check(t, commitNumbers(pivot, 2), "")
		check(t, <-result, "")
		view := reader.View()
		defer view.Release()
		if rows := view.Table(1).EstimatedRows(); rows != 2 {
			t.Errorf("the reader sees %d rows", rows)
		}
	})
}
