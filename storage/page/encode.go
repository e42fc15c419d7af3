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
	// Extremes has an entry for each column.
	Extremes []Extremes
}

// Extremes names the rows with a column's least and greatest values, by the order
// of its representation. Both are -1 if every row is NULL.
type Extremes struct{ Least, Greatest int }

// Encoder encodes pages, reusing its memory. A page may hold scraps of the text of earlier ones.
type Encoder struct {
	page  Page
	body  []byte // the columns of the group being filled
	ints  []int64
	texts []string
	// present lists the rows of a column that have values, and values holds those.
	present    types.Selection
	values     types.Vector
	dictionary dictionary
	// prefixBytes is what all values of the last column of plain text begin with.
	prefixBytes int
	// learners has one for each column, and learner is the current one's.
	learners     []learner
	learner      *learner
	plain, coded []byte
	codedOffsets []int64
}

// Encode encodes flat vectors of 1 to MaxRows rows. The result is valid until
// the next call.
func (e *Encoder) Encode(columns []*types.Vector, rows int) *Page {
	e.page = Page{e.page.Groups[:0], e.page.GroupEnds[:0], e.page.Overflow[:0], e.page.Extremes[:0]}
	e.body = e.body[:0]
	first := 0
	e.learners = types.Resize(e.learners, len(columns))
	for i, v := range columns {
		before := len(e.body)
		e.learner = &e.learners[i]
		e.body = e.appendColumn(e.body, v, rows)
		if len(e.body) > maxGroupBytes && i > first {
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
	if e.present = presentRows(v, rows, e.present); len(e.present) == 0 {
		e.page.Extremes = append(e.page.Extremes, Extremes{-1, -1})
		return append(buf, byte(encodingAllNull))
	}
	tag := len(buf)
	if buf = append(buf, 0); len(e.present) < rows {
		buf[tag] = flagNulls
		buf = appendPresence(buf, e.present, rows)
		slots := *v
		slots.Nulls, e.values.Type = nil, v.Type
		e.values.Gather(&slots, e.present)
		v = &e.values
	}
	buf, kind := e.appendValues(buf, v)
	least, greatest := e.extremeSlots(v, kind)
	e.page.Extremes = append(e.page.Extremes, Extremes{int(e.present[least]), int(e.present[greatest])})
	buf[tag] |= byte(kind)
	return buf
}

// appendValues appends a flat vector without NULLs, and says how.
func (e *Encoder) appendValues(buf []byte, v *types.Vector) ([]byte, encoding) {
	e.ints = types.Resize(e.ints, v.Len())
	isSpecial := func(value types.Decimal) bool { return value.Form != types.DecimalSmall }
	switch {
	case v.Type.Rep == types.RepText:
		return e.appendTextColumn(buf, v.Texts)
	case v.Type.Rep == types.RepInt:
		copy(e.ints, v.Ints)
		return appendInts(buf, e.ints), encodingInts
	case v.Type.Rep == types.RepFloat:
		for i, value := range v.Floats {
			e.ints[i] = int64(math.Float64bits(value))
		}
		return appendInts(buf, e.ints), encodingInts
	case v.Type.Rep == types.RepNumeric && !slices.ContainsFunc(v.Decimals, isSpecial):
		for i := range v.Decimals {
			e.ints[i] = v.Decimals[i].Coef
		}
		buf = appendInts(buf, e.ints)
		for i := range v.Decimals {
			e.ints[i] = int64(v.Decimals[i].Scale)
		}
		return appendInts(buf, e.ints), encodingDecimals
	default:
		buf, kind := e.appendTextColumn(buf, box(v))
		return buf, kind | flagBoxed
	}
}

func box(v *types.Vector) []string {
	boxed := make([]string, v.Len())
	var packed []byte
	for i := range boxed {
		start := len(packed)
		packed = row.Append(packed, v, i)
		boxed[i] = types.Freeze(packed[start:])
	}
	return boxed
}

// extremeSlots is for the vector that has just been encoded, as kind.
func (e *Encoder) extremeSlots(v *types.Vector, kind encoding) (least, greatest int) {
	switch d := &e.dictionary; {
	case v.Type.Rep == types.RepInt:
		return intExtremes(v.Ints)
	case kind == encodingDictionary:
		least, greatest = textExtremes(d.slots, 0)
		return slices.Index(d.codes, int64(least)), slices.Index(d.codes, int64(greatest))
	case v.Type.Rep == types.RepText:
		return textExtremes(v.Texts, e.prefixBytes)
	}
	for slot := range v.Len() {
		if types.Compare(v, slot, v, least) < 0 {
			least = slot
		} else if types.Compare(v, slot, v, greatest) > 0 {
			greatest = slot
		}
	}
	return least, greatest
}

func intExtremes(values []int64) (least, greatest int) {
	low, high := bounds(values)
	return slices.Index(values, low), slices.Index(values, high)
}

// textExtremes takes texts that agree in their first sharedBytes.
func textExtremes(texts []string, sharedBytes int) (least, greatest int) {
	// The next two bytes rule out most texts without a comparison.
	start := func(text string) (bytes int) {
		if len(text) > sharedBytes+1 {
			bytes = int(text[sharedBytes+1])
		}
		if len(text) > sharedBytes {
			bytes |= int(text[sharedBytes]) << 8
		}
		return bytes
	}
	low, high := start(texts[0]), start(texts[0])
	for i, text := range texts {
		if next := start(text); next >= high && text > texts[greatest] {
			greatest, high = i, next
		} else if next <= low && text < texts[least] {
			least, low = i, next
		}
	}
	return least, greatest
}
