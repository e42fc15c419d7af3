package pgcatalog

import "cairn/sql/types"

// Rows is the rows of a system relation, numbered from 0. The lists of numbers that
// it returns are ascending, and must not be changed.
type Rows struct {
	reader *Reader
	set    *rowSet
}

// rowSet is safe for any number of sessions.
type rowSet struct {
	all []int32
	// values appends a column's values in some rows to out.
	values func(r *Reader, position int, rows []int32, out *types.Vector) error
	// indexes builds, once, the index of each column, or nil if it cannot have one.
	indexes []func() *valueIndex
}

// All lists every row.
func (r *Rows) All() []int32 { return r.set.all }

// Append adds a column's values in some rows to out, which is flat.
func (r *Rows) Append(position int, rows []int32, out *types.Vector) error {
	return r.set.values(r.reader, position, rows, out)
}

// Find lists rows among which are all whose column equals the first of value.
func (r *Rows) Find(position int, value *types.Vector) []int32 {
	if value.IsNull(0) {
		return nil
	}
	index := r.set.indexes[position]()
	if index == nil {
		return r.set.all
	}
	var group int32
	var found bool
	if value.Type.Rep == types.RepInt {
		group, found = index.ints[value.Int(0)]
	} else {
		group, found = index.texts[value.Text(0)]
	}
	if !found {
		return nil
	}
	return index.rows[index.starts[group]:index.starts[group+1]]
}

// valueIndex groups rows by their value in one column.
type valueIndex struct {
	// One of these has the group of each value.
	ints  map[int64]int32
	texts map[string]int32
	// The rows of a group lie in rows, from its start up to that of the next.
	starts, rows []int32
}

// newIndex takes a flat vector of integers or texts. The arbitrary values of its NULLs
// do no harm, since whoever finds rows tests them again.
func newIndex(column *types.Vector) *valueIndex {
	x := &valueIndex{}
	var groups []int32
	if column.Type.Rep == types.RepInt {
		x.ints, groups = numberValues(column.Ints)
	} else {
		x.texts, groups = numberValues(column.Texts)
	}
	x.starts, x.rows = make([]int32, len(x.ints)+len(x.texts)+1), make([]int32, len(groups))
	for _, group := range groups {
		x.starts[group]++
	}
	for group := range x.starts[1:] {
		x.starts[group+1] += x.starts[group]
	}
	for row := len(groups) - 1; row >= 0; row-- {
		x.starts[groups[row]]--
		x.rows[x.starts[groups[row]]] = int32(row)
	}
	return x
}

// numberValues gives each distinct value a number, and lists those of all values.
func numberValues[T comparable](values []T) (numbers map[T]int32, numbered []int32) {
	numbers, numbered = map[T]int32{}, make([]int32, len(values))
	for i, value := range values {
		if i > 0 && value == values[i-1] {
			numbered[i] = numbered[i-1]
			continue
		}
		number, known := numbers[value]
		if !known {
			number = int32(len(numbers))
			numbers[value] = number
		}
		numbered[i] = number
	}
	return numbers, numbered
}
