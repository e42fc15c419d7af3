package exec

import (
	"bytes"
	"cmp"
	"container/heap"
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/spill"
)

// maxTopRows is the most rows that are kept in a heap instead of sorting all.
const maxTopRows = 1 << 16

// topRows keeps the first rows of a sort, in a heap with the last of them on top.
type topRows struct {
	wanted  int
	entries topHeap
	offered int64
	// fresh has the entries that hold a row of the current batch. Their records
	// wait for its end, by when many will have been replaced again.
	fresh []*topEntry
	bytes int

	cutoff cutoff
	// leading is the position of the first field.
	leading int
}

type topEntry struct {
	key []byte
	// record is the row. The first field comes once more before it, for the cutoff.
	record      []byte
	leadingSize int
	arrival     int64
	// row is in the current batch if the entry is fresh.
	row   int
	fresh bool
	bytes int
}

func newTopRows(wanted int, fields []sortField) *topRows {
	return &topRows{
		wanted: wanted, leading: fields[0].position,
		cutoff: cutoff{order: fields[0].order, admitsTies: len(fields) > 1},
	}
}

// offer considers a row of the current batch.
func (t *topRows) offer(key []byte, at int) {
	switch {
	case len(t.entries) < t.wanted:
		heap.Push(&t.entries, t.refill(new(topEntry), key, at))
	case bytes.Compare(key, t.entries[0].key) < 0:
		t.refill(t.entries[0], key, at)
		heap.Fix(&t.entries, 0)
	}
}

func (t *topRows) refill(entry *topEntry, key []byte, at int) *topEntry {
	t.offered++
	entry.key, entry.arrival, entry.row = append(entry.key[:0], key...), t.offered, at
	if !entry.fresh {
		entry.fresh, t.fresh = true, append(t.fresh, entry)
	}
	return entry
}

// finishBatch copies the rows that the batch has added, and moves the cutoff.
func (t *topRows) finishBatch(batch *types.Batch) {
	const entryBytes = 96
	leading := batch.Columns[t.leading]
	for _, entry := range t.fresh {
		entry.record = row.Append(entry.record[:0], leading, entry.row)
		entry.leadingSize = len(entry.record)
		entry.record = appendValues(entry.record, batch.Columns, entry.row)
		size := entryBytes + cap(entry.key) + cap(entry.record)
		t.bytes += size - entry.bytes
		entry.bytes, entry.fresh = size, false
	}
	if len(t.fresh) > 0 && len(t.entries) == t.wanted {
		last := t.entries[0]
		t.cutoff.known, t.cutoff.value.Type = true, leading.Type
		t.cutoff.value.Reset()
		row.Decode(string(last.record[:last.leadingSize]), &t.cutoff.value)
	}
	t.fresh = t.fresh[:0]
}

// moveTo adds the rows to sorter in the order that they came.
func (t *topRows) moveTo(sorter *spill.Sorter) error {
	entries := t.entries
	t.entries = nil
	slices.SortFunc(entries, func(a, b *topEntry) int { return cmp.Compare(a.arrival, b.arrival) })
	for _, entry := range entries {
		if err := sorter.Add(entry.key, entry.record[entry.leadingSize:]); err != nil {
			return err
		}
	}
	return nil
}

// topHeap implements heap.Interface.
type topHeap []*topEntry

func (h *topHeap) Len() int      { return len(*h) }
func (h *topHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *topHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	order := bytes.Compare(a.key, b.key)
	return order > 0 || order == 0 && a.arrival > b.arrival
}

func (h *topHeap) Push(entry any) {
	typed, _ := entry.(*topEntry)
	*h = append(*h, typed)
}

func (h *topHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// cutoff rejects rows by their first field alone, once enough rows are held that
// sort no later than value. A scan applies it before decoding other columns.
type cutoff struct {
	known bool
	value types.Vector
	order keys.Order
	// admitsTies is set if there are other fields to break them.
	admitsTies bool

	admitted types.Selection
}

// admit returns those of rows that may be wanted. v has a row for each of them.
func (c *cutoff) admit(v *types.Vector, rows types.Selection) types.Selection {
	if !c.known {
		return rows
	}
	c.admitted = c.admitted[:0]
	if v.Type.Rep == types.RepInt && v.Shape == types.Flat && !v.HasNulls() && !c.value.HasNulls() {
		// Inverting the bits reverses the order.
		flip := -types.Truth(c.order.Desc)
		bound := c.value.Ints[0] ^ flip
		for i, value := range v.Ints[:len(rows)] {
			if value ^= flip; value < bound || value == bound && c.admitsTies {
				c.admitted = append(c.admitted, rows[i])
			}
		}
		return c.admitted
	}
	for i, at := range rows {
		if order := builtin.Ordering(c.order).Compare(v, i, &c.value, 0); order < 0 || order == 0 && c.admitsTies {
			c.admitted = append(c.admitted, at)
		}
	}
	return c.admitted
}
