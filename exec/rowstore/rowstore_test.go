package rowstore_test

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/exec/rowstore"
	"cairn/sql/types"
	"cairn/storage/kv"
	"cairn/storage/row"
)

var columnTypes = []types.Type{types.Int8, types.Text, types.Numeric, types.Float8, types.Interval, types.Bpchar}

// drawBatch returns rows with about spread values in each column. If odd is set, the numerics differ in scale.
func drawBatch(random *rand.Rand, rows, spread int, odd bool) *types.Batch {
	batch := types.NewBatch(columnTypes)
	batch.Rows = rows
	for _, v := range batch.Columns {
		slots := rows
		if random.IntN(2) == 0 {
			v.Shape, slots = types.Dictionary, 1+random.IntN(1+rows/3)
			for range rows {
				v.Codes = append(v.Codes, uint16(random.IntN(slots)))
			}
		}
		for range slots {
			n := int64(random.IntN(spread) - spread/2)
			switch rep := v.Type.Rep; {
			case random.IntN(20) == 0:
				v.AppendNull()
			case rep == types.RepInt:
				v.Ints = append(v.Ints, n/4<<50+n%4)
			case rep == types.RepText:
				v.Texts = append(v.Texts, strings.Repeat("shared ", int(n&3))+strconv.Itoa(int(n/8))+strings.Repeat(" ", int(n>>2&1)))
			case rep == types.RepNumeric:
				v.Decimals = append(v.Decimals, types.Decimal{Coef: 10 * n, Scale: 2 - int32(types.Truth(odd)&n)})
			case rep == types.RepFloat:
				v.Floats = append(v.Floats, float64(n)/3)
			default:
				v.Spans = append(v.Spans, types.Span{Days: int32(n)})
			}
		}
	}
	return batch
}

// modelRow is a row's encoded key and values.
type modelRow struct{ key, values []byte }

func appendModel(rows []modelRow, batch *types.Batch, fields []rowstore.SortField) []modelRow {
	for at := range batch.Rows {
		var key []byte
		for _, field := range fields {
			key = types.AppendKey(key, batch.Columns[field.Position], at, field.Order)
		}
		rows = append(rows, modelRow{key, row.AppendAll(nil, batch.Columns, at)})
	}
	return rows
}

func drawFields(random *rand.Rand) (fields []rowstore.SortField) {
	for _, position := range random.Perm(len(columnTypes))[:1+random.IntN(3)] {
		fields = append(fields, rowstore.SortField{Position: position, Order: types.Order{Desc: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}})
	}
	return fields
}

func expectSame(t *testing.T, got, want []modelRow) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b modelRow) bool { return bytes.Equal(a.values, b.values) }) {
		t.Fatalf("the %d rows are not the %d that were expected, in their order", len(got), len(want))
	}
}

func TestTableSortsAsKeysDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	table, out := rowstore.NewTable(columnTypes), types.NewBatch(columnTypes)
	var orderer rowstore.Orderer
	for range 100 {
		var got, want []modelRow
		fields, spread := drawFields(random), 2<<random.IntN(14)
		table.Clear()
		for range 1 + random.IntN(4) {
			batch := drawBatch(random, 1+random.IntN(1<<random.IntN(12)), spread, random.IntN(6) == 0)
			table.Append(batch.Columns, types.AllRows(batch.Rows))
			want = appendModel(want, batch, fields)
		}
		slices.SortStableFunc(want, func(a, b modelRow) int { return bytes.Compare(a.key, b.key) })
		want = append(want, modelRow{values: make([]byte, len(columnTypes))})
		for rows := range slices.Chunk(append(orderer.Sort(table, fields), rowstore.NoRow), 1+random.IntN(types.BatchRows)) {
			table.Gather(rows, out.Columns)
			out.Rows = len(rows)
			got = appendModel(got, out, nil)
		}
		expectSame(t, got, want)
	}
}

func TestPartitionsKeepEachKeyTogetherAndInOrder(t *testing.T) {
	store, err := kv.Open(vfs.NewMem(), "data", slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	random := rand.New(rand.NewPCG(2, 0))
	for round := range 12 {
		var want []modelRow
		fields, from := drawFields(random), make([]*rowstore.Partitions, 2)
		for i := range from {
			from[i] = rowstore.NewPartitions(store, nil, []int{1, 300 << 10, 1 << 30}[round%3], 7)
		}
		for part := range int64(8) {
			batch := drawBatch(random, 1+random.IntN(types.BatchRows), 2<<round, random.IntN(3) == 0)
			var keys []*types.Vector
			for _, field := range fields {
				keys = append(keys, batch.Columns[field.Position])
			}
			if err := from[random.IntN(2)].Add(keys, batch.Columns, types.AllRows(batch.Rows), part); err != nil {
				t.Fatal(err)
			}
			want = appendModel(want, batch, fields)
		}
		got, homes := readPartitions(t, from, fields)
		slices.SortStableFunc(want, func(a, b modelRow) int { return homes[string(a.key)] - homes[string(b.key)] })
		expectSame(t, got, want)
		for _, partitions := range from {
			partitions.Close()
		}
	}
}

// readPartitions returns all rows, and the last partition in which each key was seen.
func readPartitions(t *testing.T, from []*rowstore.Partitions, fields []rowstore.SortField) (rows []modelRow, homes map[string]int) {
	reader, homes := rowstore.NewPartitionReader(columnTypes), map[string]int{}
	for partition := range rowstore.Fanout {
		first := len(rows)
		for reader.Open(from, partition); ; {
			batch, err := reader.Next()
			if err != nil {
				t.Fatal(err)
			}
			if batch == nil {
				break
			}
			rows = appendModel(rows, batch, fields)
		}
		for _, r := range rows[first:] {
			homes[string(r.key)] = partition
		}
	}
	return rows, homes
}
