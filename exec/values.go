package exec

import (
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// values yields literal rows.
type values struct {
	frame *eval.Frame
	rows  [][]eval.Expr
	at    int
	out   *types.Batch
}

func (b *builder) values(node *plan.Values) (operator, error) {
	v := &values{frame: b.frame, rows: make([][]eval.Expr, len(node.Rows))}
	for i, row := range node.Rows {
		var err error
		if v.rows[i], err = b.compiler.CompileList(row, nil); err != nil {
			return nil, err
		}
	}
	if len(v.rows) == 1 {
		v.out = &types.Batch{Columns: make([]*types.Vector, len(node.Columns)), Rows: 1}
	} else {
		v.out = b.frame.NewBatch(eval.TypesOf(node.Columns))
	}
	return v, nil
}

func (v *values) Open() error {
	v.at = 0
	return nil
}

func (v *values) Next() (*types.Batch, error) {
	if v.at == len(v.rows) {
		return nil, nil
	}
	if err := v.frame.Interrupted(); err != nil {
		return nil, err
	}
	if len(v.rows) == 1 {
		// A lone row is its expressions' own vectors.
		v.at++
		return v.out, eval.List(v.rows[0], eval.OneRow, nil, v.out.Columns)
	}
	v.out.Reset()
	v.out.Rows = min(len(v.rows)-v.at, types.BatchRows)
	for _, row := range v.rows[v.at:][:v.out.Rows] {
		for i, cell := range row {
			value, err := cell.Eval(eval.OneRow, nil)
			if err != nil {
				return nil, err
			}
			v.out.Columns[i].AppendRow(value, 0)
		}
	}
	v.at += v.out.Rows
	return v.out, nil
}

func (v *values) Close() {}

// listed yields the rows that were read from the statement's text.
type listed struct {
	builder *builder
	unread  []*types.Batch
}

func (l *listed) Open() error {
	l.unread = l.builder.run().Listed
	return nil
}

func (l *listed) Next() (batch *types.Batch, _ error) {
	if len(l.unread) > 0 {
		batch, l.unread = l.unread[0], l.unread[1:]
	}
	return batch, l.builder.frame.Interrupted()
}

func (l *listed) Close() { l.unread = nil }
