package txn

import (
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"cairn/storage/table"
)

// state is every table after some commit. It never changes once published.
type state struct {
	tables      *btree.Map[uint32, *table.View]
	recentBytes int64
	epoch       *epoch
	// commits counts the transactions that have written since the store was opened.
	commits uint64
	births  *btree.Map[uint32, uint64]
	// moved is the last commit that changed the keys of rows.
	moved *moveLog
}

const tableMapDegree = 8

func newState() *state {
	return &state{tables: btree.NewMap[uint32, *table.View](tableMapDegree), births: btree.NewMap[uint32, uint64](tableMapDegree), epoch: &epoch{}, moved: &moveLog{}}
}

// next returns a copy to change. Only the sequencer may call it.
func (s *state) next() *state {
	next := *s
	next.tables = s.tables.Copy()
	return &next
}

func (s *state) table(id uint32) *table.View {
	view, _ := s.tables.Get(id)
	return view
}

// set replaces a table, or drops it if view is nil.
func (s *state) set(id uint32, view *table.View) {
	var old *table.View
	if view == nil {
		old, _ = s.tables.Delete(id)
	} else {
		old, _ = s.tables.Set(id, view)
		s.recentBytes += view.RecentBytes()
	}
	if old != nil {
		s.recentBytes -= old.RecentBytes()
	}
}

// birth is the commit that last replaced a table's rows, or zero if none has
// since the store was opened.
func (s *state) birth(id uint32) uint64 {
	commit, _ := s.births.Get(id)
	return commit
}

// noteBirth records that the newest commit replaces a table, or drops it.
func (s *state) noteBirth(id uint32, dropped bool) {
	if s.births = s.births.Copy(); dropped {
		s.births.Delete(id)
	} else {
		s.births.Set(id, s.commits)
	}
}

// pin returns the published state, whose pages stay until its epoch is released.
func (db *DB) pin() *state {
	for {
		pinned := db.published.Load()
		pinned.epoch.readers.Add(1)
		// The reclaimer may have passed the epoch just before it was counted.
		if db.published.Load().epoch == pinned.epoch {
			return pinned
		}
		pinned.epoch.readers.Add(-1)
	}
}

// epoch is a stretch of states that lost no segment. Readers count themselves on
// it, so the segments retired when it ended can go once it, and every epoch
// before it, has none.
type epoch struct {
	readers atomic.Int64
	retired []*table.Segment
}

// reclaimer removes retired segments.
type reclaimer struct {
	mu    sync.Mutex
	ended []*epoch // oldest first
	// removing is held while segments are removed, so that a caller of reclaim
	// knows that the space is back.
	removing sync.Mutex
}

// end records that e is no longer the epoch of the published state.
func (r *reclaimer) end(e *epoch, retired []*table.Segment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.retired = retired
	r.ended = append(r.ended, e)
}

func (r *reclaimer) reclaim(store *table.Store) error {
	r.removing.Lock()
	defer r.removing.Unlock()
	var unread []*table.Segment
	r.mu.Lock()
	for len(r.ended) > 0 && r.ended[0].readers.Load() == 0 {
		unread = append(unread, r.ended[0].retired...)
		r.ended[0].retired, r.ended = nil, r.ended[1:]
	}
	r.mu.Unlock()
	if len(unread) == 0 {
		return nil
	}
	return store.Remove(unread)
}
