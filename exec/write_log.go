package exec

import (
	"cairn/exec/derive"
	"cairn/sql/types"
	"cairn/storage/table"
)

// logWrite adds a small write to the table's change log, if it has one to keep.
func (t *target) logWrite(op table.Op, rowKeys []string, rows *types.Batch) error {
	switch {
	case t.log == nil:
		return nil
	case op == table.Delete:
		return t.log.Write(t.txn(), rowKeys, nil)
	default:
		return t.log.Write(t.txn(), rowKeys, rows)
	}
}

// logRun is logWrite for the selected rows of a large write.
func (r *resolver) logRun() error {
	if r.log == nil {
		return nil
	}
	return r.log.AddToRun(r.rowKeys, r.rows, func() *types.Batch {
		r.gathered.Reset()
		appendBatch(r.gathered, r.rows, r.selection)
		return r.gathered
	})
}

// endLog stores what t and others have logged of a large write.
func (t *target) endLog(others []*target) error {
	if t.log == nil {
		return nil
	}
	logs := []*derive.Log{t.log}
	for _, other := range others {
		logs = append(logs, other.log)
	}
	return derive.EndRun(t.txn(), logs...)
}
