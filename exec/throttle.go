package exec

import (
	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// throttled hands on its input's batches in pieces, if its consumers make long
// strings of them. That bounds batches in bytes as well as in rows.
type throttled struct {
	input    operator
	frame    *eval.Frame
	throttle eval.Throttle
	// pieceRows, if set, is used in place of throttle.
	pieceRows int
	// batch is the input's latest, of which the rows before at have been handed on.
	batch *types.Batch
	at    int
	view  rowstore.View
}

// throttle returns input for a consumer that computes exprs.
func (b *builder) throttle(input operator, exprs ...plan.Expr) operator {
	if !eval.MakesText(exprs...) {
		return input
	}
	return &throttled{input: input, frame: b.frame}
}

// inPieces applies Run.BatchRows.
func (b *builder) inPieces(input operator) operator {
	if rows := b.run().BatchRows; rows > 0 {
		return &throttled{input: input, frame: b.frame, pieceRows: rows}
	}
	return input
}

func (t *throttled) take(rows int) int {
	if t.pieceRows > 0 {
		return min(rows, t.pieceRows)
	}
	return t.throttle.Take(t.frame, rows)
}

func (t *throttled) Open() error {
	t.batch = nil
	return t.input.Open()
}

func (t *throttled) Next() (_ *types.Batch, err error) {
	if t.batch == nil || t.at == t.batch.Rows {
		t.at = 0
		if t.batch, err = t.input.Next(); t.batch == nil || err != nil {
			return nil, err
		}
	}
	first := t.at
	if t.at += t.take(t.batch.Rows - first); t.at-first == t.batch.Rows {
		return t.batch, nil
	}
	return t.view.Of(t.batch.Columns, first, t.at), t.frame.Interrupted()
}

func (t *throttled) Close() {
	t.input.Close()
	t.view.Clear()
}
