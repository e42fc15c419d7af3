package table

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/types"
	"cairn/storage/kv"
)

// eventTable returns a run of events, a hundred for each account, and their keys.
func eventTable(tb testing.TB, rows int) (*View, []string) {
	tb.Helper()
	files, err := kv.Open(vfs.NewMem(), "data", slog.New(slog.DiscardHandler))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = files.Close() })
	options := DefaultOptions
	options.CacheBytes = 1 << 30
	store, _, err := Open(files, options)
	if err != nil {
		tb.Fatal(err)
	}
	schema := &Schema{Key: []KeyField{{Column: 0}, {Column: 1}, {Column: 2}}}
	for i, typ := range []types.Type{types.Text, types.Int8, types.Text, types.Text, types.Int8, types.Text} {
		schema.Columns = append(schema.Columns, Column{ID: uint16(i + 1), Type: typ})
	}
	writer, batch, random := store.NewRunWriter(schema), schema.NewBatch(), rand.New(rand.NewPCG(1, 2))
	var rowKeys []string
	for i := range rows {
		batch.Reset()
		c := batch.Columns
		c[0].Texts = append(c[0].Texts, fmt.Sprintf("001%015d", i/100))
		c[1].Ints = append(c[1].Ints, 6e14+int64(i%100)*15e11+random.Int64N(1e12))
		c[2].Texts = append(c[2].Texts, fmt.Sprint("field", random.IntN(8)))
		c[3].Texts = append(c[3].Texts, fmt.Sprint(random.Uint64()))
		c[4].Ints = append(c[4].Ints, random.Int64N(1e7))
		c[5].Texts = append(c[5].Texts, fmt.Sprintf("user%d@example.com", random.IntN(rows)))
		batch.Rows, rowKeys = 1, append(rowKeys, string(schema.AppendKey(nil, batch, 0)))
		if err := writer.Add(Put, batch, types.AllRows(1)); err != nil {
			tb.Fatal(err)
		}
	}
	segments, err := writer.Finish()
	if err != nil {
		tb.Fatal(err)
	}
	draft := store.NewDraft(schema)
	draft.AddRun(segments)
	return draft.View(), rowKeys
}

func TestFindTellsEachKeyFromItsNeighbours(t *testing.T) {
	view, rowKeys := eventTable(t, 5000)
	var finder Finder
	for _, key := range rowKeys {
		// The last bytes lie beyond what a page's marks hold of a key.
		for probe, want := range map[string]bool{key: true, key[:len(key)-2] + "x\x00\x01": false} {
			if found, err := finder.Find(view, probe, nil); found != want || err != nil {
				t.Fatalf("Find(%q) = %v, %v", probe, found, err)
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	view, rowKeys := eventTable(b, 4_000_000)
	rand.Shuffle(len(rowKeys), func(i, j int) { rowKeys[i], rowKeys[j] = rowKeys[j], rowKeys[i] })
	var finder Finder
	for name, out := range map[string]*types.Batch{"key": nil, "row": view.Schema().NewBatch()} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if out != nil {
					out.Reset()
				}
				if found, err := finder.Find(view, rowKeys[i%len(rowKeys)], out); !found || err != nil {
					b.Fatal(found, err)
				}
			}
		})
	}
}

// BenchmarkFetch reads five scattered rows at a time, as a look-up through an index does.
func BenchmarkFetch(b *testing.B) {
	view, rowKeys := eventTable(b, 4_000_000)
	rand.Shuffle(len(rowKeys), func(i, j int) { rowKeys[i], rowKeys[j] = rowKeys[j], rowKeys[i] })
	for i, key := range rowKeys {
		rowKeys[i] = strings.Clone(key) // so that reading the keys does not wait for memory
	}
	var fetcher Fetcher
	out := view.Schema().NewBatch().Columns[3:]
	for i := 0; b.Loop(); i += 5 {
		if rows, err := fetcher.Fetch(view, rowKeys[i%len(rowKeys):][:5], []int{3, 4, 5}, out); rows != 5 || err != nil {
			b.Fatal(rows, err)
		}
	}
}
