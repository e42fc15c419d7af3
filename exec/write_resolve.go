package exec

import (
	"encoding/binary"
	"errors"
	"slices"

	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/row"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// resolver decides what sorted proposals write.
//
// The proposals with one key form a group, and take effect in turn. Round n of a
// batch applies the nth proposal of every group at once, so the usual batch, with
// no repeated key, is one round. Every version of a row, whether proposed, stored
// or made here, is a row of the one batch proposals.rows.
type resolver struct {
	*target
	*proposals
	action plan.ConflictAction
	update *conflictUpdate
	// blind is set if stored rows are not read.
	blind bool
	// newer is the position of Insert.Newer, or -1.
	newer int
	// duplicate is the first in the input so far. Nothing is written once there is one.
	duplicate *placeError

	firstRowID int64
	written    int64
	// returning holds the written rows by place, for RETURNING.
	returning *spill.Sorter
	// While writing a run, pages is its writer and view has the stored rows.
	pages *table.RunWriter
	view  *txn.View

	fetcher table.Fetcher
	// fetchedColumns is nil if it is enough to know that a row is stored.
	fetchedColumns []int
	fetched        *types.Batch

	groups []keyGroup
	// unfinished is the last batch's last group, if its key goes on in this one.
	unfinished    keyGroup
	unfinishedRow *types.Batch

	// round holds the groups with proposals left, and conflicts those of them that
	// have a row already.
	round, conflicts []*keyGroup
	// results lists the round's new versions, and resultPlaces their proposals' places.
	results      types.Selection
	resultPlaces []int64
	// updated is nil unless RETURNING asks which of them replace a row.
	updated *types.Vector

	selection types.Selection
	rowKeys   []string
	gathered  *types.Batch
	replaced  *types.Batch
	record    []byte
}

// keyGroup is the proposals with one key.
type keyGroup struct {
	key string
	// next and end bound the proposals that have not taken effect.
	next, end int
	// version is the key's row as things stand, if it exists, and stored its row before
	// the statement, if it had one.
	version, stored            uint16
	exists, changed, wasStored bool
}

func (b *builder) resolver(node *plan.Insert) (_ *resolver, err error) {
	r := &resolver{action: node.OnConflict, blind: mergesBlindly(node) || replacesBlindly(node), newer: slices.Index(node.Row, node.Newer)}
	if r.target, err = b.target(&node.Target); err != nil {
		return nil, err
	}
	r.proposals, r.unfinishedRow, r.gathered = newProposals(r.target, layOutProposals(node)), r.newRows(), r.newRows()
	if r.fetched = new(types.Batch); r.action != plan.SkipRow && r.action != plan.RaiseError {
		r.fetched = r.newRows()
		for position := range node.Row {
			r.fetchedColumns = append(r.fetchedColumns, position)
		}
	}
	if r.tracks() {
		r.replaced = r.newRows()
	}
	if node.Updated != nil {
		r.updated = b.frame.NewVector(types.Bool)
	}
	if node.Update != nil {
		r.update, err = b.conflictUpdate(node.Update)
	}
	return r, err
}

func (r *resolver) start(firstRowID int64) {
	r.firstRowID, r.written, r.unfinished, r.duplicate = firstRowID, 0, keyGroup{}, nil
	if run := r.builder.run(); r.node.Returning {
		r.returning = run.newSorter(run.MemoryBytes)
	}
}

func (r *resolver) release() {
	if r.returning != nil {
		r.returning.Close()
	}
	r.target.release()
	r.fetcher.Close()
	clear(r.keys)
	clear(r.rowKeys)
	clear(r.groups)
	r.arena.Shrink()
	r.returning, r.pages, r.view = nil, nil, nil
}

// resolveIntoRun packs the results into segments. The caller holds a lock on the
// keys, and took view after it.
func (r *resolver) resolveIntoRun(db *txn.DB, view *txn.View, sorted *spill.Iterator) ([]*table.Segment, error) {
	r.pages, r.view = db.NewRunWriter(view.Table(r.table.OID).Schema()), view
	defer r.pages.Discard()
	if err := r.resolveAll(sorted); err != nil || r.duplicate != nil {
		return nil, err
	}
	return r.pages.Finish()
}

func (r *resolver) resolveAll(sorted *spill.Iterator) error {
	for more := sorted.Next(); more; {
		if err := r.builder.frame.Interrupted(); err != nil {
			return err
		}
		more = r.read(r.target, sorted, r.firstRowID)
		r.formGroups()
		if err := r.findStored(); err != nil {
			return err
		}
		if err := r.applyRounds(); err != nil {
			return err
		}
		r.unfinished = keyGroup{}
		if last := r.groups[len(r.groups)-1]; more && last.key == string(withoutPlace(sorted.Key())) {
			r.unfinished, r.groups = last, r.groups[:len(r.groups)-1]
			r.unfinishedRow.Reset()
			appendBatch(r.unfinishedRow, r.rows, types.Selection{last.version, last.stored})
		}
		if err := r.writeGroups(); err != nil {
			return err
		}
	}
	return sorted.Err()
}

func (r *resolver) formGroups() {
	r.groups = r.groups[:0]
	for at, key := range r.keys {
		if at == 0 || key != r.keys[at-1] {
			r.groups = append(r.groups, keyGroup{key: key, next: at})
		}
		r.groups[len(r.groups)-1].end = at + 1
	}
	if first := &r.groups[0]; r.unfinished.exists {
		first.version, first.stored = uint16(r.rows.Rows), uint16(r.rows.Rows+1)
		first.exists, first.changed, first.wasStored = true, r.unfinished.changed, r.unfinished.wasStored
		appendBatch(r.rows, r.unfinishedRow, types.AllRows(2))
	}
}

// findStored locks the keys, and gives each group the newest stored row with its key.
func (r *resolver) findStored() error {
	switch {
	case !r.table.HasDeclaredKey():
		return nil
	case r.view != nil:
		return r.findIn(r.view)
	case r.action == plan.SkipRow:
		if settled, err := r.findAndShare(); settled || err != nil {
			return err
		}
	}
	if err := r.lock(r.keys, r.lockMode()); err != nil {
		return err
	}
	newest := r.txn().Newest()
	defer newest.Release()
	return r.findIn(newest)
}

// findAndShare looks before it locks, so that those who skip the same stored row do
// not wait for each other. It reports false if the table has changed in between.
func (r *resolver) findAndShare() (settled bool, err error) {
	newest := r.txn().Newest()
	defer newest.Release()
	if err := r.findIn(newest); err != nil {
		return false, err
	}
	for i := 0; i < len(r.groups) && err == nil; i++ {
		mode := txn.ForNoKeyUpdate
		if r.groups[i].exists {
			mode = txn.ForKeyShare
		}
		err = r.lock(r.keys[r.groups[i].next:][:1], mode)
	}
	return !r.txn().ChangedSince(newest, r.table.OID), err
}

func (r *resolver) findIn(view *txn.View) error {
	if r.blind {
		return nil
	}
	groups := r.groups
	if r.unfinished.exists {
		groups = groups[1:]
	}
	r.rowKeys = r.rowKeys[:0]
	for i := range groups {
		r.rowKeys = append(r.rowKeys, groups[i].key)
	}
	found, err := r.fetcher.Fetch(view.Table(r.table.OID), r.rowKeys, r.fetchedColumns, r.fetched.Columns)
	if err != nil {
		return err
	}
	version := r.rows.Rows
	if found > 0 && r.fetchedColumns != nil {
		appendBatch(r.rows, r.fetched, types.AllRows(found))
	}
	for i := range groups {
		g := &groups[i]
		// A group with no fetched row still names one of the batch, since it may be carried over.
		if g.version, g.exists = 0, r.fetcher.Found(i); g.exists && r.fetchedColumns != nil {
			g.version, version = uint16(version), version+1
		}
		g.stored, g.wasStored = g.version, g.exists
	}
	return nil
}

func (r *resolver) applyRounds() error {
	r.round = r.round[:0]
	for i := range r.groups {
		r.round = append(r.round, &r.groups[i])
	}
	for len(r.round) > 0 {
		r.conflicts, r.results, r.resultPlaces = r.conflicts[:0], r.results[:0], r.resultPlaces[:0]
		for _, g := range r.round {
			if g.exists {
				r.conflicts = append(r.conflicts, g)
			} else {
				r.setVersion(g, g.next)
			}
		}
		if err := r.settleConflicts(); err != nil {
			return err
		}
		if err := r.finishRound(); err != nil {
			return err
		}
		r.round = slices.DeleteFunc(r.round, func(g *keyGroup) bool {
			g.next++
			return g.next == g.end
		})
	}
	return nil
}

// setVersion records the row that a group's next proposal results in.
func (r *resolver) setVersion(g *keyGroup, version int) {
	if r.updated != nil {
		r.updated.Ints = append(r.updated.Ints[:len(r.results)], types.Truth(g.exists))
	}
	g.version, g.exists, g.changed = uint16(version), true, true
	r.results, r.resultPlaces = append(r.results, g.version), append(r.resultPlaces, r.places[g.next])
}

func (r *resolver) finishRound() error {
	// The proposer has checked every row but those that depend on a stored one.
	updates := r.action == plan.UpdateRow && len(r.conflicts) > 0
	if updates || r.action == plan.MergeRow && !r.blind {
		if err := r.regenerate(); err != nil {
			return err
		}
	}
	if updates {
		if err := r.checkResults(); err != nil {
			return err
		}
	}
	r.written += int64(len(r.results))
	for i := 0; r.returning != nil && i < len(r.results); i++ {
		r.record = binary.BigEndian.AppendUint64(r.record[:0], uint64(r.resultPlaces[i]))
		r.record = row.AppendAll(r.record, r.rows.Columns, int(r.results[i]))
		if r.updated != nil {
			r.record = row.Append(r.record, r.updated, i)
		}
		if err := r.returning.Add(r.record[:placeBytes], r.record[placeBytes:]); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) checkResults() error {
	err := r.check(r.rows, r.results)
	if failed, ok := errors.AsType[*rowError](err); ok {
		return &placeError{r.resultPlaces[failed.row], failed.cause}
	}
	return err
}

// checkMerged applies the constraints to what all the proposals of each key have made
// of its row. One of them alone may lack a field that the next gives.
func (r *resolver) checkMerged() error {
	r.results, r.resultPlaces = r.results[:0], r.resultPlaces[:0]
	for _, g := range r.groups {
		r.results, r.resultPlaces = append(r.results, g.version), append(r.resultPlaces, r.places[g.end-1])
	}
	return r.checkResults()
}

// regenerate computes the generated columns of the versions that the round has made
// from stored rows, which are the last rows.
func (r *resolver) regenerate() error {
	first := r.rows.Rows
	for i := len(r.results) - 1; i >= 0 && len(r.generated) > 0 && int(r.results[i]) >= len(r.keys); i-- {
		first--
	}
	if first == r.rows.Rows {
		return nil
	}
	r.gathered.Reset()
	appendBatch(r.gathered, r.rows, r.results[len(r.results)-(r.rows.Rows-first):])
	for i, value := range r.generated {
		values, err := value.Eval(r.gathered, nil)
		if err != nil {
			return err
		}
		v := r.rows.Columns[r.node.Generated[i].Position]
		v.SetLen(first)
		v.AppendRows(values, types.AllRows(r.gathered.Rows))
	}
	return nil
}
