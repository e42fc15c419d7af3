package table

import (
	"cairn/sql/types"
	"cairn/storage/keys"
)

// Finder looks rows up by whole keys. The zero value is ready to use.
type Finder struct {
	scanner Scanner
	span    [1]keys.Span
	end     []byte
	value   types.Vector
	// positions counts from zero.
	positions []int
}

// Find reports whether the view has a row with the key. If so, and out is not
// nil, it appends the row to that flat batch of whole rows.
func (f *Finder) Find(view *View, key string, out *types.Batch) (bool, error) {
	f.end = append(append(f.end[:0], key...), keys.Max...)
	f.span[0] = keys.Span{Start: key, End: types.Freeze(f.end)}
	f.scanner.Open(view, f.span[:], ScanOptions{})
	rows, err := f.scanner.Next()
	if rows == 0 || out == nil {
		return rows > 0, err
	}
	for len(f.positions) < len(out.Columns) {
		f.positions = append(f.positions, len(f.positions))
	}
	f.scanner.Expect(f.positions[:len(out.Columns)])
	for position, v := range out.Columns {
		f.value.Type = v.Type
		if err := f.scanner.Column(position, nil, &f.value); err != nil {
			return false, err
		}
		v.AppendRow(&f.value, 0)
	}
	out.Rows++
	return true, nil
}

// Close lets go of the last view.
func (f *Finder) Close() { f.scanner.Close() }
