package exec

import (
	"sync"

	"cairn/catalog/store"
	"cairn/exec/derive"
	"cairn/sql/plan"
	"cairn/storage/keys"
	"cairn/storage/table"
	"cairn/storage/txn"
)

const (
	// catchUpCost is that of a changed row: two fetches, and two entries sorted and written.
	catchUpCost = 6 * plan.FetchCost
	// freeBacklog is never held against an index. Later queries share the work, and it
	// counts towards an early refresh.
	freeBacklog = 10_000
)

// backlog is what a way knows of the rows that its index, which lags, has missed.
//
// A way that is taken reads the index under a patch of those rows. That gives exactly the
// entries of an index that is kept at once, so it reads on as any other: in order,
// backwards, or without the table.
type backlog struct {
	lag *plan.Lag
	// record is the index's as of recordVersion, and rows counts what is pending as of logVersion.
	record                    store.Refresh
	rows                      int64
	recordVersion, logVersion uint64
	// cost is that of the patch, less what has been spent on other ways for want of it, by
	// the statement that started at spentSince.
	cost, spent float64
	spentSince  int64
}

// measure finds the backlog of this run.
func (l *backlog) measure(run *Run) (err error) {
	if version := store.RefreshesVersion(run.View); version != l.recordVersion {
		if l.record, err = store.RefreshOf(run.View, l.lag.Index.OID); err != nil {
			return err
		}
		l.recordVersion, l.logVersion = version, 0
	}
	if log := run.View.Table(l.lag.Table.ChangeLog); log.Version() != l.logVersion {
		if l.rows, err = log.Count(l.record.PendingSpan(), plan.MaxBacklog); err != nil {
			return err
		}
		l.logVersion = log.Version()
	}
	if l.cost = 0; l.rows > freeBacklog && !run.Patches.Has(l.lag.Index.OID, l.version(run.View)) {
		if l.spentSince != run.StatementStart {
			l.spentSince, l.spent = run.StatementStart, 0
		}
		l.cost = max(0, float64(l.rows)*catchUpCost-l.spent)
	}
	return nil
}

func (l *backlog) version(view *txn.View) derive.PatchVersion {
	return derive.PatchVersion{
		Table: view.Table(l.lag.Table.OID).Version(), Log: view.Table(l.lag.Table.ChangeLog).Version(),
		Image: view.Table(l.lag.Image.OID).Version(), Generation: l.record.Generation,
	}
}

// backlogCost is what it takes before a way that has been measured can be read.
func (w *way) backlogCost() (cost float64) {
	for _, source := range w.sources {
		cost += source.backlogCost()
	}
	if w.backlog != nil {
		cost += w.backlog.cost
	}
	return cost
}

// forgo notes the cost of a way that was taken instead. A scan that runs for each row of a
// join thus comes to pay for the patch.
func (w *way) forgo(run *Run, cost float64) {
	for _, source := range w.sources {
		source.forgo(run, cost)
	}
	if l := w.backlog; l != nil && l.cost > 0 {
		l.spent += cost
		run.Patches.Charge(l.lag.Index.OID, l.rows)
	}
}

// catchUp makes the view of a way that is taken current. stats may be nil.
func (w *way) catchUp(b *builder, stats *plan.NodeStats) (err error) {
	if w.backlog == nil {
		return nil
	}
	// Writers leave the index alone, so only the table can show a conflict with them.
	if tx := b.run().Txn; tx.Isolation() == txn.Serializable {
		tx.NoteRead(w.node.Table.OID, []keys.Span{keys.All})
	}
	if w.backlog.rows > 0 {
		w.view, err = b.executor.patched.get(b, w.backlog, stats)
	}
	return err
}

// patchedIndexes holds patches until a statement ends, however often its scans are opened.
type patchedIndexes struct {
	mu   sync.Mutex
	held []patchedIndex
}

type patchedIndex struct {
	oid     uint32
	version derive.PatchVersion
	patch   *derive.Patch
	entries *table.View
}

func (p *patchedIndexes) get(b *builder, l *backlog, stats *plan.NodeStats) (*table.View, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	run, oid := b.run(), l.lag.Index.OID
	version := l.version(run.View)
	for _, held := range p.held {
		if held.oid == oid && held.version == version {
			return held.entries, nil
		}
	}
	stored, patch := run.View.Table(oid), run.Patches.Get(oid, version)
	if patch == nil {
		holder := run.Txn.DB().BeginPatch(oid, stored.Schema())
		rows, err := b.catchUp(run.View, l.lag, l.record, holder, l.lag.Index)
		if err != nil {
			holder.Rollback()
			return nil, err
		}
		if patch = run.Patches.Put(oid, version, holder, rows); stats != nil {
			stats.RowsRead += rows
		}
	}
	p.held = append(p.held, patchedIndex{oid, version, patch, patch.Over(stored)})
	return p.held[len(p.held)-1].entries, nil
}

func (p *patchedIndexes) release() {
	for _, held := range p.held {
		held.patch.Release()
	}
	p.held = nil
}
