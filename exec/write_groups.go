package exec

import (
	"cmp"

	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/table"
)

// writeGroups writes the last version of each key that changed.
func (r *resolver) writeGroups() error {
	if r.action == plan.MergeRow && !r.blind {
		if err := r.checkMerged(); err != nil {
			return err
		}
	}
	if r.tracks() {
		if err := cmp.Or(r.trackGroups(false), r.trackGroups(true)); err != nil {
			return err
		}
	}
	if r.duplicate != nil {
		return nil
	}
	r.selection, r.rowKeys = r.selection[:0], r.rowKeys[:0]
	for _, g := range r.groups {
		if g.changed {
			r.selection, r.rowKeys = append(r.selection, g.version), append(r.rowKeys, g.key)
		}
	}
	if !r.blind && r.table.HasDeclaredKey() {
		if err := r.requireSeen(r.rowKeys, r.view); err != nil {
			return err
		}
	}
	if err := r.markTouched(); err != nil {
		return err
	}
	op := table.Put
	if r.blind && r.action == plan.MergeRow {
		op = table.Merge
	}
	if r.pages != nil {
		return cmp.Or(r.pages.Add(op, r.rows, r.selection), r.logRun())
	}
	r.gathered.Reset()
	appendBatch(r.gathered, r.rows, r.selection)
	return r.write(op, r.rowKeys, r.gathered)
}

// markTouched keeps the statement's other writes of the table off the keys in rowKeys.
// They would start from the rows as its snapshot has them.
func (r *resolver) markTouched() (err error) {
	for i := 0; r.shared && i < len(r.rowKeys) && err == nil; i++ {
		_, err = r.builder.touchedRows(r.table.OID).Add(r.rowKeys[i])
	}
	return err
}

// trackGroups tracks the changed keys that had a stored row, or those that had none.
func (r *resolver) trackGroups(wasStored bool) error {
	r.selection, r.results, r.resultPlaces = r.selection[:0], r.results[:0], r.resultPlaces[:0]
	start := 0
	for _, g := range r.groups {
		if g.changed && g.wasStored == wasStored {
			r.selection, r.results = append(r.selection, g.stored), append(r.results, g.version)
			r.resultPlaces = append(r.resultPlaces, r.places[start])
		}
		start = g.end
	}
	if len(r.results) == 0 {
		return nil
	}
	var before *types.Batch
	if wasStored {
		before = r.replaced
		before.Reset()
		appendBatch(before, r.rows, r.selection)
	}
	r.gathered.Reset()
	appendBatch(r.gathered, r.rows, r.results)
	return r.track(nil, before, r.gathered, r.resultPlaces)
}
