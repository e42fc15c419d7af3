package spill_test

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/storage/internal/sample"
	"cairn/storage/kv"
	"cairn/storage/spill"
)

type record struct{ key, value []byte }

func drawRecord(random *rand.Rand, number int) record {
	key := []byte(sample.Pick(random, "", "k", "a long prefix that many keys share"))
	for range random.IntN(12) {
		key = append(key, sample.Pick[byte](random, 0, 0, 1, 'a', 0xFF))
	}
	value := strconv.AppendInt(nil, int64(number), 10)
	if random.IntN(2000) == 0 {
		value = bytes.Repeat(value, 50_000)
	}
	return record{key, value}
}

func TestSortersMergeToAStableSort(t *testing.T) {
	fs := vfs.NewMem()
	store, err := kv.Open(fs, "data", slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 0))
	// The budgets give two levels of runs, one level, and no spill.
	for _, memoryBytes := range []int{2 << 10, 200 << 10, 1 << 30} {
		var want []record
		sorters := []*spill.Sorter{spill.NewSorter(store, nil, memoryBytes), spill.NewSorter(store, nil, memoryBytes)}
		for _, sorter := range sorters {
			for range 10_000 {
				r := drawRecord(random, len(want))
				if want = append(want, r); sorter.Add(r.key, r.value) != nil {
					t.Fatal("could not add a record")
				}
			}
			sorter.Sort()
		}
		slices.SortStableFunc(want, func(a, b record) int { return bytes.Compare(a.key, b.key) })
		if first, last := spill.Bounds(sorters); !bytes.Equal(first, want[0].key) || !bytes.Equal(last, want[len(want)-1].key) {
			t.Errorf("the bounds are %q and %q", first, last)
		}
		cuts := spill.Cuts(sorters, 3)
		if len(cuts) != 2 {
			t.Errorf("got %d cuts for 3 parts", len(cuts))
		}
		var start []byte
		for _, end := range append(cuts, nil) {
			records := spill.Merge(sorters, start, end)
			for ; records.Next(); want = want[1:] {
				if !bytes.Equal(records.Key(), want[0].key) || !bytes.Equal(records.Value(), want[0].value) {
					t.Fatalf("got %q=%.20s, want %q=%.20s", records.Key(), records.Value(), want[0].key, want[0].value)
				}
			}
			if start = end; records.Err() != nil {
				t.Fatal(records.Err())
			}
		}
		if len(want) > 0 {
			t.Errorf("%d records are missing", len(want))
		}
		for _, sorter := range sorters {
			sorter.Close()
		}
	}
	if left, err := fs.List("data/temp"); err != nil || len(left) > 0 {
		t.Errorf("temporary files are left: %v, %v", left, err)
	}
	if err := store.Close(); err != nil {
		t.Error(err)
	}
}
