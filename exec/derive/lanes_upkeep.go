package derive

import (
	"cmp"
	"slices"

	"cairn/catalog"
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// FoldLanes gathers each group of a roll-up into one row, as far as no one is writing it.
// It reports whether that was all of them.
func FoldLanes(compiler *eval.Compiler, tx *txn.Txn, view *catalog.Table) (all bool, err error) {
	var l lanes
	if err := l.compile(compiler, &plan.Target{Table: view}, view); err != nil {
		return false, err
	}
	defer l.out.Discard()
	l.open(tx)
	defer l.close()
	stored := tx.Newest()
	defer stored.Release()
	seen, all := 0, true
	err = eachLane(compiler.Frame(), view, stored.Table(view.OID), func(group []byte, rows laneRows, at int) error {
		if string(group) != string(l.change.key) {
			l.change.key, seen = append(l.change.key[:0], group...), 0
		}
		if seen++; seen != 2 {
			return nil
		}
		l.change.fields, l.change.share = row.AppendAll(l.change.fields[:0], rows.fields, at), l.change.share[:0]
		err := l.apply(true)
		all = all && !slices.ContainsFunc(l.numbers, func(lane int64) bool { return !slices.Contains(l.taken, lane) })
		return err
	})
	if err := cmp.Or(err, l.flush()); err != nil {
		return false, err
	}
	return all, Collect(l.out).Write(tx)
}

// CompareLanes takes what goroutines have gathered for a rebuild of a roll-up. It reports
// the fields of each group whose stored lanes add up to something else.
func CompareLanes(db *txn.DB, stored *table.View, parts []*Index, report func(fields *types.Batch)) error {
	g := parts[0].gatherer
	change := &g.lanes.change
	err := eachLane(g.index.frame, g.View, stored, func(group []byte, rows laneRows, at int) error {
		change.key, change.fields, change.share = append(change.key[:0], group...), row.AppendAll(change.fields[:0], rows.fields, at), change.share[:0]
		change.share.addStored(rows.share.Text(at), -1)
		change.share.tidy()
		return g.sortAway(db)
	})
	if err != nil {
		return err
	}
	fields := types.NewBatch(eval.TypesOf(g.Values[:len(g.Key)]))
	return eachGroup(db, parts, func() error {
		fields.Reset()
		row.DecodeAll(string(change.fields), fields.Columns)
		report(fields)
		return nil
	})
}

// eachLane visits the stored rows of a roll-up in order, each with the key of its group.
func eachLane(frame *eval.Frame, view *catalog.Table, stored *table.View, visit func(group []byte, rows laneRows, at int) error) error {
	var scanner table.Scanner
	var group []byte
	rows := newLaneRows(frame, view)
	for scanner.Open(stored, []keys.Span{keys.All}, table.ScanOptions{}); ; {
		count, err := scanner.Next()
		if count == 0 || err != nil {
			return err
		}
		if err := cmp.Or(frame.Interrupted(), scanner.Columns(rows.Batch)); err != nil {
			return err
		}
		for at := range count {
			group = appendGroupKey(group[:0], view.Key, rows.fields, at)
			if err := visit(group, rows, at); err != nil {
				return err
			}
		}
	}
}
