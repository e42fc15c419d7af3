package exec

import (
	"cairn/exec/derive"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/table"
)

// replacesBlindly reports whether a write replaces rows, and nothing depends on what they were.
func replacesBlindly(node *plan.Insert) bool {
	return node.OnConflict == plan.ReplaceRow && node.Newer == nil && len(node.References)+len(node.Referrers) == 0 && node.DerivesFromKeyAlone()
}

// replaceConflicts lets each proposal take the place of its key's row, unless it is older.
func (r *resolver) replaceConflicts() {
	for _, g := range r.conflicts {
		if r.newer < 0 || !isOlder(r.rows.Columns[r.newer], g.next, int(g.version)) {
			r.setVersion(g, g.next)
		}
	}
}

// isOlder compares two rows of a column of times, in which NULL is the oldest.
func isOlder(times *types.Vector, a, b int) bool {
	return !times.IsNull(b) && (times.IsNull(a) || types.Compare(times, a, times, b) < 0)
}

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
