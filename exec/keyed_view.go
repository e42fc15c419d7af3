package exec

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// checkKeptAtSnapshot refuses to read a keyed view that was built from newer rows than
// the snapshot has. If the base was emptied since as well, both rightly seem empty.
func (b *builder) checkKeptAtSnapshot(of *catalog.Table) error {
	if view := b.run().View; of.Keyed == nil || view.Agrees(of.OID, of.Keyed.Base) || !view.Agrees(of.Keyed.Base, of.Keyed.Base) {
		return nil
	}
	return pgerr.New(pgerr.SerializationFailure, `could not serialize access due to concurrent build of keyed view "%s"`, of.Name).
		WithDetail("The view was built after this transaction took its snapshot.").
		WithHint("The transaction might succeed if retried.")
}

// checkViewsFollow refuses, in a transaction that keeps its snapshot, to write rows under
// keys that have changed since. Keyed views are changed from the newest rows, so those of
// the snapshot would keep what the write hides in the table.
func (t *target) checkViewsFollow(written *types.Batch) error {
	if written == nil || t.txn().Isolation() == txn.ReadCommitted ||
		!slices.ContainsFunc(t.node.Derived, func(d *plan.Derived) bool { return d.View != nil && d.View.Keyed != nil }) {
		return nil
	}
	return t.txn().CheckUnchanged(t.table.OID, t.schema.Keys(written))
}
