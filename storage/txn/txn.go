package txn

import (
	"context"

	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// Txn is a transaction: private writes and locks. One goroutine uses it at a
// time. After Commit or Rollback it is empty, and serves as the next one.
//
// The caller locks a table with LockUse before writing its rows, and with
// LockAlter before changing the table itself.
type Txn struct {
	db    *DB
	edits map[uint32]*edit
	// retired holds private segments that were folded or dropped. The
	// transaction's own views may still read them.
	retired []*table.Segment
	request *request
	locker  locker
}

// edit is what a transaction has done to one table.
type edit struct {
	// writes is nil if the table is dropped.
	writes *table.Draft
	// replaces is set if the committed rows, if any, are gone.
	replaces bool
	// merged is the last view of writes over the committed table, kept so that
	// its version holds while neither changes.
	merged, mergedBase *table.View
	mergedVersion      uint64
}

// Begin returns an empty transaction.
func (db *DB) Begin() *Txn {
	t := &Txn{db: db}
	t.request = newRequest(t.apply)
	return t
}

// DB returns the store that the transaction belongs to.
func (t *Txn) DB() *DB { return t.db }

// Wrote reports whether the transaction has changed anything.
func (t *Txn) Wrote() bool { return len(t.edits) > 0 }

// View returns the newest commit with the transaction's writes so far. Later
// writes never show in it. It must be released.
func (t *Txn) View() *View {
	view := &View{state: t.db.pin()}
	if t.Wrote() {
		view.own = make(map[uint32]*table.View, len(t.edits))
		for id, e := range t.edits {
			view.own[id] = e.view(view.state.table(id))
		}
	}
	return view
}

func (e *edit) view(committed *table.View) *table.View {
	switch {
	case e.writes == nil:
		return nil
	case e.merged != nil && e.mergedBase == committed && e.mergedVersion == e.writes.Version():
	case e.replaces:
		e.merged = e.writes.View()
	default:
		e.merged = e.writes.Over(committed)
	}
	e.mergedBase, e.mergedVersion = committed, e.writes.Version()
	return e.merged
}

// ChangedSince reports whether another transaction has committed to a table
// since the view was taken.
func (t *Txn) ChangedSince(view *View, id uint32) bool {
	then, now := view.state.table(id), t.db.published.Load().table(id)
	return then != now && (then == nil || now == nil || then.Version() != now.Version())
}

// CreateTable adds an empty table.
func (t *Txn) CreateTable(id uint32, schema *table.Schema) { t.ReplaceTable(id, schema) }

// ReplaceTable empties a table and gives it any schema. Views taken earlier
// still read the old rows.
func (t *Txn) ReplaceTable(id uint32, schema *table.Schema) {
	t.setEdit(id, &edit{writes: t.db.tables.NewDraft(schema), replaces: true})
}

// DropTable removes a table.
func (t *Txn) DropTable(id uint32) { t.setEdit(id, &edit{replaces: true}) }

// AlterTable changes a table's columns, but not its key, and keeps its rows.
func (t *Txn) AlterTable(id uint32, schema *table.Schema) { t.edit(id).writes.SetSchema(schema) }

func (t *Txn) setEdit(id uint32, e *edit) {
	if old := t.edits[id]; old != nil && old.writes != nil {
		t.retired = append(t.retired, old.writes.Segments()...)
	}
	if t.edits == nil {
		t.edits = map[uint32]*edit{}
	}
	t.edits[id] = e
}

func (t *Txn) edit(id uint32) *edit {
	if t.edits[id] == nil {
		t.setEdit(id, &edit{writes: t.db.tables.NewDraft(t.db.published.Load().table(id).Schema())})
	}
	return t.edits[id]
}

// Write stores a row under each key. rows holds whole rows, and is ignored for
// Delete. Past a budget the transaction's rows go to private pages.
func (t *Txn) Write(id uint32, op table.Op, rowKeys []string, rows *types.Batch) error {
	if len(rowKeys) == 0 {
		return nil
	}
	e := t.edit(id)
	e.writes.Write(op, rowKeys, rows)
	if e.writes.RecentBytes() < t.db.options.GenerationBytes {
		return nil
	}
	return t.pack(e)
}

// DeleteSpans deletes every row in spans, of which there are about rows.
func (t *Txn) DeleteSpans(id uint32, spans []keys.Span, rows int64) {
	t.edit(id).writes.DeleteSpans(spans, rows)
}

// AddRun writes the rows of segments, which are in key order and do not overlap.
// The transaction owns them from now on, even after an error.
func (t *Txn) AddRun(id uint32, segments []*table.Segment) error {
	if len(segments) == 0 {
		return nil
	}
	e := t.edit(id)
	e.writes.AddRun(segments)
	return t.pack(e)
}

// Discard removes segments that were never added.
func (t *Txn) Discard(segments []*table.Segment) { t.retired = append(t.retired, segments...) }

// privateMergeLayers is how many layers a transaction may pile on a table before
// it merges them itself.
const privateMergeLayers = 8

// pack turns the edit's recent rows into a run, and keeps its runs few.
func (t *Txn) pack(e *edit) error {
	store := t.db.tables
	e.writes.Seal()
	for {
		view := e.writes.View()
		options := table.FoldOptions{Partial: !e.replaces}
		fold := store.PlanPacking(view, options)
		if fold == nil && view.Layers() > privateMergeLayers {
			fold = store.PlanMerge(view, busyMergeRatio, options)
		}
		if fold == nil {
			return nil
		}
		for !fold.Done() {
			view := e.writes.View()
			written, err := fold.Write(context.Background(), view)
			if err != nil {
				return err
			}
			fold.Apply(e.writes, written)
			// The rows are the same, but a new view must not read retired segments.
			e.merged = nil
			t.retired = append(t.retired, table.Without(view.Segments(), e.writes.Segments())...)
		}
	}
}

// LargeWriteBytes is the size past which a write to a table goes straight to
// pages. In the log it would hold up the commits that share its group.
func (db *DB) LargeWriteBytes() int64 { return db.options.GenerationBytes / 8 }

// Commit makes the writes durable and visible, all or none, and frees the locks.
func (t *Txn) Commit() error {
	for id, e := range t.edits {
		if e.writes == nil {
			continue
		}
		var err error
		if e.writes.RecentBytes() > t.db.LargeWriteBytes() {
			err = t.pack(e)
		}
		if err == nil {
			err = t.db.packer.admit(id)
		}
		if err != nil {
			t.Rollback()
			return err
		}
	}
	defer t.reset()
	if !t.Wrote() && len(t.retired) == 0 {
		return nil
	}
	err := t.db.commit(t.request)
	for id := range t.edits {
		t.db.packer.noteWrite(id)
	}
	return err
}

// Rollback drops the writes and frees the locks.
func (t *Txn) Rollback() {
	for id := range t.edits {
		t.DropTable(id)
	}
	clear(t.edits)
	if len(t.retired) > 0 {
		// If this fails, the next start removes the segments.
		_ = t.db.commit(t.request)
	}
	t.reset()
}

func (t *Txn) reset() {
	t.edits, t.retired = nil, nil
	t.db.locks.releaseAll(&t.locker)
}

func (t *Txn) apply(g *group) {
	g.retired = append(g.retired, t.retired...)
	for id, e := range t.edits {
		if !e.replaces {
			g.draft(id).Absorb(e.writes, &g.batch)
			continue
		}
		g.settle(id)
		var draft *table.Draft
		if e.writes != nil {
			draft = g.store.NewDraft(e.writes.Schema())
			draft.Absorb(e.writes, &g.batch)
		}
		g.save(id, draft)
	}
}
