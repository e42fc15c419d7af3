package table

import (
	"math/rand/v2"
	"testing"

	"cairn/storage/keys"
	"cairn/storage/page"
)

func TestRowsWithinIsRightToTwoPages(t *testing.T) {
	view, rowKeys := eventTable(t, 10_000)
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		from := random.IntN(len(rowKeys) - 1)
		rows := 1 + random.IntN(len(rowKeys)-1-from)
		least, most := view.RowsWithin([]keys.Span{{Start: rowKeys[from], End: rowKeys[from+rows]}})
		if least > int64(rows) || most < int64(rows) || most-least > 2*page.MaxRows {
			t.Fatalf("%d rows from %d are put between %d and %d", rows, from, least, most)
		}
	}
}
