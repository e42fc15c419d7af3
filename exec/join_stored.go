package exec

import (
	"math"
	"slices"

	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/exec/rowstore"
	"cairn/sql/budget"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// noRow is the number of no stored row.
const noRow = rowstore.NoRow

// storedRows is the right side of a join, held in memory. The rows with one key
// are chained in the order they came. Without keys, all are in one chain.
//
// They outlast the join's Close if it may be opened again with the same right
// side, as in a correlated subquery or the step of a recursion.
type storedRows struct {
	node      *plan.Join
	loaded    eval.Dependency
	rightKeys []eval.Expr
	keys      []*types.Vector
	// table numbers the keys. It is nil if there are none.
	table *hashtable.Table

	columns *rowstore.Table
	quota   budget.Quota
	// first and last are indexed by key, and next by row.
	first, last, next []uint32
	// unique is set if no chain has a second row.
	unique bool
	// matched marks the rows that a full join has paired.
	matched []bool
	rows    types.Selection
}

func (b *builder) storedRows(node *plan.Join, rightKeys []eval.Expr, loaded eval.Dependency) *storedRows {
	s := &storedRows{
		node: node, loaded: loaded, rightKeys: rightKeys, keys: make([]*types.Vector, len(rightKeys)),
		columns: rowstore.NewTable(eval.TypesOf(node.Right.Output())),
	}
	if len(s.keys) > 0 {
		s.table = hashtable.New(eval.TypesOf(node.RightKeys), false)
	}
	b.frame.OnEnd(s.release)
	return s
}

func (s *storedRows) size() int {
	if len(s.next) > noRow-2*types.BatchRows {
		return math.MaxInt
	}
	size := s.columns.Bytes() + 4*(cap(s.first)+cap(s.last)+cap(s.next))
	if s.table != nil {
		size += s.table.Bytes()
	}
	return size
}

func (s *storedRows) add(batch *types.Batch) error {
	if err := eval.List(s.rightKeys, batch, nil, s.keys); err != nil {
		return err
	}
	// A NULL equals nothing. With none in the table, none is found either.
	rows := types.AllRows(batch.Rows)
	if slices.ContainsFunc(s.keys, (*types.Vector).HasNulls) {
		if s.node.Kind == plan.FullJoin {
			s.keep(batch, s.rowsWithNull(batch, true))
		}
		rows = s.rowsWithNull(batch, false)
	}
	ids := soleGroup[:len(rows)]
	if s.table != nil {
		ids = s.table.Insert(s.keys, rows)
	}
	// If all that matters is whether a key is there, one row of it is enough.
	firstOnly := s.node.Cond == nil && (s.node.Kind == plan.SemiJoin || s.node.Kind == plan.AntiJoin)
	s.rows = types.Resize(s.rows, len(rows))
	kept, base := 0, uint32(len(s.next))
	s.next = slices.Grow(s.next, len(rows))
	for i, id := range ids {
		for int(id) >= len(s.first) {
			s.first, s.last = append(s.first, noRow), append(s.last, noRow)
		}
		row := base + uint32(kept)
		switch {
		case s.first[id] == noRow:
			s.first[id] = row
		case firstOnly:
			continue
		default:
			s.next[s.last[id]] = row
		}
		s.last[id], s.next = row, append(s.next, noRow)
		s.rows[kept] = rows[i]
		kept++
	}
	s.columns.Append(batch.Columns, s.rows[:kept])
	return nil
}

func (s *storedRows) rowsWithNull(batch *types.Batch, null bool) types.Selection {
	s.rows = s.rows[:0]
	for row := range batch.Rows {
		if eval.AnyNull(s.keys, row) == null {
			s.rows = append(s.rows, uint16(row))
		}
	}
	return s.rows
}

// keep stores rows that are in no chain.
func (s *storedRows) keep(batch *types.Batch, rows types.Selection) {
	for range rows {
		s.next = append(s.next, noRow)
	}
	s.columns.Append(batch.Columns, rows)
}

// finish must come between the last add and the first gather.
func (s *storedRows) finish() {
	if s.node.Kind == plan.FullJoin {
		s.matched = make([]bool, len(s.next))
	}
	s.unique = s.table != nil && len(s.first) == len(s.next)
}

// firstRow starts the chain of a key, which may be hashtable.Absent.
func (s *storedRows) firstRow(id uint32) uint32 {
	if int(id) < len(s.first) {
		return s.first[id]
	}
	return noRow
}

// gather returns the given rows, with NULLs for noRow.
func (s *storedRows) gather(rows []uint32, scratch *scratchBatch) []*types.Vector {
	out := scratch.empty(s.node.Right).Columns
	s.columns.Gather(rows, out)
	return out
}

// release keeps its memory if there is little, for a join that is opened often.
func (s *storedRows) release() {
	if s.table != nil {
		s.table.Reset()
	}
	s.loaded.Forget()
	s.quota.Release()
	s.columns.Reset()
	s.matched = nil
	s.first, s.last, s.next = s.first[:0], s.last[:0], s.next[:0]
	if cap(s.next)+cap(s.rows) > eval.KeptRows {
		s.first, s.last, s.next, s.rows = nil, nil, nil, nil
	}
}
