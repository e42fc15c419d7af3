package exec

import (
	"slices"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// rowSource is what a scanReader takes its rows from. It works as a table.Scanner
// does, and numbers columns by their positions in the table.
type rowSource interface {
	Open(view *table.View, spans []keys.Span, options table.ScanOptions)
	Next() (rows int, err error)
	Expect(positions []int)
	Column(position int, rows types.Selection, out *types.Vector) error
	Close()
	// Trim frees the buffers of a source that is closed.
	Trim()
}

// tableRows reads a table itself.
type tableRows struct{ table.Scanner }

func (r *tableRows) Trim() { *r = tableRows{} }

func (b *builder) rowSource(node *plan.Scan) rowSource {
	switch {
	case node.Sources != nil:
		return b.gatheredRows(node)
	case node.Index != nil:
		return b.indexRows(node)
	default:
		return new(tableRows)
	}
}

// storedView returns the table or index that a scan has ranges of.
func (b *builder) storedView(node *plan.Scan) (*table.View, error) {
	if view := b.run().View.Table(node.StoredOID()); view != nil {
		return view, b.checkKeptAtSnapshot(node.Table)
	}
	return nil, pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", node.Table.Name)
}

// rowFetch reads some columns of a table's rows by their keys.
type rowFetch struct {
	builder   *builder
	oid       uint32
	view      *table.View
	fetcher   table.Fetcher
	positions []int
	keys      []string
	rows      *types.Batch
}

func (b *builder) rowFetch(node *plan.Scan, positions []int) *rowFetch {
	columns := make([]types.Type, len(positions))
	for i, position := range positions {
		columns[i] = node.Columns[slices.Index(node.Fields, position)].Typ
	}
	return &rowFetch{builder: b, oid: node.Table.OID, positions: positions, rows: b.frame.NewBatch(columns)}
}

// load fills rows with those of keys that exist.
func (f *rowFetch) load() (err error) {
	run := f.builder.run()
	if f.view == nil {
		f.view = run.View.Table(f.oid)
	}
	run.Txn.NoteRowsRead(f.oid, f.keys)
	f.fetcher.Cancel = run.Cancel
	f.rows.Rows, err = f.fetcher.Fetch(f.view, f.keys, f.positions, f.rows.Columns)
	return err
}

// column sets out to a column of the selected rows, or for nil of all of them.
func (f *rowFetch) column(position int, rows types.Selection, out *types.Vector) {
	if rows == nil {
		rows = types.AllRows(f.rows.Rows)
	}
	out.Gather(f.rows.Columns[slices.Index(f.positions, position)], rows)
}

func (f *rowFetch) close() {
	f.view = nil
	f.fetcher.Close()
}

func (f *rowFetch) trim() { f.fetcher, f.keys = table.Fetcher{}, nil }

// indexRows reads the entries of an index. It fetches rows only once it is asked for a
// column that entries lack, and then only those that are still selected.
type indexRows struct {
	node    *plan.Scan
	entries table.Scanner
	count   int
	// held has the positions in an entry of the scan's columns that it has.
	held []int
	// fetch is nil if that is all of them.
	fetch *rowFetch
	// slots has the fetched row of each entry that has one, once loaded is set.
	slots, selected types.Selection
	loaded          bool
	keyFields       *types.Batch
	keyBytes        []byte
	keyOrders       []keys.Order
}

func (b *builder) indexRows(node *plan.Scan) *indexRows {
	r := &indexRows{node: node}
	var lacking []int
	for _, position := range node.Fields {
		if stored := node.StoredPosition(position); stored >= 0 {
			r.held = append(r.held, stored)
		} else {
			lacking = append(lacking, position)
		}
	}
	if lacking != nil {
		r.fetch, r.keyFields = b.rowFetch(node, lacking), b.frame.NewBatch(nil)
		for _, field := range plan.KeyOf(node.Table, nil) {
			r.keyFields.Columns = append(r.keyFields.Columns, b.frame.NewVector(field.Type))
			r.keyOrders = append(r.keyOrders, field.Order)
		}
	}
	return r
}

func (r *indexRows) Open(view *table.View, spans []keys.Span, options table.ScanOptions) {
	r.entries.Open(view, spans, options)
}

func (r *indexRows) Next() (_ int, err error) {
	r.count, err = r.entries.Next()
	r.loaded = false
	return r.count, err
}

func (r *indexRows) Expect([]int) { r.entries.Expect(r.held) }

// Column takes, after one selection, only parts of it.
func (r *indexRows) Column(position int, rows types.Selection, out *types.Vector) error {
	if stored := r.node.StoredPosition(position); stored >= 0 {
		return r.entries.Column(stored, rows, out)
	}
	if rows == nil {
		rows = types.AllRows(r.count)
	}
	if !r.loaded {
		if err := r.load(rows); err != nil {
			return err
		}
	}
	r.selected = types.Resize(r.selected, len(rows))
	for i, row := range rows {
		r.selected[i] = r.slots[row]
	}
	r.fetch.column(position, r.selected, out)
	return nil
}

func (r *indexRows) load(rows types.Selection) error {
	for field, v := range r.keyFields.Columns {
		if err := r.entries.Column(r.node.Index.RowKey[field], unlessAll(rows, r.count), v); err != nil {
			return err
		}
	}
	r.slots, r.keyBytes, r.fetch.keys = types.Resize(r.slots, r.count), r.keyBytes[:0], r.fetch.keys[:0]
	for i, row := range rows {
		start := len(r.keyBytes)
		r.keyBytes = appendKey(r.keyBytes, r.keyFields.Columns, r.keyOrders, i)
		r.slots[row], r.fetch.keys = uint16(i), append(r.fetch.keys, types.Freeze(r.keyBytes[start:]))
	}
	if err := r.fetch.load(); err != nil {
		return err
	}
	if r.loaded = r.fetch.rows.Rows == len(rows); !r.loaded {
		return pgerr.New(pgerr.DataCorrupted, `index "%s" has an entry for a row that "%s" does not have`, r.node.Index.Name, r.node.Table.Name).
			WithHint("Rebuild the index with REINDEX.")
	}
	return nil
}

func appendKey(key []byte, fields []*types.Vector, orders []keys.Order, row int) []byte {
	for i, v := range fields {
		key = keys.Append(key, v, row, orders[i])
	}
	return key
}

func (r *indexRows) Close() {
	if r.entries.Close(); r.fetch != nil {
		r.fetch.close()
	}
}

func (r *indexRows) Trim() {
	if r.entries, r.slots, r.selected, r.keyBytes = (table.Scanner{}), nil, nil, nil; r.fetch != nil {
		r.fetch.trim()
	}
}
