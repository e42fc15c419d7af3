package exec

import (
	"bytes"
	"slices"

	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/sql/budget"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/spill"
)

// distinctValues collects the arguments of a DISTINCT aggregate. An entry is the
// number of a group, if there are groups, and then the arguments. A hash table
// drops repeats, and empties into a sorter whenever it outgrows its memory.
type distinctValues struct {
	builder     *builder
	grouped     bool
	memoryBytes int
	quota       budget.Quota
	table       *hashtable.Table
	sorter      *spill.Sorter

	// incoming has the entries on their way in, and decoder those on their way out.
	incoming []*types.Vector
	decoder  rowDecoder
	ids      []uint32
	encoder  rowEncoder
}

func newDistinctValues(b *builder, call *plan.AggregateCall, grouped bool, memoryBytes int) *distinctValues {
	d := &distinctValues{builder: b, grouped: grouped, memoryBytes: memoryBytes}
	columns := eval.TypesOf(call.Args)
	if grouped {
		columns = slices.Insert(columns, 0, types.Int8)
		d.incoming = []*types.Vector{types.NewVector(types.Int8)}
	}
	d.table, d.decoder.batch = hashtable.New(columns, true), types.NewBatch(columns)
	return d
}

func (d *distinctValues) close() {
	d.quota.Release()
	if d.sorter != nil {
		d.sorter.Close()
	}
}

// add takes row i of args for group ids[i].
func (d *distinctValues) add(ids []uint32, args []*types.Vector) error {
	if d.grouped {
		groups := d.incoming[0]
		groups.Ints = types.Resize(groups.Ints, len(ids))
		for i, id := range ids {
			groups.Ints[i] = int64(id)
		}
		d.incoming = append(d.incoming[:1], args...)
		args = d.incoming
	}
	d.table.Insert(args, types.AllRows(len(ids)))
	if bytes := d.table.Bytes(); bytes > d.memoryBytes || !d.quota.Fits(d.builder.frame.Memory, bytes+bytes/2) {
		return d.flush()
	}
	return nil
}

func (d *distinctValues) flush() error {
	if d.sorter == nil {
		d.sorter = d.builder.run().newSorter(d.memoryBytes / 2)
	}
	defer d.table.Reset()
	return eachKeyBatch(d.builder.frame, d.table, d.decoder.batch, func(entries *types.Batch) error {
		return d.encoder.addRows(d.sorter, entries.Columns, entries.Columns, types.AllRows(entries.Rows))
	})
}

// merge adds the entries of other, whose group i is ids[i] here.
func (d *distinctValues) merge(other *distinctValues, ids []uint32) error {
	return other.each(false, func(otherIDs []uint32, args []*types.Vector) error {
		d.ids = d.ids[:0]
		for _, id := range otherIDs {
			d.ids = append(d.ids, ids[id])
		}
		return d.add(d.ids, args)
	})
}

// each passes every entry to visit once, in flat vectors. With ordered they come
// in ascending order, as they do in PostgreSQL.
func (d *distinctValues) each(ordered bool, visit func(ids []uint32, args []*types.Vector) error) error {
	split := func(entries *types.Batch) error {
		if !d.grouped {
			return visit(soleGroup[:entries.Rows], entries.Columns)
		}
		d.ids = d.ids[:0]
		for _, id := range entries.Columns[0].Ints {
			d.ids = append(d.ids, uint32(id))
		}
		return visit(d.ids, entries.Columns[1:])
	}
	if d.sorter == nil && !ordered {
		return eachKeyBatch(d.builder.frame, d.table, d.decoder.batch, split)
	}
	if err := d.flush(); err != nil {
		return err
	}
	return d.eachSorted(split)
}

func (d *distinctValues) eachSorted(visit func(*types.Batch) error) error {
	records, err := d.sorter.Sorted()
	if err != nil {
		return err
	}
	var lastKey []byte
	for {
		for d.decoder.reset(); !d.decoder.full() && records.Next(); {
			if !bytes.Equal(records.Key(), lastKey) {
				lastKey = append(lastKey[:0], records.Key()...)
				d.decoder.add(records.Value())
			}
		}
		if err := records.Err(); err != nil || d.decoder.batch.Rows == 0 {
			return err
		}
		if err := d.builder.frame.Interrupted(); err != nil {
			return err
		}
		if err := visit(d.decoder.batch); err != nil {
			return err
		}
	}
}
