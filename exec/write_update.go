package exec

import (
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// update writes a new version of each selected row.
type update struct {
	*rowChange
	set  assignments
	rows types.Batch
}

func (b *builder) update(node *plan.Update) (operator, error) {
	input, err := b.build(node.Input)
	if err != nil {
		return nil, err
	}
	u := &update{}
	if u.rowChange, err = b.rowChange(node, node.Selected, input, node.Set); err != nil {
		return nil, err
	}
	u.apply = u.updateBatch
	u.set, err = b.assignments(node.Assignments, node.Input.Output())
	return u, err
}

func (u *update) updateBatch(batch *types.Batch) error {
	batch, rowKeys, err := u.take(batch, txn.ForNoKeyUpdate)
	if batch == nil || err != nil {
		return err
	}
	before := u.stored.of(batch)
	if err := u.compute(&u.rows, &u.set, batch, before); err != nil {
		return err
	}
	if err := u.wrote(&u.rows, batch); err != nil {
		return err
	}
	return u.store(rowKeys, before, &u.rows)
}
