package table

import "cairn/storage/keys"

// RowsWithin tells, without reading a page, between what numbers the rows in
// normalized spans lie, if no layer deletes or repeats another's.
func (v *View) RowsWithin(spans []keys.Span) (least, most int64) {
	all := v.EstimatedRows()
	if len(spans) == 1 && spans[0] == keys.All {
		return all, all
	}
	for _, l := range v.layers {
		if l.recent != nil {
			most += l.recent.mostWithin(spans)
			continue
		}
		for _, span := range spans {
			for _, segment := range l.overlapping(span) {
				inside, touched := segment.rowsWithin(span)
				least, most = least+inside, most+touched
			}
		}
	}
	return min(least, all), min(most, all)
}

// countedRecords is how many recent rows an estimate counts before it assumes them all.
const countedRecords = 32

func (r *recent) mostWithin(spans []keys.Span) int64 {
	var buffer [countedRecords]record
	counted := buffer[:0]
	for _, span := range spans {
		if counted = r.read(counted, span, false, countedRecords); len(counted) == countedRecords {
			return int64(r.tree.Len())
		}
	}
	return int64(len(counted))
}

// rowsWithin counts the rows of the pages that lie inside span, and of those that touch it.
func (s *Segment) rowsWithin(span keys.Span) (inside, touched int64) {
	from, to := s.pageFrom(span.Start), s.pageBefore(span.End)
	if from > to {
		return 0, 0
	}
	first, last := &s.pages[from], &s.pages[to]
	touched = last.rowsBefore + int64(last.rows) - first.rowsBefore
	inside = touched
	if first.first < span.Start {
		inside -= int64(first.rows)
	}
	if last.last >= span.End {
		inside -= int64(last.rows)
	}
	return max(inside, 0), touched
}
