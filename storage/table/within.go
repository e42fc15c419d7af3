package table

import "cairn/storage/keys"

// RowsWithin tells from the directories alone between what numbers the rows in
// normalized spans lie, if no layer deletes or repeats another's.
func (v *View) RowsWithin(spans []keys.Span) (least, most int64) {
	all := v.EstimatedRows()
	if len(spans) == 1 && spans[0] == keys.All {
		return all, all
	}
	for _, l := range v.layers {
		if l.recent != nil {
			most += l.rows()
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

// rowsWithin counts the rows of the pages that lie inside span, and of those that touch it.
func (s *Segment) rowsWithin(span keys.Span) (inside, touched int64) {
	if span.Contains(s.first()) && span.Contains(s.last()) {
		return s.rows, s.rows
	}
	for i := s.pageFrom(span.Start); i < len(s.pages) && s.pages[i].first < span.End; i++ {
		p := &s.pages[i]
		if touched += int64(p.rows); p.first >= span.Start && p.last < span.End {
			inside += int64(p.rows)
		}
	}
	return inside, touched
}
