package derive

import (
	"bytes"

	"cairn/catalog"
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// Totals reads a roll-up: it adds up the lanes of each group, and looks up its extremes.
type Totals struct {
	key    []catalog.KeyField
	totals []plan.Total
	out    *types.Batch
	tx     *txn.Txn
	view   *txn.View

	// group is the key of the group whose lanes are being added to sum, and values has its
	// fields. It is empty before the first.
	group, values, next []byte
	sum                 share
	arena               types.Arena

	scanner table.Scanner
	span    [1]keys.Span
	extreme types.Vector
}

// NewTotals returns a reader whose batches have the fields of a view's key and then totals.
func NewTotals(frame *eval.Frame, view *catalog.Table, totals []plan.Total) *Totals {
	var columns []types.Type
	for _, field := range view.Key {
		columns = append(columns, view.Columns[field.Column].Type)
	}
	for _, total := range totals {
		columns = append(columns, total.Column.Typ)
	}
	return &Totals{key: view.Key, totals: totals, out: frame.NewBatch(columns)}
}

// Open starts a reading of lanes that come from a view.
func (t *Totals) Open(tx *txn.Txn, view *txn.View) {
	t.tx, t.view, t.group, t.sum = tx, view, t.group[:0], t.sum[:0]
}

// Close lets go of the view.
func (t *Totals) Close() {
	t.tx, t.view = nil, nil
	t.scanner.Close()
}

// Add takes the next lanes, in key order either way: the fields of the view's key and then
// the share. It takes nil after the last. It returns the groups that have ended, if any.
func (t *Totals) Add(lanes *types.Batch) (*types.Batch, error) {
	if t.out.Reset(); lanes == nil {
		return t.out, t.endGroup()
	}
	fields, shares := lanes.Columns[:len(t.key)], lanes.Columns[len(t.key)]
	for at := range lanes.Rows {
		if t.next = appendGroupKey(t.next[:0], t.key, fields, at); !bytes.Equal(t.next, t.group) {
			if err := t.endGroup(); err != nil {
				return nil, err
			}
			t.group, t.next, t.values = t.next, t.group, row.AppendAll(t.values[:0], fields, at)
		}
		t.sum.addStored(shares.Text(at), 1)
	}
	return t.out, nil
}

func appendGroupKey(buf []byte, key []catalog.KeyField, fields []*types.Vector, at int) []byte {
	for i, field := range key {
		buf = keys.Append(buf, fields[i], at, field.Order())
	}
	return buf
}

func (t *Totals) endGroup() (err error) {
	if t.sum.tidy(); len(t.sum) == 0 {
		return nil
	}
	row.DecodeAll(t.arena.String(t.values), t.out.Columns[:len(t.key)])
	for i := 0; i < len(t.totals) && err == nil; i++ {
		switch total, out := t.totals[i], t.out.Columns[len(t.key)+i]; total.Kind {
		case plan.CountTotal:
			t.sum.of(total.Measure).appendCount(out)
		case plan.SumTotal:
			err = t.sum.of(total.Measure).appendSum(out)
		default:
			err = t.appendExtreme(total, out)
		}
	}
	t.out.Rows++
	t.sum = t.sum[:0]
	return err
}

func (t *Totals) appendExtreme(total plan.Total, out *types.Vector) error {
	t.span[0] = keys.Prefix(types.Freeze(t.group))
	t.scanner.Open(t.view.Table(total.Extreme), t.span[:], table.ScanOptions{FirstRows: 1, Reverse: total.Kind == plan.GreatestTotal})
	t.tx.NoteRead(total.Extreme, t.span[:])
	rows, err := t.scanner.Next()
	if rows == 0 {
		out.AppendNull()
		return err
	}
	t.extreme.Type = out.Type
	if err := t.scanner.Column(len(t.key), nil, &t.extreme); err != nil {
		return err
	}
	out.AppendRow(&t.extreme, 0)
	return nil
}
