package page

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"cairn/sql/types"
)

const (
	// maxInlineTextBytes is the most text that a column keeps in its group block.
	maxInlineTextBytes = 2 * BlockBytes
	// minAffixBytes is what a shared prefix and suffix must save on each value to
	// repay joining them on again at every read.
	minAffixBytes = 4
	// A column with next to no repeats in its first rows is not tried further as
	// a dictionary.
	dictionaryTrialRows, dictionaryTrialRepeats = 256, 8
)

// appendTextColumn appends texts in the encoding that suits them.
func (e *Encoder) appendTextColumn(buf []byte, texts []string) ([]byte, encoding) {
	d := &e.dictionary
	fits := d.build(texts) && d.bytes <= maxInlineTextBytes
	// Values that repeat much are a dictionary even if that is larger, since filters
	// and grouping then work once per value.
	if fits && 3*len(d.slots) <= len(texts) {
		return e.appendDictionary(buf), encodingDictionary
	}
	prefix, suffix, plainBytes := affixes(texts)
	e.prefixBytes = len(prefix)
	// An offset takes about a byte.
	if fits && d.bytes+len(d.slots)+packedBytes(len(texts), uint(bits.Len(uint(len(d.slots)-1)))) <= plainBytes+len(texts) {
		return e.appendDictionary(buf), encodingDictionary
	}
	if plainBytes > maxInlineTextBytes {
		return e.appendOverflow(buf, texts), encodingOverflow
	}
	e.texts = types.Resize(e.texts, len(texts))
	for i, text := range texts {
		e.texts[i] = text[len(prefix) : len(text)-len(suffix)]
	}
	return e.appendTexts(appendSized(appendSized(buf, prefix), suffix), e.texts, "", ""), encodingText
}

func (e *Encoder) appendDictionary(buf []byte) []byte {
	buf = binary.AppendUvarint(buf, uint64(len(e.dictionary.slots)))
	prefix, suffix, _ := affixes(e.dictionary.slots)
	buf = e.appendTexts(buf, e.dictionary.slots, prefix, suffix)
	e.ints = append(e.ints[:0], e.dictionary.codes...)
	return appendInts(buf, e.ints)
}

// affixes returns what all of the texts start and end with, if that is worth
// storing apart, and their size when it is stored once.
func affixes(texts []string) (prefix, suffix string, bytes int) {
	prefix, suffix = texts[0], texts[0]
	shortest := len(texts[0])
	for _, text := range texts {
		bytes, shortest = bytes+len(text), min(shortest, len(text))
		if prefix != "" {
			prefix = sharedPrefix(prefix, text)
		}
		if suffix != "" {
			suffix = sharedSuffix(suffix, text)
		}
	}
	suffix = suffix[max(len(prefix)+len(suffix)-shortest, 0):]
	if len(prefix)+len(suffix) < minAffixBytes {
		return "", "", bytes
	}
	return prefix, suffix, bytes - (len(texts)-1)*(len(prefix)+len(suffix))
}

func sharedPrefix(a, b string) string {
	if len(a) <= len(b) && a == b[:len(a)] {
		return a
	}
	n := 0
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

func sharedSuffix(a, b string) string {
	if len(a) <= len(b) && a == b[len(b)-len(a):] {
		return a
	}
	n := 0
	for n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return a[len(a)-n:]
}

func (e *Encoder) appendOverflow(buf []byte, texts []string) []byte {
	rows := len(texts)
	blocks, starts, sizes := make([]int64, rows), make([]int64, rows), make([]int64, rows)
	block := addBlock(&e.page.Overflow)
	for i, text := range texts {
		if len(*block) > 0 && len(*block)+len(text) > BlockBytes {
			block = addBlock(&e.page.Overflow)
		}
		blocks[i], starts[i], sizes[i] = int64(len(e.page.Overflow)-1), int64(len(*block)), int64(len(text))
		*block = append(*block, text...)
	}
	return appendInts(appendInts(appendInts(buf, blocks), starts), sizes)
}

// dictionary numbers a column's distinct values in order of appearance, so the
// codes of a sorted column rise.
type dictionary struct {
	slots []string
	codes []int64
	bytes int
	// table is open-addressed. It holds slot+1, or 0 where it is free.
	table []uint16
}

// build reports whether it went through to the end.
func (d *dictionary) build(texts []string) bool {
	d.slots, d.codes, d.bytes = d.slots[:0], types.Resize(d.codes, len(texts)), 0
	d.table = types.Resize(d.table, 2<<bits.Len(uint(len(texts))))
	clear(d.table)
	// A column that comes early in the key repeats its last value, which spares a hash.
	runs := true
	for i, text := range texts {
		if i == dictionaryTrialRows {
			if len(d.slots) > i-dictionaryTrialRepeats {
				return false
			}
			runs = slices.IsSorted(d.codes[:i])
		}
		if runs && i > 0 && text == texts[i-1] {
			d.codes[i] = d.codes[i-1]
		} else {
			d.codes[i] = int64(d.slot(text))
		}
	}
	return true
}

func (d *dictionary) slot(text string) uint16 {
	for probe := xxh3.HashString(text); ; probe++ {
		entry := &d.table[probe&uint64(len(d.table)-1)]
		if *entry == 0 {
			d.slots, d.bytes = append(d.slots, text), d.bytes+len(text)
			*entry = uint16(len(d.slots))
		} else if d.slots[*entry-1] != text {
			continue
		}
		return *entry - 1
	}
}
