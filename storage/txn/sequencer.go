package txn

import (
	"sync"

	"cairn/sql/pgerr"
	"cairn/storage/kv"
	"cairn/storage/table"
)

// sequencer orders every commit, the packer's too. Whoever finds it free leads:
// it applies all the requests that are waiting, writes them as one synced batch,
// and only then publishes the new state and wakes them. Requests that arrive
// meanwhile form the next group, and the first of them leads it.
type sequencer struct {
	mu      sync.Mutex
	waiting []*request
	leading bool
	// failure is set once a batch has failed. What reached the disk is then
	// unknown, so nothing more may commit until a restart has read it back.
	failure error
}

// request is one commit.
type request struct {
	apply func(*group)
	// wake receives true if the request is to lead, and false once it is done.
	wake chan bool
	err  error
}

func newRequest(apply func(*group)) *request {
	return &request{apply: apply, wake: make(chan bool, 1)}
}

// group is the commits that share one sync.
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

// commit returns once the request is durable and visible.
func (db *DB) commit(r *request) error {
	s := &db.sequencer
	s.mu.Lock()
	s.waiting = append(s.waiting, r)
	lead := !s.leading
	s.leading = true
	s.mu.Unlock()
	if !lead && !<-r.wake {
		return r.err
	}

	s.mu.Lock()
	requests := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	if s.failure == nil {
		s.failure = db.commitGroup(requests)
	}
	err := s.failure

	s.mu.Lock()
	if s.leading = len(s.waiting) > 0; s.leading {
		s.waiting[0].wake <- true
	}
	s.mu.Unlock()
	for _, follower := range requests {
		if follower != r {
			follower.err = err
			follower.wake <- false
		}
	}
	return err
}

func (db *DB) commitGroup(requests []*request) (err error) {
	defer func() {
		// Letting a panic pass would leave every later commit waiting for ever.
		if cause := recover(); cause != nil {
			err = pgerr.New(pgerr.InternalError, "could not commit: %v", cause)
		}
		if err != nil {
			db.options.Logger.Error("a commit failed, and writes are refused until a restart", "error", err)
		}
	}()
	previous := db.published.Load()
	g := group{store: db.tables, next: previous.next(), batch: db.kv.NewBatch(), drafts: map[uint32]*table.Draft{}}
	for _, r := range requests {
		r.apply(&g)
	}
	for id := range g.drafts {
		g.settle(id)
	}
	if err := g.batch.Commit(); err != nil {
		return err
	}
	if len(g.retired) > 0 {
		g.next.epoch = &epoch{}
	}
	db.published.Store(g.next)
	if len(g.retired) > 0 {
		db.reclaimer.end(previous.epoch, g.retired)
	}
	return nil
}
