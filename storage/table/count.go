package table

import "cairn/storage/keys"

// Count returns the number of rows in span. It may stop once it has come to enough.
func (v *View) Count(span keys.Span, enough int64) (count int64, err error) {
	var scanner Scanner
	scanner.Open(v, []keys.Span{span}, ScanOptions{})
	for rows := 1; rows > 0 && count < enough && err == nil; count += int64(rows) {
		rows, err = scanner.Next()
	}
	return count, err
}
