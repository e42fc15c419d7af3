package txn

import (
	"slices"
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
	// number also counts the commits of the packer.
	number uint64
	births *btree.Map[uint32, uint64]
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
	next.tables, next.number = s.tables.Copy(), s.number+1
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
// it. A segment that was retired when it ended can go once there are none in it, nor in
// any earlier epoch that the segment had been begun by.
type epoch struct {
	readers atomic.Int64
	// horizon is above the id of every segment that its readers can reach.
	horizon uint64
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
func (r *reclaimer) end(e *epoch, horizon uint64, retired []*table.Segment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.horizon, e.retired = horizon, retired
	r.ended = append(r.ended, e)
}

// waiting lists the segments that are retired and not yet removed.
func (r *reclaimer) waiting() (segments []*table.Segment) {
	r.removing.Lock()
	defer r.removing.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.ended {
		segments = append(segments, e.retired...)
	}
	return segments
}

func (r *reclaimer) reclaim(store *table.Store) error {
	r.removing.Lock()
	defer r.removing.Unlock()
	unread := r.takeUnread()
	if len(unread) == 0 {
		return nil
	}
	return store.Remove(unread)
}

// takeUnread forgets the epochs that have no readers. Each of their segments passes to the
// last earlier epoch that has, if that may read it, and is otherwise returned.
func (r *reclaimer) takeUnread() (unread []*table.Segment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var read *epoch
	r.ended = slices.DeleteFunc(r.ended, func(e *epoch) bool {
		if e.readers.Load() > 0 {
			read = e
			return false
		}
		for _, segment := range e.retired {
			if read != nil && segment.ID() < read.horizon {
				read.retired = append(read.retired, segment)
			} else {
				unread = append(unread, segment)
			}
		}
		e.retired = nil
		return true
	})
	return unread
}
