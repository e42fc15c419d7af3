package txn_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/types"
	"cairn/storage/internal/sample"
	"cairn/storage/keys"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// TestFullPagesReadAlikeInAnyCache has what the small tables of the model lack: layers whose
// pages together overfill a batch, and enough text to be coded or to overflow.
func TestFullPagesReadAlikeInAnyCache(t *testing.T) {
	for _, cacheBytes := range []int64{1, 400 << 10, 1 << 30} {
		db, err := txn.Open("", txn.Options{FS: vfs.NewMem(), CacheBytes: cacheBytes})
		must(t, err)
		w, tx := &writer{t: t, random: rand.New(rand.NewPCG(uint64(cacheBytes), 0))}, db.Begin()
		m := model{rows: map[string]map[uint16]string{}, schema: &table.Schema{
			Columns: []table.Column{{ID: 1, Type: types.Text}, {ID: 2, Type: types.Int8}, {ID: 3, Type: types.Text}, {ID: 4, Type: types.Text}},
			Key:     []table.KeyField{{Column: 0}, {Column: 1}},
		}}
		tx.ReplaceTable(w.id, m.schema)
		for _, layer := range []struct {
			op    table.Op
			every int
		}{{table.Put, 1}, {table.Merge, 2}, {table.Delete, 11}, {table.Put, 7}} {
			rows := w.drawTexts(m.schema, layer.every)
			run := db.NewRunWriter(m.schema)
			for at, key := range m.schema.Keys(rows) {
				m.write(layer.op, key, rows, at)
				must(t, run.Add(layer.op, rows, types.Selection{uint16(at)}))
			}
			segments, err := run.Finish()
			must(t, err)
			must(t, tx.AddRun(w.id, segments))
		}
		snapshot := tx.View()
		for range 3 {
			w.checkFetch(snapshot.Table(w.id), m, m.schema.Keys(w.drawTexts(m.schema, 500)))
			w.checkScan(snapshot.Table(w.id), m, []keys.Span{keys.All})
		}
		if cached := db.CachedBytes(); cached > cacheBytes {
			t.Errorf("a cache of %d bytes holds %d", cacheBytes, cached)
		}
		snapshot.Release()
		tx.Rollback()
		must(t, db.Close())
	}
}

// drawTexts returns, in key order, about one in every so many of some thousands of rows.
func (w *writer) drawTexts(schema *table.Schema, every int) *types.Batch {
	rows := schema.NewBatch()
	account, number, short, long := rows.Columns[0], rows.Columns[1], rows.Columns[2], rows.Columns[3]
	for i := range 7000 {
		if w.random.IntN(every) > 0 {
			continue
		}
		word := sample.Pick(w.random, "renewal", "pricing", "legal", "review")
		account.Texts, number.Ints = append(account.Texts, fmt.Sprintf("001%015d", i/9)), append(number.Ints, int64(i%9))
		short.Texts = append(short.Texts, fmt.Sprintf("%s of the %s at %d %s", word, word, w.random.IntN(900), word))
		long.Texts = append(long.Texts, fmt.Sprint(i, strings.Repeat(word, 8)))
		if w.random.IntN(8) == 0 {
			short.SetNull(rows.Rows)
		}
		rows.Rows++
	}
	return rows
}

func (w *writer) checkFetch(view *table.View, m model, rowKeys []string) {
	var fetcher table.Fetcher
	got, at := m.schema.NewBatch(), 0
	_, err := fetcher.Fetch(view, rowKeys, []int{0, 1, 2, 3}, got.Columns)
	must(w.t, err)
	fetcher.Close()
	for place, key := range rowKeys {
		if fetcher.Found(place) != (m.rows[key] != nil) {
			w.t.Fatalf("fetching %x found %v", key, fetcher.Found(place))
		}
		for i := 0; i < len(got.Columns) && fetcher.Found(place); i++ {
			if got, want := sample.Text(got.Columns[i], at), m.value(m.rows[key], m.schema.Columns[i]); got != want {
				w.t.Fatalf("column %d of %x is %s, want %s", i, key, got, want)
			}
		}
		at += int(types.Truth(fetcher.Found(place)))
	}
}
