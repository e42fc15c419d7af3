package table

import (
	"slices"

	"cairn/sql/types"
	"cairn/storage/keys"
)

// Schema is what storage knows of a table's columns. It never changes once it
// is in use.
type Schema struct {
	Columns []Column
	Key     []KeyField
}

// Column is a stored column. Rows refer to it by ID, so adding and dropping
// columns rewrites none of them.
type Column struct {
	ID   uint16
	Type types.Type
	// Missing is the constant that rows written without the column have. nil is NULL.
	Missing *types.Vector
}

// KeyField is one field of a table's key.
type KeyField struct {
	Column int // position in Schema.Columns
	Desc   bool
	// FlipsNulls puts NULL before all other values, where it is otherwise the greatest.
	FlipsNulls bool
}

// Order returns how the field sorts.
func (f KeyField) Order() keys.Order {
	return keys.Order{Desc: f.Desc, NullsFirst: f.Desc != f.FlipsNulls}
}

// Op is what a stored row does to the older rows with its key.
type Op uint8

// The operations. Their numbers are part of the storage format.
const (
	// Put replaces them.
	Put Op = iota
	// Merge replaces them too, but where it is NULL their values show through.
	Merge
	// Delete hides them. Only its key fields have values.
	Delete
)

// over returns what op amounts to together with the older one beneath it.
func (op Op) over(older Op) Op {
	if op == Merge && older != Merge {
		return Put
	}
	return op
}

// AppendKey appends the key of one of a batch of whole rows.
func (s *Schema) AppendKey(key []byte, rows *types.Batch, row int) []byte {
	for _, field := range s.Key {
		key = keys.Append(key, rows.Columns[field.Column], row, field.Order())
	}
	return key
}

// Keys returns the keys of a batch of whole rows. Only the key's columns are read.
func (s *Schema) Keys(rows *types.Batch) []string {
	encoded := make([]string, rows.Rows)
	buf := make([]byte, 0, 48*rows.Rows)
	for i := range encoded {
		start := len(buf)
		buf = s.AppendKey(buf, rows, i)
		encoded[i] = types.Freeze(buf[start:])
	}
	return encoded
}

// NewBatch returns an empty batch for whole rows.
func (s *Schema) NewBatch() *types.Batch {
	batch := &types.Batch{Columns: make([]*types.Vector, len(s.Columns))}
	for i, column := range s.Columns {
		batch.Columns[i] = types.NewVector(column.Type)
	}
	return batch
}

// keyRows returns whole rows that have the keys of rows and are otherwise NULL.
func (s *Schema) keyRows(rows *types.Batch) *types.Batch {
	bare := &types.Batch{Columns: slices.Repeat([]*types.Vector{absent}, len(s.Columns)), Rows: rows.Rows}
	for _, field := range s.Key {
		bare.Columns[field.Column] = rows.Columns[field.Column]
	}
	return bare
}

// absent stands for a column of any type, since a packed NULL has none.
var absent = types.NullOf(types.Bool)

// layout lists the ids of the columns that some rows were written with.
type layout []uint16

func (s *Schema) layout() layout {
	ids := make(layout, len(s.Columns))
	for i, column := range s.Columns {
		ids[i] = column.ID
	}
	return ids
}

// find returns where the schema's column at position lies, or -1.
func (l layout) find(s *Schema, position int) int {
	id := s.Columns[position].ID
	if position < len(l) && l[position] == id {
		return position
	}
	return slices.Index(l, id)
}

func (l layout) matches(s *Schema) bool {
	return slices.EqualFunc(l, s.Columns, func(id uint16, column Column) bool { return id == column.ID })
}

func (l layout) hasDropped(s *Schema) bool {
	kept := 0
	for position := range s.Columns {
		if l.find(s, position) >= 0 {
			kept++
		}
	}
	return kept < len(l)
}
