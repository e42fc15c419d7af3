package txn

import (
	"slices"
	"sync/atomic"
)

// maxMoves is how many changes of key a transaction notes. To one who was waiting for a
// row that moved after those, the row is deleted.
const maxMoves = 1 << 16

type move struct {
	table    uint32
	from, to string
}

// moveLog is the changes of key of one commit. It points forwards only, so the moves that
// a state keeps in memory are those since it.
type moveLog struct {
	moves []move
	next  atomic.Pointer[moveLog]
}

// NoteMoves records that rows leave the keys from for the keys to, one after another.
func (t *Txn) NoteMoves(id uint32, from, to []string) {
	for i := range from[:min(len(from), maxMoves-len(t.moves))] {
		t.moves = append(t.moves, move{id, from[i], to[i]})
	}
}

// noteMoves adds those of the newest commit. Only the sequencer may call it.
func (s *state) noteMoves(moves []move) {
	if len(moves) > 0 {
		log := &moveLog{moves: moves}
		s.moved.next.Store(log)
		s.moved = log
	}
}

// KeysSince returns the keys that rows of a table have in v, given their keys in an earlier
// view. A row that another has taken the place of has "".
func (v *View) KeysSince(earlier *View, id uint32, rowKeys []string) (now []string) {
	if earlier.state.moved == v.state.moved {
		return rowKeys
	}
	rowsAt := make(map[string][]int, len(rowKeys))
	for row, key := range rowKeys {
		rowsAt[key] = append(rowsAt[key], row)
	}
	now = slices.Clone(rowKeys)
	for log := earlier.state.moved; log != v.state.moved; {
		log = log.next.Load()
		for _, m := range log.moves {
			if m.table == id {
				m.apply(rowsAt, now)
			}
		}
	}
	return now
}

func (m move) apply(rowsAt map[string][]int, rowKeys []string) {
	for _, row := range rowsAt[m.to] {
		rowKeys[row] = ""
	}
	delete(rowsAt, m.to)
	for _, row := range rowsAt[m.from] {
		rowKeys[row], rowsAt[m.to] = m.to, append(rowsAt[m.to], row)
	}
	delete(rowsAt, m.from)
}
