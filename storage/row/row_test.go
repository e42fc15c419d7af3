package row_test

import (
	"math/rand/v2"
	"slices"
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

func TestBatchesPackAsTheirRowsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var packer row.Packer
	var unpacker row.Unpacker
	for range 100 {
		rows := 1 + random.IntN(20)
		var columns, unpacked []*types.Vector
		for range 1 + random.IntN(3*types.MaxNullRun) {
			v := anyShape(random, sample.Pick(random, sample.Types...), rows)
			columns, unpacked = append(columns, v), append(unpacked, types.NewVector(v.Type))
		}
		packer.Start(columns, rows)
		packed := make([]string, rows)
		for at := range packed {
			if packed[at] = string(packer.Append(nil, at)); packed[at] != string(row.AppendAll(nil, columns, at)) {
				t.Fatalf("row %d is packed as %q", at, packed[at])
			}
		}
		unpacker.Unpack(packed, unpacked)
		for at, want := range packed {
			if got := string(row.AppendAll(nil, unpacked, at)); got != want {
				t.Fatalf("row %d is unpacked as %q, want %q", at, got, want)
			}
		}
	}
}

func anyShape(random *rand.Rand, of types.Type, rows int) *types.Vector {
	switch random.IntN(3) {
	case 0:
		return types.NullOf(of)
	case 1:
		return sample.Vector(random, of, rows, 2)
	}
	present := slices.DeleteFunc(slices.Clone(types.AllRows(rows)), func(uint16) bool { return random.IntN(3) > 0 })
	v := sample.Vector(random, of, len(present), 5)
	v.Spread(present, rows)
	return v
}
