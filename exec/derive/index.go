// Package derive keeps what is derived from a table in step with it: old rows and
// new rows in, changes to an index out.
//
// An index is a table in storage. Its columns, all of which are in its key, are
// its own fields and then those of the table's key. So an entry's key ends with
// the key of its row, and the entries with equal fields lie together.
//
// One path serves a single write, a load and a build, which is a write of every
// row to an empty index:
//
//  1. Index.Add compares the entries of each old and new row, and sorts those that
//     differ. It spills as it needs to.
//  2. Changes.Verify locks the values that a unique index gains or loses, and finds
//     those that it would hold twice.
//  3. Changes.Write stores the entries, as recent rows or as a run of pages.
package derive

import (
	"bytes"
	"encoding/binary"

	"cairn/catalog"
	"cairn/catalog/store"
	"cairn/exec/eval"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

const (
	// MaxKeyBytes bounds an encoded key, since directories and locks hold keys in memory.
	MaxKeyBytes = 8 << 10
	// MaxSortBytes is a writer's largest sort buffer. A larger one saves a little
	// merging, and loses more by outgrowing the processor's cache.
	MaxSortBytes = 32 << 20
)

// Index gathers the changes to one index, on one goroutine.
type Index struct {
	*plan.Derived
	RowKeyFields []table.KeyField
	table        *catalog.Table
	frame        *eval.Frame
	encoder      *Encoder

	before, after Records
	value         []byte
	// sorter is nil while there are no changes.
	sorter *spill.Sorter
	bytes  int64

	// The rest is for the Changes that begin with this Index.
	entries *types.Batch
	keys    []string
	claims  []claim
	scanner table.Scanner
	span    [1]keys.Span
}

// NewIndex compiles an index of target, for batches that hold the input columns.
func NewIndex(compiler *eval.Compiler, target *plan.Target, node *plan.Derived, input []*plan.Column) (_ *Index, err error) {
	layout := Layout{Values: node.Values, Where: node.Where}
	for _, field := range node.Key {
		layout.Fields = append(layout.Fields, Field{node.Values[field.Column], field.Order()})
	}
	if node.IsUnique() {
		layout.Leading = len(node.Fields())
	}
	x := &Index{Derived: node, RowKeyFields: RowKeyFields(target.Table, node.RowKey), table: target.Table, frame: compiler.Frame()}
	x.entries = x.frame.NewBatch(eval.TypesOf(node.Values))
	x.encoder, err = NewEncoder(compiler, layout, input)
	return x, err
}

// Schema returns the index as storage knows it.
func (x *Index) Schema() *table.Schema {
	if x.View != nil {
		return store.SchemaOf(x.View)
	}
	schema := &table.Schema{}
	for i, value := range x.Values {
		schema.Columns = append(schema.Columns, table.Column{ID: uint16(i + 1), Type: value.Type().Stored()})
	}
	for _, field := range x.Key {
		schema.Key = append(schema.Key, table.KeyField(field))
	}
	return schema
}

// Add notes that each row of before is replaced by the same row of after. Either
// is nil if there are no such rows. places orders the rows within their statement.
func (x *Index) Add(db *txn.DB, before, after *types.Batch, places []int64) error {
	if err := x.encoder.Encode(before, &x.before); err != nil {
		return err
	}
	if err := x.encoder.Encode(after, &x.after); err != nil {
		return err
	}
	for at, place := range places {
		was, is := x.before.Row(at), x.after.Row(at)
		if bytes.Equal(was.Values, is.Values) {
			continue
		}
		if len(is.Key) > MaxKeyBytes {
			return ErrKeySize(x.table, x.Name, len(is.Key))
		}
		if err := x.add(db, table.Delete, was, place); err != nil {
			return err
		}
		if err := x.add(db, table.Put, is, place); err != nil {
			return err
		}
	}
	return nil
}

// change is the value of a sorter's record, whose key is that of an entry.
//
//	place (8 bytes) | operation (1) | size of the unique part of the key (2) | entry
type change []byte

func (c change) place() int64     { return int64(binary.BigEndian.Uint64(c)) }
func (c change) op() table.Op     { return table.Op(c[8]) }
func (c change) uniqueBytes() int { return int(binary.BigEndian.Uint16(c[9:])) }
func (c change) entry() []byte    { return c[11:] }

func (x *Index) add(db *txn.DB, op table.Op, record Record, place int64) error {
	if record.Key == nil {
		return nil
	}
	if x.sorter == nil {
		x.sorter = db.NewSorter(min(x.frame.MemoryBytes, MaxSortBytes))
	}
	var uniqueBytes uint16
	if x.IsUnique() && (record.Nulls == 0 || x.Index.NullsNotDistinct) {
		uniqueBytes = uint16(record.LeadingBytes)
	}
	x.value = append(binary.BigEndian.AppendUint64(x.value[:0], uint64(place)), byte(op))
	x.value = append(binary.BigEndian.AppendUint16(x.value, uniqueBytes), record.Values...)
	x.bytes += int64(len(record.Key) + len(x.value))
	return x.sorter.Add(record.Key, x.value)
}

// UniqueKey returns the start of the key of every entry that the one row of a batch
// would clash with, or "" if it can clash with none.
func (x *Index) UniqueKey(oneRow *types.Batch) (string, error) {
	err := x.encoder.Encode(oneRow, &x.after)
	if record := x.after.Row(0); err == nil && (record.Nulls == 0 || x.Index.NullsNotDistinct) {
		return string(record.Key[:record.LeadingBytes]), nil
	}
	return "", err
}

// Discard drops the changes, and frees all but small buffers.
func (x *Index) Discard() {
	if x.sorter != nil {
		x.sorter.Close()
	}
	x.before.Trim()
	x.after.Trim()
	x.scanner.Close()
	if x.sorter, x.bytes = nil, 0; max(cap(x.keys), cap(x.claims)) > eval.KeptRows {
		x.keys, x.claims = nil, nil
	}
}

// ErrKeySize is the error for a key of more than MaxKeyBytes.
func ErrKeySize(of *catalog.Table, index string, size int) *pgerr.Error {
	err := pgerr.New(pgerr.ProgramLimitExceeded, `index row size %d exceeds maximum %d for index "%s"`, size, MaxKeyBytes, index).
		WithHint("Use shorter values in the key, such as a hash of the long one.")
	err.Schema, err.Table = of.Schema, of.Name
	return err
}
