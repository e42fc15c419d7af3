package row_test

import (
	"math/rand/v2"
	"testing"

	"cairn/sql/types"
	"cairn/storage/internal/sample"
	"cairn/storage/row"
)

func TestOverlayFillsNullsFromTheOlderRow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		var columns []*types.Vector
		for _, columnType := range sample.Types {
			columns = append(columns, sample.Vector(random, columnType, 2, 3))
		}
		newer, older := row.AppendAll(nil, columns, 0), row.AppendAll(nil, columns, 1)
		merged := types.NewBatch(sample.Types)
		row.DecodeAll(string(row.Overlay(nil, string(newer), string(older))), merged.Columns)
		for i, v := range columns {
			want := sample.Text(v, int(types.Truth(v.IsNull(0))))
			if got := sample.Text(merged.Columns[i], 0); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}
