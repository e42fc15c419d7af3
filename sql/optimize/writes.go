package optimize

import "cairn/sql/plan"

// trimWrites spares UPDATE and DELETE the work that their key ranges make
// needless.
func (q *query) trimWrites() error {
	for _, update := range nodesOf[*plan.Update](q.root) {
		if selectsByKey(update.Selected) {
			update.Recheck = nil
		}
	}
	for _, del := range nodesOf[*plan.Delete](q.root) {
		if selectsByKey(del.Selected) {
			del.Recheck = nil
			del.WholeRanges = !del.ReadsOldRows() && del.MaxRows == 0 && del.Lagging == nil
		}
		if !del.ReadsOldRows() {
			dropUnreadOld(del)
		}
	}
	return nil
}

// selectsByKey reports whether the key alone decides which rows are selected, so
// that a newer version of a row needs no second look.
func selectsByKey(selected plan.Selected) bool {
	scan, ok := selected.Input.(*plan.Scan)
	return ok && scan.Filter == nil && scan.Index == nil
}

func dropUnreadOld(del *plan.Delete) {
	rechecked := &columnSet{}
	plan.VisitColumns(del.Recheck, rechecked.add)
	del.Old = keyAndNeeded(del.Table, del.Old, rechecked)
}
