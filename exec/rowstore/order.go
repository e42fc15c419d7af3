package rowstore

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"cairn/sql/types"
)

// SortField is a column to sort by.
type SortField struct {
	Position int
	Order    types.Order
}

// OrderRowBytes is the memory that an Orderer takes for each row.
const OrderRowBytes = 24

// Orderer sorts the rows of tables. The zero value is ready to use.
//
// It sorts by one field at a time, and by the next only where rows tie. A field gives each
// row a word, which is packed with the row's place into one integer for a radix sort. Low
// bits that do not fit, and the later bytes of a text, likewise wait for a tie.
type Orderer struct {
	passes           []pass
	rows, moved      []uint32
	words, scattered []uint64
	// counts is a stack of the radix sort's counters.
	counts []uint32
}

// pass gives the words of one field, or those that put its NULLs in their place.
type pass struct {
	// flip inverts the bits of the words if they are to descend.
	flip uint64
	// One of these has the words, for the rows that are not in skipped.
	nulls        []bool
	ints         []int64
	texts        []string
	codes, ranks []uint16
	skipped      []bool
}

// Sort returns the numbers of a table's rows in order. Those that tie stay as they came.
// The result is valid until the next call.
func (o *Orderer) Sort(t *Table, fields []SortField) []uint32 {
	o.rows, o.moved = countUp(o.rows, t.rows), types.Resize(o.moved, t.rows)
	o.words, o.scattered = types.Resize(o.words, t.rows), types.Resize(o.scattered, t.rows)
	for _, field := range fields {
		o.addPasses(&t.columns[field.Position], field.Order)
	}
	o.sortRange(0, t.rows, 0, 0)
	clear(o.passes)
	o.passes = o.passes[:0]
	return o.rows
}

// Reset frees the memory unless there is little.
func (o *Orderer) Reset() {
	if cap(o.rows) > reusedRows {
		*o = Orderer{}
	}
}

func (o *Orderer) addPasses(c *column, order types.Order) {
	v := &c.values
	if c.form == coded {
		o.passes = append(o.passes, pass{codes: c.codes, ranks: rankSlots(v, order)})
		return
	}
	if v.HasNulls() {
		o.passes = append(o.passes, pass{nulls: v.Nulls, flip: uint64(-types.Truth(order.NullsFirst))})
	}
	p := pass{flip: uint64(-types.Truth(order.Desc)), skipped: v.Nulls}
	switch {
	case c.form == scaled:
		p.ints = c.coefs
	case v.Type.Rep == types.RepInt:
		p.ints = v.Ints
	case v.Type.Rep == types.RepFloat:
		p.ints = make([]int64, len(v.Floats))
		for i, value := range v.Floats {
			p.ints[i] = types.FloatRank(value)
		}
	case v.Type.Rep == types.RepText && v.Type.ByRep():
		p.texts = v.Texts
	default:
		p.texts = encodeSlots(v, types.Order{})
	}
	o.passes = append(o.passes, p)
}

func encodeSlots(v *types.Vector, order types.Order) []string {
	var arena types.Arena
	var key []byte
	encoded := make([]string, v.Len())
	for i := range encoded {
		key = types.AppendKey(key[:0], v, i, order)
		encoded[i] = arena.String(key)
	}
	return encoded
}

// rankSlots returns the place of each of some distinct values among them.
func rankSlots(v *types.Vector, order types.Order) []uint16 {
	encoded, sorted := encodeSlots(v, order), slices.Clone(types.AllRows(v.Len()))
	slices.SortFunc(sorted, func(a, b uint16) int { return strings.Compare(encoded[a], encoded[b]) })
	ranks := make([]uint16, len(sorted))
	for rank, slot := range sorted {
		ranks[slot] = uint16(rank)
	}
	return ranks
}

// wordTextBytes is how much of a text a word has. Its last byte counts them, and one more if more follow.
const wordTextBytes = 7

func textWord(text string, depth int) uint64 {
	if text = text[depth:]; len(text) > wordTextBytes {
		return binary.BigEndian.Uint64(types.Bytes(text))&^0xFF | (wordTextBytes + 1)
	}
	var padded [8]byte
	padded[wordTextBytes] = byte(copy(padded[:], text))
	return binary.BigEndian.Uint64(padded[:])
}

// fill sets the words of rows, which are all NULL or none, unless the pass is to tell those apart.
func (p *pass) fill(words []uint64, rows []uint32, depth int) {
	words, flip := words[:len(rows)], p.flip
	switch {
	case int(rows[0]) < len(p.skipped) && p.skipped[rows[0]]:
		clear(words)
	case p.nulls != nil:
		for i, row := range rows {
			words[i] = uint64(types.Truth(int(row) < len(p.nulls) && p.nulls[row])) ^ flip
		}
	case p.ints != nil:
		for i, row := range rows {
			words[i] = uint64(p.ints[row]) ^ 1<<63 ^ flip
		}
	case p.texts != nil:
		for i, row := range rows {
			words[i] = textWord(p.texts[row], depth) ^ flip
		}
	default:
		for i, row := range rows {
			words[i] = uint64(p.ranks[p.codes[row]])
		}
	}
}

