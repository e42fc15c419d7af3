package exec

import (
	"bytes"
	"slices"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/row"
	"cairn/storage/txn"
)

// rowChange is what UPDATE and DELETE share: it locks the selected rows, hands
// their newest versions to apply, and keeps what is to be returned.
//
// This is READ COMMITTED. A row that another transaction changed after the
// statement's snapshot is taken as it now is, if the WHERE clause still holds.
type rowChange struct {
	*target
	input operator
	// apply gets the input's columns, and the key of each row.
	apply func(batch *types.Batch, rowKeys []string) error
	// oldAt gives each table column's position in the input, or -1.
	oldAt   []int
	recheck eval.Predicate

	old                 types.Batch
	newest              *types.Batch
	refreshed, narrowed *types.Batch

	returning *rowBuffer
	done      bool
}

func (b *builder) rowChange(node *plan.Target, selected plan.Selected, input operator) (_ *rowChange, err error) {
	columns := selected.Input.Output()
	c := &rowChange{input: input, returning: b.newRowBuffer(node.Output())}
	if c.target, err = b.target(node); err != nil {
		return nil, err
	}
	for _, column := range selected.Old {
		at := -1
		if column != nil {
			at = eval.Position(columns, column)
		}
		c.oldAt = append(c.oldAt, at)
	}
	c.old.Columns, c.newest = make([]*types.Vector, len(c.oldAt)), c.newRows()
	c.refreshed, c.narrowed = b.frame.NewBatch(eval.TypesOf(columns)), b.frame.NewBatch(eval.TypesOf(columns))
	c.recheck, err = b.compiler.CompilePredicate(selected.Recheck, columns)
	return c, err
}

func (c *rowChange) Open() error {
	c.done = false
	return c.input.Open()
}

func (c *rowChange) Close() {
	c.input.Close()
	c.returning.reset()
	c.finder.Close()
}

func (c *rowChange) Next() (*types.Batch, error) {
	if !c.done {
		c.done = true
		if err := drain(c.input, c.change); err != nil {
			return nil, err
		}
	}
	return c.returning.next()
}

// oldRows returns the table's columns of an input batch. Those that the
// statement does not need are nil.
func (c *rowChange) oldRows(batch *types.Batch) *types.Batch {
	for position, at := range c.oldAt {
		if at >= 0 {
			c.old.Columns[position] = batch.Columns[at]
		}
	}
	c.old.Rows = batch.Rows
	return &c.old
}

func (c *rowChange) change(batch *types.Batch) (err error) {
	rowKeys := c.schema.Keys(c.oldRows(batch))
	if err := c.lock(rowKeys, txn.ReadsRow); err != nil {
		return err
	}
	if c.txn().ChangedSince(c.builder.run().View, c.table.OID) {
		if batch, err = c.refresh(batch, rowKeys); batch == nil || err != nil {
			return err
		}
		rowKeys = c.schema.Keys(c.oldRows(batch))
	}
	c.builder.executor.rowsWritten += int64(batch.Rows)
	return c.apply(batch, rowKeys)
}

// refresh returns the newest version of each row that still exists and still
// qualifies, or nil if there is none.
func (c *rowChange) refresh(batch *types.Batch, rowKeys []string) (*types.Batch, error) {
	view := c.txn().View()
	defer view.Release()
	var found, changed types.Selection
	c.newest.Reset()
	for at, key := range rowKeys {
		exists, err := c.finder.Find(view.Table(c.table.OID), key, c.newest)
		if err != nil {
			return nil, err
		}
		if !exists {
			continue
		}
		if c.recheck != nil && c.differs(at, len(found)) {
			changed = append(changed, uint16(len(found)))
		}
		found = append(found, uint16(at))
	}
	c.refreshed.Reset()
	appendBatch(c.refreshed, batch, found)
	for position, at := range c.oldAt {
		if at >= 0 {
			c.refreshed.Columns[at].Gather(c.newest.Columns[position], types.AllRows(len(found)))
		}
	}
	kept := types.AllRows(len(found))
	if len(changed) > 0 {
		passed, err := c.recheck.Select(c.refreshed, changed)
		if err != nil {
			return nil, err
		}
		kept = slices.DeleteFunc(slices.Clone(kept), func(at uint16) bool {
			_, wasChanged := slices.BinarySearch(changed, at)
			_, stillPasses := slices.BinarySearch(passed, at)
			return wasChanged && !stillPasses
		})
	}
	return narrow(c.refreshed, kept, c.narrowed), nil
}

// differs reports whether a row as it was read is not its newest version.
func (c *rowChange) differs(read, newest int) bool {
	var before, after [64]byte
	for position, v := range c.old.Columns {
		if v != nil && !bytes.Equal(row.Append(before[:0], v, read), row.Append(after[:0], c.newest.Columns[position], newest)) {
			return true
		}
	}
	return false
}

func (c *rowChange) keepForReturning(rows *types.Batch) error {
	if !c.node.Returning {
		return nil
	}
	return c.returning.add(rows, nil)
}
