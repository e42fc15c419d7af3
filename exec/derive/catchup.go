package derive

import (
	"cmp"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// SortPending adds to a sorter the row keys in a span of a change log, and counts them.
// A key that was written in several generations comes as often.
func SortPending(frame *eval.Frame, log *table.View, pending keys.Span, into *spill.Sorter) (count int, err error) {
	const keyColumn = 1
	var scanner table.Scanner
	var key []byte
	rowKeys := types.NewVector(log.Schema().Columns[keyColumn].Type)
	scanner.Open(log, []keys.Span{pending}, table.ScanOptions{})
	for {
		rows, err := scanner.Next()
		if err != nil || rows == 0 {
			into.Sort()
			return count, err
		}
		if err := cmp.Or(frame.Interrupted(), scanner.Column(keyColumn, nil, rowKeys)); err != nil {
			return 0, err
		}
		for at := range rows {
			key = append(key[:0], rowKeys.Text(at)...)
			if err := into.Add(key, nil); err != nil {
				return 0, err
			}
		}
		count += rows
	}
}

// CatchUp finds what an index that lags has missed, on one goroutine. For each key that
// has been written, the image has the old row and the table the new, and from there on
// it is as for any write. To catch up with a key twice does no harm.
type CatchUp struct {
	// Indexes gathers the changes.
	Indexes []*Index
	// Rows counts the keys.
	Rows int64

	frame    *eval.Frame
	was, is  versions
	spans    []keys.Span
	places   []int64
	rowKey   table.Schema
	scanner  table.Scanner
	decoded  types.Vector
	aligned  [2]*types.Batch
	selected [2]types.Selection
}

// versions is the rows that a table has under some keys.
type versions struct {
	// positions has the table's column for each of the image's.
	positions []int
	rows      *types.Batch
	// at has the row of each key, or -1.
	at []int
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
	for _, field := range lag.Image.Key {
		c.rowKey.Key = append(c.rowKey.Key, table.KeyField(field))
	}
	newRows := func() *types.Batch { return types.NewBatch(eval.TypesOf(lag.Columns)) }
	c.was.rows, c.is.rows, c.aligned = newRows(), newRows(), [2]*types.Batch{newRows(), newRows()}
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
		var bound []byte
		for c.spans = c.spans[:0]; more && len(c.spans) < types.BatchRows; {
			bound = append(append(bound[:0], sorted.Key()...), keys.Max...)
			end := arena.String(bound)
			key := end[:len(end)-len(keys.Max)]
			c.spans = append(c.spans, keys.Span{Start: key, End: end})
			for more && string(sorted.Key()) == key {
				more = sorted.Next()
			}
		}
		c.Rows += int64(len(c.spans))
		if err := cmp.Or(c.frame.Interrupted(), c.fetch(image, &c.was), c.fetch(rows, &c.is)); err != nil {
			return err
		}
		if err := cmp.Or(c.compare(db, true, true), c.compare(db, true, false), c.compare(db, false, true)); err != nil {
			return err
		}
	}
	return sorted.Err()
}

func (c *CatchUp) fetch(from *table.View, into *versions) error {
	into.rows.Reset()
	c.scanner.Open(from, c.spans, table.ScanOptions{})
	defer c.scanner.Close()
	for {
		rows, err := c.scanner.Next()
		if err != nil || rows == 0 {
			c.locate(into)
			return err
		}
		for i, v := range into.rows.Columns {
			c.decoded.Type = v.Type
			if err := c.scanner.Column(into.positions[i], nil, &c.decoded); err != nil {
				return err
			}
			v.AppendRows(&c.decoded, types.AllRows(rows))
		}
		into.rows.Rows += rows
	}
}

func (c *CatchUp) locate(v *versions) {
	v.at = v.at[:0]
	found, next := c.rowKey.Keys(v.rows), 0
	for _, span := range c.spans {
		if next < len(found) && found[next] == span.Start {
			v.at, next = append(v.at, next), next+1
		} else {
			v.at = append(v.at, -1)
		}
	}
}

// compare gives the indexes the keys that had a row, or had none, and likewise have one now.
func (c *CatchUp) compare(db *txn.DB, had, has bool) error {
	c.selected[0], c.selected[1] = c.selected[0][:0], c.selected[1][:0]
	for i := range c.spans {
		if was, is := c.was.at[i], c.is.at[i]; was >= 0 == had && is >= 0 == has {
			c.selected[0], c.selected[1] = append(c.selected[0], uint16(was)), append(c.selected[1], uint16(is))
		}
	}
	var before, after *types.Batch
	if had {
		before = c.align(0, c.was.rows)
	}
	if has {
		after = c.align(1, c.is.rows)
	}
	c.places = types.Resize(c.places, len(c.selected[0])) // all zero, since the rows have no order
	for _, index := range c.Indexes {
		if err := index.Add(db, before, after, c.places); err != nil {
			return err
		}
	}
	return nil
}

func (c *CatchUp) align(side int, rows *types.Batch) *types.Batch {
	out := c.aligned[side]
	out.Reset()
	for i, v := range out.Columns {
		v.AppendRows(rows.Columns[i], c.selected[side])
	}
	out.Rows = len(c.selected[side])
	return out
}

// Discard drops the changes.
func (c *CatchUp) Discard() {
	for _, index := range c.Indexes {
		index.Discard()
	}
}
