package txn

import (
	"testing"

	"cairn/storage/keys"
	"cairn/storage/table"
)

func TestOldSnapshotKeepsOnlyItsOwnSegments(t *testing.T) {
	db := openNumbers(t)
	rewrite := func() {
		check(t, commitNumbers(db.Begin(), 1, 2, 3), "")
		check(t, db.Vacuum(t.Context(), 1), "")
	}
	kept := func() (segments int) {
		db.reclaimer.mu.Lock()
		defer db.reclaimer.mu.Unlock()
		for _, e := range db.reclaimer.ended {
			segments += len(e.retired)
		}
		return segments
	}
	rewrite()
	old := db.Begin().View()
	rewrite()
	rewrite()
	first := kept()
	for range 5 {
		rewrite()
	}
	if first == 0 || kept() != first {
		t.Errorf("it kept %d segments, and then %d", first, kept())
	}
	var scanner table.Scanner
	scanner.Open(old.Table(1), []keys.Span{keys.All}, table.ScanOptions{})
	rows, err := scanner.Next()
	if check(t, err, ""); rows != 3 || scanner.Column(0, nil, numberRows().Columns[0]) != nil {
		t.Errorf("it cannot read its %d rows", rows)
	}
	old.Release()
	if rewrite(); kept() != 0 {
		t.Errorf("%d segments outlast it", kept())
	}
}
