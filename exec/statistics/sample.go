package statistics

import (
	"hash/maphash"
	"math"

	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// A sample is stretches of consecutive rows, from places spread over the table.
const (
	samplePlaces = 64
	sampleRows   = 16 << 10
	sampleBytes  = 4 << 20
)

// tally counts the values of a sample.
type tally struct {
	seed   maphash.Seed
	counts map[uint64]int32
	// pairs counts the values that follow another, and changes those that differ from it.
	rows, nulls, pairs, changes float64
	least, greatest             float64
	encoded                     []byte
}

// sampleColumn describes a column from a bounded number of a view's local rows. sorted
// is set if the rows are in its order.
func sampleColumn(view *table.View, position int, t types.Type, sorted bool) (plan.ColumnStatistics, error) {
	rows, local := view.EstimatedRows(), view.LocalSpans()
	_, localRows := view.RowsWithin(local)
	parts := view.Split(local, int(localRows/samplePlaces)+1)
	found := tally{seed: maphash.MakeSeed(), counts: map[uint64]int32{}, least: math.Inf(1), greatest: math.Inf(-1)}
	var scanner table.Scanner
	defer scanner.Close()
	values := types.NewVector(t)
	for i, part := range parts {
		// The last part is read from its end, where a growing column has its greatest value.
		wanted := max(1, sampleRows/len(parts))
		scanner.Open(view, part, table.ScanOptions{FirstRows: min(wanted, 16), Reverse: i > 0 && i == len(parts)-1})
		for bytes := 0; wanted > 0 && bytes < sampleBytes/len(parts); {
			count, err := scanner.Next()
			if count = min(count, wanted); count > 0 && err == nil {
				err = scanner.Column(position, types.AllRows(count), values)
			}
			if err != nil {
				return plan.ColumnStatistics{}, err
			}
			if count == 0 {
				break
			}
			wanted, bytes = wanted-count, bytes+found.add(values, count)
		}
	}
	return found.describe(float64(rows), sorted), nil
}

// add counts consecutive rows, and returns their size.
func (t *tally) add(values *types.Vector, rows int) (bytes int) {
	var previous uint64
	for row := range rows {
		if t.rows++; values.IsNull(row) {
			t.nulls++
			continue
		}
		t.encoded = keys.Append(t.encoded[:0], values, row, keys.Order{})
		hash := maphash.Bytes(t.seed, t.encoded)
		t.counts[hash]++
		if row > 0 {
			t.pairs, t.changes = t.pairs+1, t.changes+float64(types.Truth(hash != previous))
		}
		if magnitude, ok := plan.Magnitude(values, row); ok {
			t.least, t.greatest = min(t.least, magnitude), max(t.greatest, magnitude)
		}
		previous, bytes = hash, bytes+len(t.encoded)
	}
	return bytes
}

// describe scales the sample up to a table of so many rows.
func (t *tally) describe(tableRows float64, sorted bool) (s plan.ColumnStatistics) {
	if t.rows > 0 {
		s.NullShare = t.nulls / t.rows
	}
	if t.least < t.greatest {
		s.Least, s.Greatest = t.least, t.greatest
	}
	seen, sampled := float64(len(t.counts)), t.rows-t.nulls
	if sampled == 0 {
		return s
	}
	values := max(tableRows*(1-s.NullShare), sampled)
	if sorted && t.pairs > 0 {
		// Each change is a new value, and they come as often elsewhere.
		s.Distinct = max(seen, values*t.changes/t.pairs)
		return s
	}
	// Haas and Stokes's estimator: the more values came only once, the more were missed.
	var once float64
	for _, count := range t.counts {
		once += float64(types.Truth(count == 1))
	}
	s.Distinct = min(values, sampled*seen/(sampled-once+once*sampled/values))
	return s
}
