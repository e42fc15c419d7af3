package table

import (
	"slices"

	"github.com/tidwall/btree"

	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
)

// recent is one generation of rows that are not yet in pages.
type recent struct {
	tree   *btree.BTreeG[record]
	layout layout
	// bytes counts every write, overwritten or not, since the log keeps them all.
	bytes int64
	// logEntries is how many commits the generation's log holds.
	logEntries uint64
	// sealed sends later writes to a new generation, so that this one can be
	// packed and dropped whole.
	sealed bool
}

// record is a key and its row, in one allocation.
type record struct {
	data    string
	keySize uint32
	op      Op
}

const (
	// Small nodes keep the path that each commit copies short.
	treeDegree = 12
	// recordOverheadBytes is a record's share of the tree.
	recordOverheadBytes = 40
)

func (r record) key() string { return r.data[:r.keySize] }
func (r record) row() string { return r.data[r.keySize:] }

func pivot(key string) record { return record{data: key, keySize: uint32(len(key))} }

func newRecent(columns layout) *recent {
	less := func(a, b record) bool { return a.key() < b.key() }
	return &recent{tree: btree.NewBTreeGOptions(less, btree.Options{Degree: treeDegree, NoLocks: true}), layout: columns}
}

// fork returns a layer of recent rows that can be written while l is read. Only
// the one writer of l may call it.
func (l *layer) fork() *layer {
	forked, rows := *l, *l.recent
	rows.tree = rows.tree.Copy()
	forked.recent = &rows
	return &forked
}

func (r *recent) add(added record) { r.addNear(added, nil) }

// addNear is add for one of a series in key order, which share a hint.
func (r *recent) addNear(added record, hint *btree.PathHint) {
	r.bytes += int64(len(added.data)) + recordOverheadBytes
	older, replaced := r.tree.SetHint(added, hint)
	if !replaced || added.op != Merge {
		return
	}
	data := append(make([]byte, 0, len(added.data)+len(older.row())), added.key()...)
	added.data, added.op = types.Freeze(row.Overlay(data, added.row(), older.row())), Merge.over(older.op)
	r.tree.SetHint(added, hint)
}

// addAll adds the rows of a transaction.
func (r *recent) addAll(writes *recent) {
	if r.tree.Len() == 0 && writes.tree.Len() > 1 {
		r.tree, r.bytes = writes.tree.Copy(), r.bytes+writes.bytes
		return
	}
	hint := hintFor(writes.tree.Len())
	writes.tree.Scan(func(next record) bool {
		r.addNear(next, hint)
		return true
	})
}

// hintFor returns a hint if so many rows are enough to repay it.
func hintFor(rows int) *btree.PathHint {
	if rows < treeDegree {
		return nil
	}
	return new(btree.PathHint)
}

// maskAll deletes spans that held the given number of rows.
func (l *layer) maskAll(spans []keys.Span, rows int64) {
	if len(spans) == 0 {
		return
	}
	for _, span := range spans {
		l.recent.clear(span)
		l.recent.bytes += int64(len(span.Start)+len(span.End)) + recordOverheadBytes
	}
	l.masks = keys.Normalize(slices.Concat(l.masks, spans))
	l.maskedRows += rows
}

func (r *recent) clear(span keys.Span) {
	var doomed []record
	for {
		if doomed = r.read(doomed[:0], span, false, types.BatchRows); len(doomed) == 0 {
			return
		}
		for _, each := range doomed {
			r.tree.Delete(each)
		}
	}
}

// read appends up to limit records from one end of span, in ascending order.
func (r *recent) read(records []record, span keys.Span, fromEnd bool, limit int) []record {
	if !fromEnd {
		r.tree.Ascend(pivot(span.Start), func(next record) bool {
			if next.key() >= span.End {
				return false
			}
			records = append(records, next)
			return len(records) < limit
		})
		return records
	}
	r.tree.Descend(pivot(span.End), func(next record) bool {
		if next.key() < span.Start {
			return false
		}
		if next.key() != span.End {
			records = append(records, next)
		}
		return len(records) < limit
	})
	slices.Reverse(records)
	return records
}
