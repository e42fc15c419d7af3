package exec

import (
	"cairn/catalog/store"
	"cairn/exec/derive"
	"cairn/sql/plan"
	"cairn/storage/spill"
	"cairn/storage/txn"
)

// minCatchUpRows is the fewest changed rows that are worth a goroutine.
const minCatchUpRows = 4096

// RefreshIndex stores what an index that lags has missed since its last refresh, as
// of run.View. It returns the number of rows that it looked at.
func RefreshIndex(run *Run, lag *plan.Lag, last store.Refresh) (rows int64, err error) {
	return newBuilder(&Executor{run: run}, nil).catchUp(run.View, lag, last, run.Txn, lag.Index, lag.Image)
}

// catchUp writes to tx what has changed since the last refresh for kept, which are
// the index of a lag, its image or both.
func (b *builder) catchUp(view *txn.View, lag *plan.Lag, last store.Refresh, tx *txn.Txn, kept ...*plan.Derived) (rows int64, err error) {
	run := b.run()
	sorters := []*spill.Sorter{run.newSorter(min(run.MemoryBytes, derive.MaxSortBytes))}
	defer sorters[0].Close()
	count, err := derive.SortPending(b.fork().frame, view.Table(lag.Table.ChangeLog), last, sorters[0])
	if err != nil || count == 0 {
		return 0, err
	}
	cuts := spill.Cuts(sorters, min(max(run.Workers, 1), maxLoadWorkers, count/minCatchUpRows+1))
	parts := make([]catchUpPart, len(cuts)+1)
	for i := range parts {
		if parts[i].CatchUp, err = derive.NewCatchUp(b.fork().compiler, lag, kept...); err != nil {
			return 0, err
		}
		defer parts[i].Discard()
		if i > 0 {
			parts[i-1].end, parts[i].start = cuts[i-1], cuts[i-1]
		}
	}
	image, current := view.Table(lag.Image.OID), view.Table(lag.Table.OID)
	err = inParallel(parts, func(part catchUpPart) error {
		return part.Add(tx.DB(), image, current, spill.Merge(sorters, part.start, part.end))
	})
	for i := 0; i < len(kept) && err == nil; i++ {
		gathered := make([]*derive.Index, len(parts))
		for n, part := range parts {
			gathered[n] = part.Indexes[i]
		}
		err = b.writeChanges(tx, derive.Collect(gathered...))
	}
	for _, part := range parts {
		rows += part.Rows
	}
	return rows, err
}

// catchUpPart is a range of the changed keys.
type catchUpPart struct {
	*derive.CatchUp
	start, end []byte
}
