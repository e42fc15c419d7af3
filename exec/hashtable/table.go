// Package hashtable numbers the distinct rows of a set of columns. It serves
// grouping, DISTINCT, joins and IN.
package hashtable

import (
	"math"
	"slices"

	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
)

// Absent is the id of a key that is not in the table.
const Absent = math.MaxUint32

// Table gives each distinct key an id, counting from 0. Keys are equal as they
// are for GROUP BY: NULL equals NULL, and 1.0 equals 1.00.
//
// A key of one integer or text column is held as it is. For a few such columns,
// each is numbered in a table of its own, where a dictionary costs a look-up per
// slot, and the key is the numbers. Any other key is held in its key encoding.
// All are slices without pointers, which cost the garbage collector nothing.
type Table struct {
	kind  keyKind
	index index

	// One of ints and texts has the key of each id.
	ints  []int64
	texts byteStrings
	// values has the first row seen with each encoded key, if asked to keep it.
	values     byteStrings
	keepValues bool
	// nullID is the id of NULL in an intKey or a textKey.
	nullID uint32
	// parts number the two halves of a pairKey: all columns but the last, and that.
	parts []*Table

	scratch
}

type keyKind uint8

const (
	intKey keyKind = iota
	textKey
	pairKey
	encodedKey
)

// maxPairedColumns is where a look-up per column comes to cost more than encoding.
const maxPairedColumns = 4

// scratch is the working memory of one call.
type scratch struct {
	ids, sampleIDs, codeIDs []uint32
	hashes                  []uint32
	codes                   []uint16
	firstRows, samples      types.Selection
	gathered                types.Vector
	encoded                 byteStrings
}

// New returns an empty table for keys of these types. With keepValues, its keys
// can be read back.
func New(columns []types.Type, keepValues bool) *Table {
	t := &Table{keepValues: keepValues, nullID: Absent}
	t.gathered.Type = types.Text
	needsEncoding := func(c types.Type) bool { return c.Rep != types.RepInt && c.Rep != types.RepText || !c.ByRep() }
	switch last := len(columns) - 1; {
	case len(columns) == 0 || len(columns) > maxPairedColumns || slices.ContainsFunc(columns, needsEncoding):
		t.kind = encodedKey
	case last > 0:
		t.kind, t.gathered.Type = pairKey, types.Int8
		t.parts = []*Table{New(columns[:last], keepValues), New(columns[last:], keepValues)}
	case columns[0].Rep == types.RepInt:
		t.kind, t.gathered.Type = intKey, types.Int8
	default:
		t.kind = textKey
	}
	return t
}

// keptBytes is the most that an empty table keeps for its next use.
const keptBytes = 8 << 10

// Reset empties the table, and frees its memory unless there is little.
func (t *Table) Reset() {
	for _, part := range t.parts {
		part.Reset()
	}
	if t.Bytes()+4*(cap(t.ids)+cap(t.codeIDs))+cap(t.encoded.data) > keptBytes {
		*t = Table{kind: t.kind, keepValues: t.keepValues, nullID: Absent, parts: t.parts, scratch: t.freshScratch()}
		return
	}
	t.index.reset()
	t.ints, t.nullID = t.ints[:0], Absent
	t.texts.reset()
	t.values.reset()
	clear(t.gathered.Texts[:cap(t.gathered.Texts)])
}

func (t *Table) freshScratch() scratch { return scratch{gathered: types.Vector{Type: t.gathered.Type}} }

// Reader returns a table with the same keys, in which another goroutine can find
// them for as long as neither is changed.
func (t *Table) Reader() *Table {
	reader := *t
	reader.scratch, reader.parts = t.freshScratch(), nil
	for _, part := range t.parts {
		reader.parts = append(reader.parts, part.Reader())
	}
	return &reader
}

// Len is the number of keys.
func (t *Table) Len() int { return len(t.ints) + len(t.texts.ends) }

// Bytes is the memory that the keys take.
func (t *Table) Bytes() int {
	bytes := 8*(len(t.index.slots)+cap(t.ints)) + t.texts.bytes() + t.values.bytes()
	for _, part := range t.parts {
		bytes += part.Bytes()
	}
	return bytes
}

// Insert adds the keys of the selected rows, and returns the id of each of those
// rows. The result is valid until the table's next use.
func (t *Table) Insert(columns []*types.Vector, rows types.Selection) []uint32 {
	return t.resolve(columns, rows, true)
}

// Find is like Insert, but gives Absent for a key that the table lacks.
func (t *Table) Find(columns []*types.Vector, rows types.Selection) []uint32 {
	return t.resolve(columns, rows, false)
}

// AppendKeys appends the keys from id first up to end to out, a vector per
// column. Their strings are made in arena.
func (t *Table) AppendKeys(first, end int, out []*types.Vector, arena *types.Arena) {
	if t.kind == intKey && t.nullID == Absent {
		out[0].Ints = append(out[0].Ints, t.ints[first:end]...)
		return
	}
	for id := first; id < end; id++ {
		t.appendKey(uint32(id), out, arena)
	}
}

func (t *Table) appendKey(id uint32, out []*types.Vector, arena *types.Arena) {
	switch {
	case id == t.nullID:
		out[0].AppendNull()
	case t.kind == intKey:
		out[0].Ints = append(out[0].Ints, t.ints[id])
	case t.kind == textKey:
		out[0].Texts = append(out[0].Texts, arena.Clone(t.texts.at(id)))
	case t.kind == pairKey:
		last := len(out) - 1
		t.parts[0].appendKey(uint32(t.ints[id]>>32), out[:last], arena)
		t.parts[1].appendKey(uint32(t.ints[id]), out[last:], arena)
	default:
		rest := arena.Clone(t.values.at(id))
		for _, v := range out {
			rest = row.Decode(rest, v)
		}
	}
}

