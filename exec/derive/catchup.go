package derive

import (
	"cmp"

	"cairn/catalog/store"
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// SortPending adds to a sorter the row keys of a change log that an index may lack, and counts them.
func SortPending(frame *eval.Frame, log *table.View, of store.Refresh, into *spill.Sorter) (count int, err error) {
	var key []byte
	err = of.VisitPending(log, func(rowKeys *types.Vector, rows int) error {
		count += rows
		for at := range rows {
			key = append(key[:0], rowKeys.Text(at)...)
			if err := into.Add(key, nil); err != nil {
				return err
			}
		}
		return frame.Interrupted()
	})
	into.Sort()
	return count, err
}

// CatchUp finds what an index that lags has missed, on one goroutine. For each key that
// has been written, the image has the old row and the table the new, and from there on
// it is as for any write. To catch up with a key twice does no harm.
type CatchUp struct {
	// Indexes gathers the changes.
	Indexes []*Index
	// Rows counts the keys.
	Rows int64

	frame   *eval.Frame
	was, is versions
	rowKeys []string
	places  []int64
}

// versions is the rows that a table has under some keys.
type versions struct {
	// positions has the table's column for each of the image's.
	positions []int
	fetcher   table.Fetcher
	rows      *types.Batch
	// aligned has the selected rows.
	selected types.Selection
	aligned  *types.Batch
}

// NewCatchUp compiles a lag, to gather the changes to its index, its image or both.
func NewCatchUp(compiler *eval.Compiler, lag *plan.Lag, kept ...*plan.Derived) (*CatchUp, error) {
	c := &CatchUp{frame: compiler.Frame()}
	for _, node := range kept {
		index, err := NewIndex(compiler, &plan.Target{Table: lag.Table}, node, lag.Columns)
		if err != nil {
			return nil, err
		}
		c.Indexes = append(c.Indexes, index)
	}
	for _, v := range []*versions{&c.was, &c.is} {
		v.rows, v.aligned = types.NewBatch(eval.TypesOf(lag.Columns)), types.NewBatch(eval.TypesOf(lag.Columns))
	}
	c.is.positions = lag.Positions
	for position := range lag.Columns {
		c.was.positions = append(c.was.positions, position)
	}
	return c, nil
}

// Add catches up with sorted row keys, from an image to the rows of its table.
func (c *CatchUp) Add(db *txn.DB, image, rows *table.View, sorted *spill.Iterator) error {
	for more := sorted.Next(); more; {
		var arena types.Arena
		for c.rowKeys = c.rowKeys[:0]; more && len(c.rowKeys) < types.BatchRows; {
			key := arena.String(sorted.Key())
			c.rowKeys = append(c.rowKeys, key)
			for more && string(sorted.Key()) == key {
				more = sorted.Next()
			}
		}
		c.Rows += int64(len(c.rowKeys))
		if err := cmp.Or(c.frame.Interrupted(), c.was.fetch(image, c.rowKeys), c.is.fetch(rows, c.rowKeys)); err != nil {
			return err
		}
		if err := cmp.Or(c.compare(db, true, true), c.compare(db, true, false), c.compare(db, false, true)); err != nil {
			return err
		}
	}
	return sorted.Err()
}

func (v *versions) fetch(from *table.View, rowKeys []string) (err error) {
	v.rows.Rows, err = v.fetcher.Fetch(from, rowKeys, v.positions, v.rows.Columns)
	return err
}

// compare gives the indexes the keys that had a row, or had none, and likewise have one now.
func (c *CatchUp) compare(db *txn.DB, had, has bool) error {
	c.was.selected, c.is.selected = c.was.selected[:0], c.is.selected[:0]
	var was, is uint16
	for place := range c.rowKeys {
		inImage, inTable := c.was.fetcher.Found(place), c.is.fetcher.Found(place)
		if inImage == had && inTable == has {
			c.was.selected, c.is.selected = append(c.was.selected, was), append(c.is.selected, is)
		}
		was, is = was+uint16(types.Truth(inImage)), is+uint16(types.Truth(inTable))
	}
	if len(c.is.selected) == 0 {
		return nil
	}
	before, after := c.was.align(had), c.is.align(has)
	c.places = types.Resize(c.places, len(c.is.selected)) // all zero, since the rows have no order
	for _, index := range c.Indexes {
		if err := index.Add(db, before, after, c.places); err != nil {
			return err
		}
	}
	return nil
}

// align returns the selected rows, or nil if they do not exist.
func (v *versions) align(exist bool) *types.Batch {
	if !exist {
		return nil
	}
	for i, column := range v.aligned.Columns {
		column.Gather(v.rows.Columns[i], v.selected)
	}
	v.aligned.Rows = len(v.selected)
	return v.aligned
}

// Discard drops the changes.
func (c *CatchUp) Discard() {
	for _, index := range c.Indexes {
		index.Discard()
	}
}
