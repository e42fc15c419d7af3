package keys_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"testing"

	"cairn/sql/types"
	"cairn/storage/internal/sample"
	"cairn/storage/keys"
)

type field struct {
	values *types.Vector
	order  keys.Order
}

const sampleRows = 40

// forEachKeyShape gives test keys of one to three fields, of every mix of types
// and orders.
func forEachKeyShape(test func(fields []field)) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 400 {
		fields := make([]field, 1+random.IntN(3))
		for i := range fields {
			// Few distinct values make ties, so that later fields decide.
			distinct := sample.Vector(random, sample.Pick(random, sample.Types...), sample.Pick(random, 3, sampleRows), 8)
			values := types.NewVector(distinct.Type)
			for range sampleRows {
				values.AppendRow(distinct, random.IntN(distinct.Len()))
			}
			fields[i] = field{values, keys.Order{Desc: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}}
		}
		test(fields)
	}
}

func encode(fields []field, row int) (key []byte) {
	for _, f := range fields {
		key = keys.Append(key, f.values, row, f.order)
	}
	return key
}

func compareRows(fields []field, i, j int) int {
	for _, f := range fields {
		order := cmp.Compare(types.Truth(f.values.IsNull(i)), types.Truth(f.values.IsNull(j)))
		if f.order.NullsFirst {
			order = -order
		}
		if order == 0 && !f.values.IsNull(i) {
			if order = types.Compare(f.values, i, f.values, j); f.order.Desc {
				order = -order
			}
		}
		if order != 0 {
			return cmp.Compare(order, 0)
		}
	}
	return 0
}

func TestKeysSortAsValues(t *testing.T) {
	forEachKeyShape(func(fields []field) {
		for i := range sampleRows {
			for j := range i {
				a, b := encode(fields, i), encode(fields, j)
				if got, want := bytes.Compare(a, b), compareRows(fields, i, j); got != want {
					t.Fatalf("%x and %x compare as %d, want %d", a, b, got, want)
				}
			}
		}
	})
}

func TestKeysDecodeToEqualValues(t *testing.T) {
	forEachKeyShape(func(fields []field) {
		for row := range sampleRows {
			rest := string(encode(fields, row))
			for _, f := range fields {
				got := types.NewVector(f.values.Type)
				rest = keys.Decode(rest, f.order, got)
				same := sample.Text(got, 0) == sample.Text(f.values, row)
				equal := !got.IsNull(0) && !f.values.IsNull(row) && types.Compare(got, 0, f.values, row) == 0
				if !same && (keys.Exact(got.Type) || !equal) {
					t.Fatalf("%s came back as %s", sample.Text(f.values, row), sample.Text(got, 0))
				}
			}
			if rest != "" {
				t.Fatalf("%x was left over", rest)
			}
		}
	})
}

func TestPrefixBoundsItsKeys(t *testing.T) {
	forEachKeyShape(func(fields []field) {
		for length := range len(fields) + 1 {
			span := keys.Prefix(string(encode(fields[:length], 0)))
			for row := range sampleRows {
				key, got := string(encode(fields, row)), 0
				if key < span.Start {
					got = -1
				} else if key >= span.End {
					got = 1
				}
				if want := compareRows(fields[:length], row, 0); got != want {
					t.Fatalf("%x lies at %d of %x, want %d", key, got, span, want)
				}
			}
		}
	})
}

func TestSpanSetsAgreeWithTheirPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	point := func() string { return string(rune('a' + random.IntN(12))) }
	draw := func() (spans []keys.Span) {
		for range random.IntN(5) {
			spans = append(spans, keys.Span{Start: point(), End: point()})
		}
		return spans
	}
	covers := func(spans []keys.Span, key string) (count int) {
		for _, span := range spans {
			count += int(types.Truth(span.Contains(key)))
		}
		return count
	}
	for range 5000 {
		raw, holes, within, key := draw(), keys.Normalize(draw()), keys.Span{Start: point(), End: point()}, point()
		want := min(covers(raw, key), 1)
		spans := keys.Normalize(raw)
		if covers(spans, key) != want ||
			covers(keys.Subtract(spans, holes), key) != want&^covers(holes, key) ||
			covers(keys.Clip(spans, within), key) != want&covers([]keys.Span{within}, key) {
			t.Fatalf("wrong at %s for %v, holes %v, within %v", key, spans, holes, within)
		}
	}
}
