package exec

import (
	"math"

	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// noRow is the number of no stored row.
const noRow = math.MaxUint32

// storedRows is the right side of a join, held in memory. The rows with one key
// are chained in the order they came. Without keys, all are in one chain.
type storedRows struct {
	frame               *eval.Frame
	leftKeys, rightKeys []eval.Expr
	keys                []*types.Vector
	// table numbers the keys. It is nil if there are none.
	table *hashtable.Table

	columns []*types.Vector
	arena   types.Arena
	bytes   int
	// first and last are indexed by key, and next by row.
	first, last, next []uint32
	// leftIDs has the key of each row of the batch last looked up.
	leftIDs []uint32
}

func (b *builder) storedRows(node *plan.Join) (_ *storedRows, err error) {
	s := &storedRows{
		frame: b.frame, keys: make([]*types.Vector, len(node.LeftKeys)),
		columns: b.frame.NewBatch(eval.TypesOf(node.Right.Output())).Columns,
	}
	if len(s.keys) > 0 {
		s.table = hashtable.New(eval.TypesOf(node.RightKeys), false)
	}
	if s.leftKeys, err = b.compiler.CompileList(node.LeftKeys, node.Left.Output()); err != nil {
		return nil, err
	}
	s.rightKeys, err = b.compiler.CompileList(node.RightKeys, node.Right.Output())
	return s, err
}

// load runs input and stores its rows, unless they do not fit in memory.
func (s *storedRows) load(input operator) (fits bool, err error) {
	defer input.Close()
	if err := input.Open(); err != nil {
		return false, err
	}
	for {
		batch, err := input.Next()
		if batch == nil || err != nil {
			return true, err
		}
		if s.size() > s.frame.MemoryBytes || len(s.next) > noRow-types.BatchRows {
			return false, nil
		}
		if err := s.add(batch); err != nil {
			return false, err
		}
	}
}

func (s *storedRows) size() int {
	size := s.bytes + 4*(len(s.first)+len(s.last)+len(s.next))
	if s.table != nil {
		size += s.table.Bytes()
	}
	return size
}

func (s *storedRows) add(batch *types.Batch) error {
	rows, ids := types.AllRows(batch.Rows), soleGroup[:batch.Rows]
	if s.table != nil {
		if err := eval.List(s.rightKeys, batch, nil, s.keys); err != nil {
			return err
		}
		// A NULL equals nothing. With none stored, none is found either.
		rows = make(types.Selection, 0, batch.Rows)
		for row := range batch.Rows {
			if !eval.AnyNull(s.keys, row) {
				rows = append(rows, uint16(row))
			}
		}
		ids = s.table.Insert(s.keys, rows)
	}
	for i, v := range s.columns {
		s.bytes += eval.Keep(v, batch.Columns[i], rows, &s.arena)
	}
	for _, id := range ids {
		for int(id) >= len(s.first) {
			s.first, s.last = append(s.first, noRow), append(s.last, noRow)
		}
		row := uint32(len(s.next))
		if s.first[id] == noRow {
			s.first[id] = row
		} else {
			s.next[s.last[id]] = row
		}
		s.last[id], s.next = row, append(s.next, noRow)
	}
	return nil
}

// lookUp finds the partners of a left batch.
func (s *storedRows) lookUp(batch *types.Batch) error {
	if s.table == nil {
		s.leftIDs = soleGroup[:batch.Rows]
		return nil
	}
	if err := eval.List(s.leftKeys, batch, nil, s.keys); err != nil {
		return err
	}
	s.leftIDs = s.table.Find(s.keys, types.AllRows(batch.Rows))
	return nil
}

// firstPartner starts the chain for a row of the batch last looked up.
func (s *storedRows) firstPartner(leftRow int) uint32 {
	if id := int(s.leftIDs[leftRow]); id < len(s.first) {
		return s.first[id]
	}
	return noRow
}

// gather makes out the given rows, with NULLs for noRow.
func (s *storedRows) gather(rows []uint32, out []*types.Vector) {
	for i, v := range out {
		v.Reset()
		for _, row := range rows {
			if row == noRow {
				v.AppendNull()
			} else {
				v.AppendRow(s.columns[i], int(row))
			}
		}
	}
}

func (s *storedRows) release() {
	if s.table != nil {
		s.table.Reset()
	}
	for _, v := range s.columns {
		*v = types.Vector{Type: v.Type}
	}
	s.first, s.last, s.next, s.leftIDs, s.arena, s.bytes = nil, nil, nil, nil, types.Arena{}, 0
}
