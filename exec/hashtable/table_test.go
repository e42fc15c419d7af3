package hashtable

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"cairn/sql/types"
	"cairn/storage/keys"
)

func randomVector(random *rand.Rand, t types.Type, rows, spread int) *types.Vector {
	v, slots := types.NewVector(t), rows
	switch v.Shape = types.Shape(random.IntN(3)); v.Shape {
	case types.Constant:
		slots = 1
	case types.Dictionary:
		slots = 1 + random.IntN(40)
		for range rows {
			v.Codes = append(v.Codes, uint16(random.IntN(slots)))
		}
	}
	for range slots {
		switch value := int64(random.IntN(spread)); {
		case random.IntN(20) == 0:
			v.AppendNull()
		case t.Rep == types.RepInt:
			v.Ints = append(v.Ints, value<<32)
		case t.Rep == types.RepText:
			v.Texts = append(v.Texts, strconv.FormatInt(value, 10)[1:])
		case random.IntN(2) == 0:
			v.Decimals = append(v.Decimals, types.Decimal{Coef: value})
		default:
			v.Decimals = append(v.Decimals, types.Decimal{Coef: 10 * value, Scale: 1})
		}
	}
	return v
}

func keyOf(columns []*types.Vector, row int) string {
	var key []byte
	for _, v := range columns {
		key = keys.Append(key, v, row, keys.Order{})
	}
	return string(key)
}

func TestTableAgreesWithMap(t *testing.T) {
	for _, columns := range [][]types.Type{
		{types.Int8}, {types.Text}, {types.Numeric}, {types.Text, types.Int8},
		{types.Int8, types.Text, types.Int8}, {types.Int8, types.Numeric, types.Text},
	} {
		t.Run(fmt.Sprint(columns), func(t *testing.T) {
			random, table := rand.New(rand.NewPCG(1, 2)), New(columns, true)
			for _, spread := range []int{3, 5, 1 << 20, 300} {
				table.Reset()
				ids := map[string]uint32{}
				for range 150 {
					checkBatch(t, random, table, ids, columns, spread)
				}
				checkKeys(t, table, ids, columns)
			}
		})
	}
}

func checkBatch(t *testing.T, random *rand.Rand, table *Table, ids map[string]uint32, columns []types.Type, spread int) {
	t.Helper()
	count, step := 1+random.IntN(types.BatchRows), 1+random.IntN(2)
	var vectors []*types.Vector
	for _, column := range columns {
		vectors = append(vectors, randomVector(random, column, count, spread))
	}
	var rows types.Selection
	for row := 0; row < count; row += step {
		rows = append(rows, uint16(row))
	}
	insert := random.IntN(4) > 0
	for i, got := range table.resolve(vectors, rows, insert) {
		key := keyOf(vectors, int(rows[i]))
		want, known := ids[key]
		switch {
		case !known && insert:
			ids[key] = got
		case !known && got != Absent, known && got != want:
			t.Fatalf("key %q has id %d; known %v as %d", key, got, known, want)
		}
	}
}

func checkKeys(t *testing.T, table *Table, ids map[string]uint32, columns []types.Type) {
	t.Helper()
	if table.Len() != len(ids) {
		t.Fatalf("the table has %d keys, want %d", table.Len(), len(ids))
	}
	out, arena := types.NewBatch(columns).Columns, new(types.Arena)
	table.AppendKeys(0, len(ids)/2, out, arena)
	table.AppendKeys(len(ids)/2, len(ids), out, arena)
	for id := range len(ids) {
		if got, known := ids[keyOf(out, id)]; !known || int(got) != id {
			t.Fatalf("key %d reads back as that of %d (known: %v)", id, got, known)
		}
	}
}

func BenchmarkInsert(b *testing.B) {
	for _, column := range []types.Type{types.Int8, types.Text} {
		for _, groups := range []int{60, 500, 2_000_000} {
			b.Run(fmt.Sprint(column, "/", groups), func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 2))
				batches := make([][]*types.Vector, max(16, groups/types.BatchRows))
				for i := range batches {
					v := types.NewVector(column)
					for range types.BatchRows {
						value := random.IntN(groups)
						v.Ints, v.Texts = append(v.Ints, int64(value)), append(v.Texts, fmt.Sprintf("005%015d", value))
					}
					batches[i] = []*types.Vector{v}
				}
				table := New([]types.Type{column}, true)
				for i := 0; b.Loop(); i++ {
					table.Insert(batches[i%len(batches)], types.AllRows(types.BatchRows))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/types.BatchRows, "ns/row")
			})
		}
	}
}
