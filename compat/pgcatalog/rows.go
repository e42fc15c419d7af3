package pgcatalog

import (
	"slices"
	"sync"
	"sync/atomic"

	"cairn/sql/types"
)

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
	values  func(r *Reader, position int, rows []int32, out *types.Vector) error
	columns []searchedColumn
}

// searchedColumn is what has been learnt about a column of a rowSet.
type searchedColumn struct {
	// typ has no Def unless the column can be searched.
	typ      types.Type
	searches atomic.Int32
	index    func() *valueIndex
	distinct func() float64
}

// unindexedSearches is how often a column is searched row by row. A catalog that is being
// migrated is asked little of each version, and an index costs as much as several scans.
const unindexedSearches = 4

// All lists every row.
func (r *Rows) All() []int32 { return r.set.all }

// Append adds a column's values in some rows to out, which is flat.
func (r *Rows) Append(position int, rows []int32, out *types.Vector) error {
	return r.set.values(r.reader, position, rows, out)
}

// Find lists rows among which are all whose column equals the first of value.
func (r *Rows) Find(position int, value *types.Vector) []int32 {
	column := &r.set.columns[position]
	switch {
	case value.IsNull(0):
		return nil
	case column.typ.Def == nil:
		return r.set.all
	case column.searches.Load() < unindexedSearches && column.searches.Add(1) <= unindexedSearches:
		if value.Type.Rep == types.RepInt {
			return search(r.set, position, value.Int(0))
		}
		return search(r.set, position, value.Text(0))
	}
	return column.index().find(value)
}

// column appends to out the values of a column that can be searched, and so cannot fail.
func (s *rowSet) column(position int, rows []int32, out *types.Vector) *types.Vector {
	_ = s.values(nil, position, rows, out)
	return out
}

func search[T int64 | string](s *rowSet, position int, wanted T) (found []int32) {
	values := types.NewVector(s.columns[position].typ)
	for rows := range slices.Chunk(s.all, types.BatchRows) {
		values.Reset()
		for i, value := range *types.Slots[T](s.column(position, rows, values)) {
			if value == wanted {
				found = append(found, rows[i])
			}
		}
	}
	return found
}

// allowSearches lets a column of integers or texts be searched.
func (s *rowSet) allowSearches(position int, t types.Type) {
	column := &s.columns[position]
	column.typ = t
	column.index = sync.OnceValue(func() *valueIndex { return newIndex(s.column(position, s.all, types.NewVector(t))) })
	column.distinct = sync.OnceValue(func() float64 { return s.estimateDistinct(position) })
}

// estimateDistinct scales up the values of a sample by the share of them that it has only
// once. That misses values that lie in runs, so it also counts where a run ends.
func (s *rowSet) estimateDistinct(position int) float64 {
	const sampleRows = 400
	values := func(rows []int32) *types.Vector {
		return s.column(position, rows, types.NewVector(s.columns[position].typ))
	}
	if len(s.all) <= 2*sampleRows {
		return float64(len(newIndex(values(s.all)).starts) - 1)
	}
	sample, next := make([]int32, sampleRows), make([]int32, sampleRows)
	for i := range sample {
		// The squares keep the sample out of step with tables that are all alike.
		first, end := i*len(s.all)/sampleRows, (i+1)*len(s.all)/sampleRows
		sample[i] = int32(first + i*i%sampleRows*(end-first-1)/sampleRows)
		next[i] = sample[i] + 1
	}
	own, following := values(sample), values(next)
	starts, once, runs := newIndex(own).starts, 0.0, 1.0
	for group := range starts[1:] {
		once += when(starts[group+1]-starts[group] == 1, 1.0)
	}
	for i := range sample {
		runs += when(own.Ints != nil && own.Ints[i] != following.Ints[i] || own.Texts != nil && own.Texts[i] != following.Texts[i], 1.0)
	}
	seen, scale := float64(len(starts)-1), float64(len(s.all))/sampleRows
	return min(seen*sampleRows/(sampleRows-once+once/scale), runs*scale)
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

func (x *valueIndex) find(value *types.Vector) []int32 {
	var group int32
	var found bool
	if value.Type.Rep == types.RepInt {
		group, found = x.ints[value.Int(0)]
	} else {
		group, found = x.texts[value.Text(0)]
	}
	if !found {
		return nil
	}
	return x.rows[x.starts[group]:x.starts[group+1]]
}
