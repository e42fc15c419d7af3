package derive

import (
	"cairn/sql/types"
	"cairn/storage/row"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// maxBatchBytes ends a batch of entries early if they are long.
const maxBatchBytes = 4 << 20

// Changes is all that a write does to one index. It changes no row twice.
type Changes struct {
	*Index
	sorters []*spill.Sorter
	bytes   int64
}

// Collect sorts the changes that goroutines have gathered for the same index. They
// stay valid until the parts are discarded.
func Collect(parts ...*Index) Changes {
	c := Changes{Index: parts[0]}
	for _, part := range parts {
		if part.sorter != nil {
			part.sorter.Sort()
			c.sorters, c.bytes = append(c.sorters, part.sorter), c.bytes+part.bytes
		}
	}
	return c
}

// Write stores the changes.
func (c Changes) Write(tx *txn.Txn) error {
	if c.bytes <= tx.DB().LargeWriteBytes() {
		return c.inBatches(func(op table.Op) error { return tx.Write(c.OID, op, c.keys, c.entries) })
	}
	pages := tx.DB().NewRunWriter(c.Schema())
	defer pages.Discard()
	err := c.inBatches(func(op table.Op) error { return pages.Add(op, c.entries, types.AllRows(c.entries.Rows)) })
	if err != nil {
		return err
	}
	segments, err := pages.Finish()
	if err != nil {
		return err
	}
	return tx.AddRun(c.OID, segments)
}

// inBatches puts each stretch of changes with one operation in c.entries and c.keys.
func (c Changes) inBatches(write func(table.Op) error) error {
	if len(c.sorters) == 0 {
		return nil
	}
	var batchOp table.Op
	var batchBytes int
	flush := func() error {
		if err := c.frame.Interrupted(); err != nil || len(c.keys) == 0 {
			return err
		}
		c.entries.Rows = len(c.keys)
		err := write(batchOp)
		c.entries.Reset()
		clear(c.keys)
		c.keys, batchBytes = c.keys[:0], 0
		return err
	}
	c.entries.Reset()
	c.keys = c.keys[:0]
	sorted := spill.Merge(c.sorters, nil, nil)
	for more := sorted.Next(); more; {
		op, key, entry := change(sorted.Value()).op(), c.frame.Arena.String(sorted.Key()), c.frame.Arena.String(change(sorted.Value()).entry())
		// An entry is both removed and added if only the form of a value changes, as from
		// 1.0 to 1.00, or if one row takes the keys that another gives up.
		if more = sorted.Next(); more && string(sorted.Key()) == key {
			continue
		}
		if op != batchOp || len(c.keys) == types.BatchRows || batchBytes > maxBatchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		row.DecodeAll(entry, c.entries.Columns)
		c.keys, batchOp, batchBytes = append(c.keys, key), op, batchBytes+len(entry)
	}
	if err := sorted.Err(); err != nil {
		return err
	}
	return flush()
}
