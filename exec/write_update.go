package exec

import (
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/table"
)

// update writes a new version of each selected row.
type update struct {
	*rowChange
	set       []eval.Expr
	movesRows bool
	rows      types.Batch
	staying   *types.Batch
}

func (b *builder) update(node *plan.Update) (operator, error) {
	input, err := b.build(node.Input)
	if err != nil {
		return nil, err
	}
	u := &update{rows: types.Batch{Columns: make([]*types.Vector, len(node.Set))}}
	if u.rowChange, err = b.rowChange(&node.Target, node.Selected, input); err != nil {
		return nil, err
	}
	u.apply, u.movesRows, u.staying = u.writeBatch, u.setsKey(node.Set), u.newRows()
	u.set, err = b.compiler.CompileList(node.Set, node.Input.Output())
	return u, err
}

func (u *update) writeBatch(batch *types.Batch, rowKeys []string) (err error) {
	copy(u.rows.Columns, u.oldRows(batch).Columns)
	u.rows.Rows = batch.Rows
	for position, value := range u.set {
		if value != nil {
			if u.rows.Columns[position], err = value.Eval(batch, nil); err != nil {
				return err
			}
		}
	}
	if err := u.check(&u.rows, types.AllRows(batch.Rows)); err != nil {
		return err
	}
	if err := u.keepForReturning(&u.rows); err != nil {
		return err
	}
	if !u.movesRows {
		return u.write(table.Put, rowKeys, &u.rows)
	}
	// Rows move one by one, so a key is free as soon as its row has left it.
	var stays types.Selection
	var stayingKeys []string
	for at, newKey := range u.schema.Keys(&u.rows) {
		if newKey == rowKeys[at] {
			stays, stayingKeys = append(stays, uint16(at)), append(stayingKeys, newKey)
		} else if err := u.move(rowKeys[at], &u.rows, at); err != nil {
			return err
		}
	}
	return u.write(table.Put, stayingKeys, narrow(&u.rows, stays, u.staying))
}
