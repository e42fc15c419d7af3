package txn

import (
	"slices"
	"sync"

	"cairn/sql/pgerr"
	"cairn/storage/kv"
	"cairn/storage/table"
)

// sequencer orders every commit, the packer's too. A commit makes the next state
// and joins the log under a mutex, and waits for the disk outside it, so Pebble
// syncs all that arrive meanwhile together. A state is published only once it is
// on disk, by its own commit or by a later one that woke first.
type sequencer struct {
	mu sync.Mutex
	// tip is the state after the last commit in the log.
	tip *state
	// failure is set once a batch has failed. What reached the disk is then
	// unknown, so nothing more may commit until a restart has read it back.
	failure error

	publishing sync.Mutex
	// unpublished is the commits that are waiting for the disk, oldest first.
	unpublished []*group
}

// group is the changes of one commit.
type group struct {
	store *table.Store
	next  *state
	batch kv.Batch
	// drafts holds the tables that are being changed.
	drafts  map[uint32]*table.Draft
	retired []*table.Segment
}

// draft returns a table to change, or nil if it does not exist.
func (g *group) draft(id uint32) *table.Draft {
	draft := g.drafts[id]
	if view := g.next.table(id); draft == nil && view != nil {
		draft = g.store.Edit(view)
		g.drafts[id] = draft
	}
	return draft
}

// save puts a draft in the next state and in the batch. A nil one drops the table.
func (g *group) save(id uint32, draft *table.Draft) {
	g.retired = append(g.retired, table.Save(&g.batch, id, g.next.table(id), draft)...)
	delete(g.drafts, id)
	if draft == nil {
		g.next.set(id, nil)
	} else {
		g.next.set(id, draft.View())
	}
}

// settle saves the changes so far to a table, before one that removes layers,
// so that what it removes is seen to go.
func (g *group) settle(id uint32) {
	if draft := g.drafts[id]; draft != nil {
		g.save(id, draft)
	}
}

// commit returns once what apply does is durable and visible.
func (db *DB) commit(apply func(*group)) error {
	g, err := db.sequence(apply)
	if err != nil {
		return err
	}
	if err := g.batch.Wait(); err != nil {
		db.sequencer.mu.Lock()
		defer db.sequencer.mu.Unlock()
		return db.fail(err)
	}
	db.publish(g)
	return nil
}

// fail needs the sequencer's mutex.
func (db *DB) fail(err error) error {
	if db.sequencer.failure == nil {
		db.sequencer.failure = err
		db.options.Logger.Error("a commit failed, and writes are refused until a restart", "error", err)
	}
	return err
}

func (db *DB) sequence(apply func(*group)) (g *group, err error) {
	s := &db.sequencer
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return nil, s.failure
	}
	defer func() {
		// The commit may be half applied.
		if cause := recover(); cause != nil {
			err = db.fail(pgerr.New(pgerr.InternalError, "could not commit: %v", cause))
		}
	}()
	g = &group{store: db.tables, next: s.tip.next(), batch: db.kv.NewBatch(), drafts: map[uint32]*table.Draft{}}
	apply(g)
	for id := range g.drafts {
		g.settle(id)
	}
	if len(g.retired) > 0 {
		g.next.epoch = &epoch{}
	}
	if err := g.batch.Start(); err != nil {
		return nil, db.fail(err)
	}
	s.tip = g.next
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.unpublished = append(s.unpublished, g)
	return g, nil
}

// publish shows readers a commit that is on disk, and so all of those before it.
func (db *DB) publish(last *group) {
	s := &db.sequencer
	s.publishing.Lock()
	defer s.publishing.Unlock()
	count := slices.Index(s.unpublished, last) + 1
	for _, g := range s.unpublished[:count] {
		if previous := db.published.Swap(g.next); len(g.retired) > 0 {
			db.reclaimer.end(previous.epoch, db.tables.NextLayerID(), g.retired)
		}
	}
	s.unpublished = slices.Delete(s.unpublished, 0, count)
}