func (t *Table) resolve(columns []*types.Vector, rows types.Selection, insert bool) []uint32 {
	t.ids = types.Resize(t.ids, len(rows))
	codes, codeCount := t.combineCodes(columns, rows)
	if codes == nil {
		t.lookUp(columns, rows, t.ids, insert)
		return t.ids
	}

	// Rows with the same code have the same key, so the first speaks for all.
	const unused = math.MaxUint16
	firstRows := types.Resize(t.firstRows, codeCount)
	for code := range firstRows {
		firstRows[code] = unused
	}
	for i := len(codes) - 1; i >= 0; i-- {
		firstRows[codes[i]] = rows[i]
	}
	samples := t.samples[:0]
	for _, first := range firstRows {
		if first != unused {
			samples = append(samples, first)
		}
	}
	t.firstRows, t.samples = firstRows, samples
	t.sampleIDs = types.Resize(t.sampleIDs, len(samples))
	t.lookUp(columns, samples, t.sampleIDs, insert)

	t.codeIDs = types.Resize(t.codeIDs, codeCount)
	codeIDs, sampleIDs := t.codeIDs, t.sampleIDs
	for code, first := range firstRows {
		if first != unused {
			codeIDs[code], sampleIDs = sampleIDs[0], sampleIDs[1:]
		}
	}
	ids := t.ids[:len(codes)]
	for i, code := range codes {
		ids[i] = codeIDs[code]
	}
	return ids
}

// combineCodes gives each selected row a code for the slots that it has in the
// columns. It returns nil unless there are fewer possible codes than rows.
func (t *Table) combineCodes(columns []*types.Vector, rows types.Selection) (codes []uint16, count int) {
	count = 1
	for _, v := range columns {
		if v.Shape == types.Dictionary {
			count *= v.Len()
		}
		if v.Shape == types.Flat || count >= len(rows) {
			return nil, 0
		}
	}
	if len(columns) == 1 && columns[0].Shape == types.Dictionary && len(columns[0].Codes) == len(rows) {
		return columns[0].Codes, count
	}
	t.codes = types.Resize(t.codes, len(rows))
	codes = t.codes
	clear(codes)
	for _, v := range columns {
		if v.Shape == types.Dictionary {
			slots := uint16(v.Len())
			for i, at := range rows {
				codes[i] = codes[i]*slots + v.Codes[at]
			}
		}
	}
	return codes, count
}

// lookUp sets ids[i] to the id of row rows[i].
func (t *Table) lookUp(columns []*types.Vector, rows types.Selection, ids []uint32, insert bool) {
	t.gathered.Reset()
	switch t.kind {
	case intKey:
		t.gathered.AppendRows(columns[0], rows)
		t.probeInts(t.gathered.Ints, t.gathered.Nulls, ids, insert)
	case textKey:
		t.gathered.AppendRows(columns[0], rows)
		t.probeTexts(t.gathered.Texts, t.gathered.Nulls, ids, insert)
	case pairKey:
		t.lookUpPairs(columns, rows, ids, insert)
	case encodedKey:
		t.lookUpEncoded(columns, rows, ids, insert)
	}
}

// lookUpPairs needs no case for a half that is Absent, since no stored pair has one.
func (t *Table) lookUpPairs(columns []*types.Vector, rows types.Selection, ids []uint32, insert bool) {
	last := len(columns) - 1
	high, low := t.parts[0].resolve(columns[:last], rows, insert), t.parts[1].resolve(columns[last:], rows, insert)
	t.gathered.SetLen(len(rows))
	pairs := t.gathered.Ints
	for i := range pairs {
		pairs[i] = int64(high[i])<<32 | int64(low[i])
	}
	t.probeInts(pairs, nil, ids, insert)
}

func (t *Table) lookUpEncoded(columns []*types.Vector, rows types.Selection, ids []uint32, insert bool) {
	t.encoded.reset()
	for _, at := range rows {
		for _, v := range columns {
			t.encoded.data = keys.Append(t.encoded.data, v, int(at), keys.Order{})
		}
		t.encoded.finish()
	}
	for i := range rows {
		t.gathered.Texts = append(t.gathered.Texts, t.encoded.at(uint32(i)))
	}
	t.probeTexts(t.gathered.Texts, nil, ids, insert)
	if !t.keepValues || len(t.values.ends) == t.Len() {
		return
	}
	for i, id := range ids {
		if int(id) != len(t.values.ends) {
			continue
		}
		for _, v := range columns {
			t.values.data = row.Append(reserve(t.values.data, 64), v, int(rows[i]))
		}
		t.values.finish()
	}
}

// byteStrings is a list of strings that lie end to end.
type byteStrings struct {
	data []byte
	ends []int
}

// finish ends the string that has been appended to data.
func (s *byteStrings) finish() { s.ends = append(reserve(s.ends, 1), len(s.data)) }

// at returns a string that is valid until reset.
func (s *byteStrings) at(i uint32) string {
	start := 0
	if i > 0 {
		start = s.ends[i-1]
	}
	return types.Freeze(s.data[start:s.ends[i]])
}

func (s *byteStrings) reset() { s.data, s.ends = s.data[:0], s.ends[:0] }

func (s *byteStrings) bytes() int { return cap(s.data) + 8*cap(s.ends) }

// reserve makes room for n more elements by doubling, which copies far less than
// append's gentler growth of large slices.
func reserve[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}
