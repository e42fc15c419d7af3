package ddl

import (
	"context"
	"slices"

	"cairn/catalog"
	"cairn/exec/derive"
	"cairn/sql/bind"
	"cairn/sql/plan"
)

// buildConcurrently saves a draft whose last index is new, while others write the table.
//
//  1. The index is committed, empty and Building, so every later statement keeps it.
//  2. Once the earlier writers have ended it is emptied again, since they may have
//     outdated its entries. From here on it has the last change to each entry.
//  3. The entries of a snapshot are laid beneath those changes, which makes it whole.
//
// If that fails the index is dropped here, or else at the next start.
func (d *draft) buildConcurrently() error {
	index := &d.Indexes[len(d.Indexes)-1]
	index.Building = true
	if err := d.save(); err != nil {
		return err
	}
	if err := d.Run.Txn.CommitAndGoOn(); err != nil {
		return err
	}
	d.Run.Progress.Begin("CREATE INDEX CONCURRENTLY", d.OID, index.OID)
	defer d.Run.Progress.End()
	empty := d.Run.Txn.Savepoint()
	if err := d.fillBeneathWriters(index); err != nil {
		d.Run.Txn.RollbackTo(empty)
		d.abandonIndex(d.Table, index.OID)
		return err
	}
	// The build has waited for all who knew of an index that was retired before it.
	_, err := d.publish(d.Table, func(next *catalog.Table) { next.Indexes[len(next.Indexes)-1].Building, next.Retired = false, nil })
	return err
}

func (d *draft) fillBeneathWriters(index *catalog.Index) error {
	run := d.Run
	// A hollow index is not searched for duplicates, as one with outdated entries must not be.
	if err := run.Txn.DB().Hollow(index.OID); err != nil {
		return err
	}
	if err := run.Progress.AwaitWriters(run.Cancel, run.Txn, d.OID, derive.WaitingToBuild); err != nil {
		return err
	}
	if index.Lags() {
		// Writers only log their keys, which is all that a refresh needs of them.
		return d.advance(d.Table, index, d.rebuild)
	}
	if err := run.Txn.DB().Hollow(index.OID); err != nil {
		return err
	}
	if err := d.perform(bind.BuildIndex(d.bindEnv(), d.Table, index, plan.UnderlayStored)); err != nil {
		return err
	}
	return d.noteBuilt(d.Table, index)
}

// publish commits an edit of a descriptor whose rows stay as they are, even for a
// canceled statement.
func (c *change) publish(table *catalog.Table, edit func(*catalog.Table)) (*catalog.Table, error) {
	next := table.Clone()
	edit(next)
	if err := c.Store.Edit(context.WithoutCancel(c.Run.Cancel), c.Run.Txn).Replace(table, next); err != nil {
		return nil, err
	}
	return next, c.Run.Txn.CommitAndGoOn()
}

func (c *change) markBuilding(table *catalog.Table, oid uint32, building bool) (*catalog.Table, error) {
	return c.publish(table, func(next *catalog.Table) { next.Indexes[indexByOID(next, oid)].Building = building })
}

func (c *change) retire(table *catalog.Table, oid uint32) (*catalog.Table, error) {
	return c.publish(table, func(next *catalog.Table) {
		next.RetireIndexes(func(index catalog.Index) bool { return index.OID == oid })
	})
}

// dropRetired drops the storage of retired indexes. Those who knew of them have ended.
func (c *change) dropRetired(table *catalog.Table) error {
	_, err := c.publish(table, func(next *catalog.Table) {
		next.Retired = nil
		next.DropIdleLog()
	})
	return err
}

// abandonIndex drops an index whose build has failed, and waits for nobody. Storage that
// may be in use is emptied, and left for the next such statement or start. The build's
// error is the one to give, so it returns none.
func (c *change) abandonIndex(table *catalog.Table, oid uint32) {
	table, err := c.retire(table, oid)
	if err == nil && c.Run.Txn.DB().Hollow(oid) == nil && c.Run.Txn.IsSoleWriter(table.OID) {
		_ = c.dropRetired(table)
	}
}

// dropIndexConcurrently takes an index whose table is locked against other schema
// changes. It stops being read, then being kept, and then goes.
func (c *change) dropIndexConcurrently(target object) error {
	defer c.Run.Progress.End()
	table, _ := c.current().ByOID(target.owner)
	needs := func(r catalog.Reference) bool { return r.Key.ParentIndex == target.oid }
	if slices.ContainsFunc(c.current().Referencing(table.OID), needs) {
		return c.dropObjects([]object{target}, false, nil) // which says what needs it
	}
	table, err := c.markBuilding(table, target.oid, true)
	if err != nil {
		return err
	}
	if err := c.Run.Progress.AwaitWriters(c.Run.Cancel, c.Run.Txn, table.OID, derive.WaitingToBuild); err != nil {
		_, _ = c.markBuilding(table, target.oid, false) // or else the next start drops it
		return err
	}
	if table, err = c.retire(table, target.oid); err != nil {
		return err
	}
	if err := c.Run.Progress.AwaitWriters(c.Run.Cancel, c.Run.Txn, table.OID, derive.WaitingToConfirm); err != nil {
		return err
	}
	return c.dropRetired(table)
}
