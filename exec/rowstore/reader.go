package rowstore

import "cairn/sql/types"

// Reader is a place in a store. It is quickest when it moves a little at a time.
type Reader struct {
	// Columns is the block that the reader is in, as flat vectors.
	Columns []*types.Vector

	store      *Store
	first, end int64
	decoded    *types.Batch
	view       View
}

// Reset makes r a reader of store, at no row.
func (r *Reader) Reset(store *Store) {
	r.Columns, r.store, r.first, r.end, r.decoded = nil, store, 0, 0, nil
	r.view.Clear()
}

// Locate moves to a row of the store, and returns its position in Columns.
func (r *Reader) Locate(row int64) int {
	if row < r.first || row >= r.end {
		r.enter(row)
	}
	return int(row - r.first)
}

func (r *Reader) enter(row int64) {
	b := r.store.blockOf(row)
	batch := b.batch
	if batch == nil {
		if r.decoded == nil {
			r.decoded = types.NewBatch(r.store.columns)
		}
		batch = r.decoded
		r.store.decode(b, batch)
	}
	r.Columns, r.first, r.end = batch.Columns, b.first, b.first+int64(b.rows)
}

// Span moves to row first, and returns the positions in Columns of the rows from
// there up to end, or of as many of them as the block has.
func (r *Reader) Span(first, end int64) (from, to int) {
	from = r.Locate(first)
	return from, int(min(end, r.end) - r.first)
}

// Read returns the rows of Span as a batch, which is valid until the reader moves.
func (r *Reader) Read(first, end int64) *types.Batch {
	from, to := r.Span(first, end)
	return r.view.Of(r.Columns, from, to)
}
