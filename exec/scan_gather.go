package exec

import (
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
	"cairn/storage/table"
)

// gatheredRows reads the rows that the Sources of a scan name. It sorts all their keys
// before it fetches the first row.
type gatheredRows struct {
	fetch *rowFetch
	// sources are the operators of the Sources, which the scan builds.
	sources []operator
	// orders has that of each field of the key, and reversed the opposite for a scan
	// that goes backwards.
	orders, reversed []keys.Order
	limit            int

	sorter        *spill.Sorter
	sorted        *spill.Iterator
	key, backward []byte
	// last is the latest key, which several sources may have named.
	last string
}

func (b *builder) gatheredRows(node *plan.Scan) *gatheredRows {
	r := &gatheredRows{fetch: b.rowFetch(node, node.Fields)}
	for _, field := range node.Key() {
		if r.orders = append(r.orders, field.Order); node.Reverse {
			r.reversed = append(r.reversed, keys.Order{Desc: !field.Desc, NullsFirst: !field.NullsFirst})
		}
	}
	return r
}

func (r *gatheredRows) Open(_ *table.View, _ []keys.Span, options table.ScanOptions) {
	r.Close()
	if r.limit = types.BatchRows; options.FirstRows > 0 {
		r.limit = options.FirstRows
	}
}

func (r *gatheredRows) gather() (err error) {
	b := r.fetch.builder
	r.sorter = b.run().newSorter(b.frame.MemoryBytes / 2)
	for _, source := range r.sources {
		if err = source.Open(); err == nil {
			err = drain(source, r.addKeys)
		}
		if source.Close(); err != nil {
			return err
		}
	}
	r.sorted, err = r.sorter.Sorted()
	return err
}

func (r *gatheredRows) addKeys(batch *types.Batch) (err error) {
	for row := 0; row < batch.Rows && err == nil; row++ {
		if r.key = appendKey(r.key[:0], batch.Columns, r.orders, row); r.reversed == nil {
			err = r.sorter.Add(r.key, nil)
		} else {
			r.backward = appendKey(r.backward[:0], batch.Columns, r.reversed, row)
			err = r.sorter.Add(r.backward, r.key)
		}
	}
	return err
}

func (r *gatheredRows) Next() (int, error) {
	if r.sorted == nil {
		if err := r.gather(); err != nil {
			return 0, err
		}
	}
	for r.takeKeys() {
		if err := r.fetch.load(); err != nil || r.fetch.rows.Rows > 0 {
			return r.fetch.rows.Rows, err
		}
	}
	return 0, r.sorted.Err()
}

// takeKeys gives the next keys to fetch, and reports whether there are any.
func (r *gatheredRows) takeKeys() bool {
	f := r.fetch
	for f.keys = f.keys[:0]; len(f.keys) < r.limit && r.sorted.Next(); {
		key := r.sorted.Key()
		if r.reversed != nil {
			key = r.sorted.Value()
		}
		if string(key) != r.last {
			r.last = f.builder.frame.Arena.String(key)
			f.keys = append(f.keys, r.last)
		}
	}
	r.limit = min(4*r.limit, types.BatchRows)
	return len(f.keys) > 0
}

func (r *gatheredRows) Expect([]int) {}

func (r *gatheredRows) Column(position int, rows types.Selection, out *types.Vector) error {
	r.fetch.column(position, rows, out)
	return nil
}

func (r *gatheredRows) Close() {
	if r.fetch.close(); r.sorter != nil {
		r.sorter.Close()
	}
	r.sorter, r.sorted, r.last = nil, nil, ""
}

func (r *gatheredRows) Trim() { r.fetch.trim() }
