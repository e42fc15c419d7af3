package optimize

import "cairn/sql/plan"

// trimWrites spares DELETE the work that its key ranges make needless.
func (q *query) trimWrites() error {
	for _, del := range nodesOf[*plan.Delete](q.root) {
		if selectsByKey(del.Selected) {
			del.WholeRanges = !del.Returning && len(del.Referrers)+len(del.Lagging) == 0 && del.MaxRows == 0
		}
		if !del.ReadsOldRows() {
			dropUnreadOld(del)
		}
	}
	return nil
}

// selectsByKey reports whether the key alone decides which rows are selected.
func selectsByKey(selected plan.Selected) bool {
	scan, ok := selected.Input.(*plan.Scan)
	return ok && scan.Filter == nil && scan.Index == nil
}

func dropUnreadOld(del *plan.Delete) {
	rechecked := &columnSet{}
	plan.VisitColumns(del.Recheck, rechecked.add)
	del.Old = keyAndNeeded(del.Table, del.Old, rechecked)
}
