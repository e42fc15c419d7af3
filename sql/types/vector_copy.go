package types

import "unsafe"

// AppendRow adds one row of src to the flat vector v.
func (v *Vector) AppendRow(src *Vector, row int) {
	slot := src.Slot(row)
	if src.SlotIsNull(slot) {
		v.AppendNull()
		return
	}
	switch v.Type.Rep {
	case RepInt:
		v.Ints = append(v.Ints, src.Ints[slot])
	case RepFloat:
		v.Floats = append(v.Floats, src.Floats[slot])
	case RepText:
		v.Texts = append(v.Texts, src.Texts[slot])
	case RepNumeric:
		v.Decimals = append(v.Decimals, src.Decimals[slot])
	case RepInterval:
		v.Spans = append(v.Spans, src.Spans[slot])
	}
}

// AppendRows adds the selected rows of src to the flat vector v. A nil
// selection adds none.
func (v *Vector) AppendRows(src *Vector, rows Selection) {
	first := v.Len()
	switch v.Type.Rep {
	case RepInt:
		v.Ints = appendRows(v.Ints, src.Ints, src, rows)
	case RepFloat:
		v.Floats = appendRows(v.Floats, src.Floats, src, rows)
	case RepText:
		v.Texts = appendRows(v.Texts, src.Texts, src, rows)
	case RepNumeric:
		v.Decimals = appendRows(v.Decimals, src.Decimals, src, rows)
	case RepInterval:
		v.Spans = appendRows(v.Spans, src.Spans, src, rows)
	}
	if !src.HasNulls() {
		return
	}
	known := len(v.Nulls)
	v.markUpTo(first)
	marks := Resize(v.Nulls[:first], first+len(rows))
	src.markNulls(rows, marks[first:])
	for len(marks) > first && !marks[len(marks)-1] {
		marks = marks[:len(marks)-1]
	}
	if len(marks) == first {
		marks = marks[:known]
	}
	v.Nulls = marks
}

// markNulls sets marks[i] if row rows[i] is NULL.
func (v *Vector) markNulls(rows Selection, marks []bool) {
	nulls, marks := v.Nulls, marks[:len(rows)]
	if v.Shape != Dictionary {
		mask := -int(Truth(v.Shape == Flat))
		for i, row := range rows {
			marks[i] = int(row)&mask < len(nulls) && nulls[int(row)&mask]
		}
		return
	}
	// The codes come in no order, so a branch on them would be mispredicted.
	codes := v.Codes
	for i, row := range rows {
		marked := Truth(int(codes[row]) < len(nulls))
		marks[i] = Truth(nulls[int64(codes[row])&-marked])&marked != 0
	}
}

func appendRows[T any](dst, slots []T, src *Vector, rows Selection) []T {
	first := len(dst)
	dst = Resize(dst, first+len(rows))
	added := dst[first:][:len(rows)]
	switch src.Shape {
	case Flat:
		if Consecutive(rows) {
			copy(added, slots[rows[0]:])
			break
		}
		for i, row := range rows {
			added[i] = slots[row]
		}
	case Constant:
		for i := range added {
			added[i] = slots[0]
		}
	case Dictionary:
		codes := src.Codes
		for i, row := range rows {
			added[i] = slots[codes[row]]
		}
	}
	return dst
}

// Gather makes v the selected rows of src, in the cheapest shape.
func (v *Vector) Gather(src *Vector, rows Selection) {
	v.Reset()
	switch {
	case src.Shape == Constant:
		v.AppendRow(src, 0)
		v.Shape = Constant
	case src.Shape == Dictionary && src.Len() < len(rows):
		slots := *src
		slots.Shape = Flat
		v.AppendRows(&slots, AllRows(slots.Len()))
		v.Shape, v.Codes = Dictionary, appendRows(v.Codes, src.Codes, &slots, rows)
	default:
		v.AppendRows(src, rows)
	}
}

// Flatten returns v if it is flat, and otherwise scratch, filled with v's rows.
func (v *Vector) Flatten(rows int, scratch *Vector) *Vector {
	if v.Shape == Flat {
		return v
	}
	scratch.Type = v.Type
	scratch.Reset()
	scratch.AppendRows(v, AllRows(rows))
	return scratch
}

// A dictionary has a slot more than it has rows when one stands for NULL.
var ascending = func() (rows [BatchRows + 1]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// AllRows selects rows 0 to n-1. The result is shared and must not be changed.
func AllRows(n int) Selection { return ascending[:n:n] }

// Consecutive reports whether rows are many, and each is the one after the last.
// They can then be read as a whole.
func Consecutive(rows Selection) bool {
	const many = 16
	if len(rows) < many || int(rows[len(rows)-1])-int(rows[0]) != len(rows)-1 || int(rows[0])+len(rows) > len(ascending) {
		return false
	}
	return bytesOf(rows) == bytesOf(ascending[rows[0]:][:len(rows)])
}

func bytesOf(rows Selection) string {
	return unsafe.String((*byte)(unsafe.Pointer(&rows[0])), 2*len(rows))
}
