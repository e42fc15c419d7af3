package page

import (
	"encoding/binary"
	"math"
	"slices"

	"cairn/sql/types"
	"cairn/storage/row"
)

// Page is an encoded page.
type Page struct {
	// Groups holds the group blocks, and GroupEnds the number of columns in and
	// before each.
	Groups    [][]byte
	GroupEnds []uint16
	Overflow  [][]byte
}

// Encoder encodes pages, reusing its memory.
type Encoder struct {
	page       Page
	body       []byte // the columns of the group being filled
	ints       []int64
	texts      []string
	dictionary dictionary
}

// Encode encodes flat vectors of 1 to MaxRows rows. The result is valid until
// the next call.
func (e *Encoder) Encode(columns []*types.Vector, rows int) *Page {
	e.page = Page{Groups: e.page.Groups[:0], GroupEnds: e.page.GroupEnds[:0], Overflow: e.page.Overflow[:0]}
	e.body = e.body[:0]
	first := 0
	for i, v := range columns {
		before := len(e.body)
		e.body = e.appendColumn(e.body, v, rows)
		if len(e.body) > BlockBytes && i > first {
			e.endGroup(e.body[:before], rows, first, i)
			e.body, first = e.body[:copy(e.body, e.body[before:])], i
		}
	}
	e.endGroup(e.body, rows, first, len(columns))
	return &e.page
}

func (e *Encoder) endGroup(body []byte, rows, first, end int) {
	block := addBlock(&e.page.Groups)
	*block = binary.AppendUvarint(binary.AppendUvarint(*block, uint64(rows)), uint64(end-first))
	*block = append(append(*block, body...), make([]byte, paddingBytes)...)
	e.page.GroupEnds = append(e.page.GroupEnds, uint16(end))
}

// addBlock adds an empty block, with the memory of an earlier page's.
func addBlock(blocks *[][]byte) *[]byte {
	*blocks = types.Resize(*blocks, len(*blocks)+1)
	block := &(*blocks)[len(*blocks)-1]
	*block = (*block)[:0]
	return block
}

func (e *Encoder) appendColumn(buf []byte, v *types.Vector, rows int) []byte {
	if len(v.Nulls) == rows && !slices.Contains(v.Nulls, false) {
		return append(buf, byte(encodingAllNull))
	}
	switch {
	case v.Type.Rep == types.RepText:
		return e.appendTextColumn(buf, 0, v, v.Texts)
	case v.Type.Rep == types.RepInt:
		buf = e.appendNulls(append(buf, byte(encodingInts)), v, rows)
		copy(e.ints, v.Ints)
		return e.appendValues(buf, v)
	case v.Type.Rep == types.RepFloat:
		buf = e.appendNulls(append(buf, byte(encodingInts)), v, rows)
		for i, value := range v.Floats {
			e.ints[i] = int64(math.Float64bits(value))
		}
		return e.appendValues(buf, v)
	case v.Type.Rep == types.RepNumeric && allSmall(v):
		buf = e.appendNulls(append(buf, byte(encodingDecimals)), v, rows)
		for i := range v.Decimals {
			e.ints[i] = v.Decimals[i].Coef
		}
		buf = e.appendValues(buf, v)
		for i := range v.Decimals {
			e.ints[i] = int64(v.Decimals[i].Scale)
		}
		return e.appendValues(buf, v)
	default:
		return e.appendTextColumn(buf, flagBoxed, v, box(v, rows))
	}
}

func allSmall(v *types.Vector) bool {
	for i := range v.Decimals {
		if v.Decimals[i].Form != types.DecimalSmall && !v.SlotIsNull(i) {
			return false
		}
	}
	return true
}

func box(v *types.Vector, rows int) []string {
	boxed := make([]string, rows)
	var packed []byte
	for i := range boxed {
		start := len(packed)
		packed = row.Append(packed, v, i)
		boxed[i] = types.Freeze(packed[start:])
	}
	return boxed
}

// appendNulls also sizes e.ints for the column's values.
func (e *Encoder) appendNulls(buf []byte, v *types.Vector, rows int) []byte {
	e.ints = types.Resize(e.ints, rows)
	if !v.HasNulls() {
		return appendInts(buf, []int64{0})
	}
	clear(e.ints)
	for i, null := range v.Nulls {
		e.ints[i] = types.Truth(null)
	}
	return appendInts(buf, e.ints)
}

// appendValues appends e.ints. NULLs take a neighbour's value, so that they do
// not widen the column.
func (e *Encoder) appendValues(buf []byte, v *types.Vector) []byte {
	first := 0
	for v.SlotIsNull(first) {
		first++
	}
	for i, null := range v.Nulls {
		if null {
			e.ints[i] = e.ints[max(i-1, first)]
		}
	}
	return appendInts(buf, e.ints)
}
