package derive

import (
	"cairn/catalog"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/spill"
	"cairn/storage/table"
)

// maxBatchBytes ends a batch of entries early if they are long.
const maxBatchBytes = 4 << 20

// entryReader turns sorted changes back into entries, a batch at a time.
type entryReader struct {
	// entries, keys and ops are the batch. Their strings stay valid.
	entries *types.Batch
	keys    []string
	ops     types.Vector

	inKey       []catalog.KeyField
	fromValue   []*types.Vector
	headerBytes int
	sorted      *spill.Iterator
	// more is set if sorted stands on a change.
	more  bool
	arena types.Arena

	// findsClash makes it end at the first entry whose unique part is that of the one
	// before, which is then in clash.
	findsClash bool
	lastUnique string
	clash      Clash
}

func (x *Index) newReader(entries *types.Batch) entryReader {
	r := entryReader{entries: entries, ops: types.Vector{Type: types.Int2}, inKey: x.inKey, headerBytes: 1}
	if x.IsUnique() {
		r.headerBytes = uniqueHeaderBytes
	}
	for _, column := range x.inValue {
		r.fromValue = append(r.fromValue, entries.Columns[column])
	}
	return r
}

func (r *entryReader) open(sorted *spill.Iterator) { r.sorted, r.more = sorted, sorted.Next() }

// next reads a batch, and reports whether it has an entry. Unless mixed is set, all of
// them have one operation.
func (r *entryReader) next(mixed bool) bool {
	r.entries.Reset()
	r.keys, r.ops.Ints = r.keys[:0], r.ops.Ints[:0]
	for bytes := 0; r.more && len(r.keys) < types.BatchRows && bytes < maxBatchBytes; {
		current := change(r.sorted.Value())
		op := current.op()
		if !mixed && len(r.keys) > 0 && int64(op) != r.ops.Ints[0] {
			break
		}
		key, values := r.keep(r.sorted.Key(), current)
		if r.findsClash && r.clashes(key, current) {
			r.more = false
			break
		}
		// The last change to an entry stands. One is removed and then added if only the
		// form of a value changes, as from 1.0 to 1.00, or a column outside its key.
		if r.more = r.sorted.Next(); r.more && string(r.sorted.Key()) == key {
			continue
		}
		r.decode(key, values)
		r.keys, r.ops.Ints, bytes = append(r.keys, key), append(r.ops.Ints, int64(op)), bytes+len(key)+len(values)
	}
	r.entries.Rows = len(r.keys)
	return r.entries.Rows > 0
}

// keep copies a record out of the sorter.
func (r *entryReader) keep(key []byte, c change) (keptKey, values string) {
	packed := c[r.headerBytes:]
	kept := r.arena.Alloc(len(key) + len(packed))
	copy(kept[copy(kept, key):], packed)
	return types.Freeze(kept[:len(key)]), types.Freeze(kept[len(key):])
}

func (r *entryReader) decode(key, values string) {
	for _, field := range r.inKey {
		key = keys.Decode(key, field.Order(), r.entries.Columns[field.Column])
	}
	row.DecodeAll(values, r.fromValue)
}

func (r *entryReader) clashes(key string, c change) bool {
	unique := key[:c.uniqueBytes()]
	if unique != "" && unique == r.lastUnique {
		r.clash = Clash{Key: unique, Place: c.place()}
		return true
	}
	r.lastUnique = unique
	return false
}

func (r *entryReader) op() table.Op { return table.Op(r.ops.Ints[0]) }

// close returns the error that ended the changes early, if any.
func (r *entryReader) close() error {
	err := r.sorted.Err()
	r.sorted = nil
	return err
}
