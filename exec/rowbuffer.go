package exec

import (
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/spill"
)

// rowBuffer takes any number of rows and then gives them back in order. The
// first few stay in vectors, and the rest go to a sorter that can spill.
type rowBuffer struct {
	builder *builder
	head    *types.Batch
	// headRead is set once next has returned head.
	headRead bool

	tail    *spill.Sorter
	encoder rowEncoder
	records *spill.Iterator
	decoder rowDecoder
}

func (b *builder) newRowBuffer(columns []*plan.Column) *rowBuffer {
	head := b.frame.NewBatch(eval.TypesOf(columns))
	return &rowBuffer{builder: b, head: head, decoder: rowDecoder{batch: head}}
}

// add copies the selected rows of batch, or all of them if rows is nil. It must
// not be called once next has been, until reset.
func (r *rowBuffer) add(batch *types.Batch, rows types.Selection) error {
	if rows == nil {
		rows = types.AllRows(batch.Rows)
	}
	if r.tail == nil {
		if r.head.Rows+len(rows) <= types.BatchRows {
			appendBatch(r.head, batch, rows)
			return nil
		}
		run := r.builder.run()
		r.tail = run.newSorter(run.MemoryBytes)
	}
	return r.encoder.addRows(r.tail, nil, batch.Columns, rows)
}

// next returns the rows as an operator does.
func (r *rowBuffer) next() (batch *types.Batch, err error) {
	if !r.headRead && r.head.Rows > 0 {
		r.headRead = true
		return r.head, nil
	}
	if r.tail == nil {
		return nil, nil
	}
	if r.records == nil {
		if r.records, err = r.tail.Sorted(); err != nil {
			return nil, err
		}
	}
	r.headRead = true
	return r.decoder.read(r.builder.frame, r.records)
}

// reset empties the buffer and removes its files. Its owner's Close must call it.
func (r *rowBuffer) reset() {
	if r.tail != nil {
		r.tail.Close()
	}
	r.head.Reset()
	*r = rowBuffer{builder: r.builder, head: r.head, decoder: rowDecoder{batch: r.head}}
}