// following returns the pass and the depth for the rows that tie with one, in whole words.
func (o *Orderer) following(number, depth int, row uint32) (int, int) {
	p := &o.passes[number]
	if null := int(row) < len(p.skipped) && p.skipped[row]; p.texts != nil && !null && len(p.texts[row]) > depth+wordTextBytes {
		return number, depth + wordTextBytes
	}
	return number + 1, 0
}

// sortRange sorts rows that tie in the passes before the given one, and in its texts up to depth.
func (o *Orderer) sortRange(first, end, number, depth int) {
	rows, words := o.rows[first:end], o.words[first:end]
	for len(rows) > 1 && number < len(o.passes) {
		o.passes[number].fill(words, rows, depth)
		low, high, ascending := survey(words)
		if low == high {
			number, depth = o.following(number, depth, rows[0])
			continue
		}
		placeBits, dropped := 0, 0
		if !ascending {
			placeBits = bits.Len(uint(len(rows) - 1))
			dropped = max(bits.Len64(high-low)+placeBits-64, 0)
			o.arrange(first, end, low, bits.Len64(high-low)-dropped, dropped, placeBits)
		}
		if dropped > 0 || number+1 < len(o.passes) || o.passes[number].texts != nil {
			o.sortTies(first, end, number, depth, placeBits, dropped > 0)
		}
		return
	}
}

func survey(words []uint64) (low, high uint64, ascending bool) {
	low, falls := uint64(math.MaxUint64), int64(0)
	for _, word := range words {
		falls |= types.Truth(word < high)
		low, high = min(low, word), max(high, word)
	}
	return low, high, falls == 0
}

// arrange sorts rows by valueBits of their words. It leaves those above each row's old place.
func (o *Orderer) arrange(first, end int, low uint64, valueBits, dropped, placeBits int) {
	rows, moved, words := o.rows[first:end], o.moved[first:end], o.words[first:end]
	for i, word := range words {
		words[i] = (word-low)>>(dropped&63)<<(placeBits&63) | uint64(i)
	}
	o.sortWords(words, placeBits+valueBits, placeBits)
	mask := uint64(1)<<placeBits - 1
	for i, word := range words {
		moved[i] = rows[word&mask]
	}
	copy(rows, moved)
}

func (o *Orderer) sortTies(first, end, number, depth, placeBits int, inexact bool) {
	words := o.words[:end]
	for start := first; start < end; {
		stop := start + 1
		for stop < end && (words[stop]^words[start])>>(placeBits&63) == 0 {
			stop++
		}
		switch {
		case stop == start+1:
		case inexact:
			o.sortRange(start, stop, number, depth)
		default:
			next, nextDepth := o.following(number, depth, o.rows[start])
			o.sortRange(start, stop, next, nextDepth)
		}
		start = stop
	}
}

const (
	maxDigitBits = 12
	// insertedWords is the most that are sorted by insertion.
	insertedWords = 20
)

// sortWords sorts words that agree from bit high up, and ascend in the bits below low where the others agree.
func (o *Orderer) sortWords(words []uint64, high, low int) {
	if len(words) > insertedWords {
		digitBits := min(bits.Len(uint(len(words))), maxDigitBits, high-low)
		base, shift := len(o.counts), high-digitBits
		o.counts = append(o.counts, make([]uint32, 1<<digitBits)...)
		ends := o.counts[base:]
		scatter(words, o.scattered[:len(words)], ends, uint(shift))
		for start, digit := uint32(0), 0; shift > low && digit < len(ends); start, digit = ends[digit], digit+1 {
			if ends[digit]-start > insertedWords {
				o.sortWords(words[start:ends[digit]], shift, low)
			}
		}
		if o.counts = o.counts[:base]; shift == low {
			return
		}
	}
	for i := 1; i < len(words); i++ {
		moving, j := words[i], i
		for ; j > 0 && words[j-1] > moving; j-- {
			words[j] = words[j-1]
		}
		words[j] = moving
	}
}

// scatter sorts words by the digit at shift, and leaves in ends where each digit's end.
func scatter(words, scratch []uint64, ends []uint32, shift uint) {
	mask := uint64(len(ends) - 1)
	for _, word := range words {
		ends[word>>(shift&63)&mask]++
	}
	var start uint32
	for digit, count := range ends {
		ends[digit], start = start, start+count
	}
	for _, word := range words {
		at := &ends[word>>(shift&63)&mask]
		scratch[*at] = word
		*at++
	}
	copy(words, scratch)
}
