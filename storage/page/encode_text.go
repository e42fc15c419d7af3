package page

import (
	"encoding/binary"
	"math/bits"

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

// appendTextColumn appends texts, which are NULL where v is, in the encoding
// that is smallest.
func (e *Encoder) appendTextColumn(buf []byte, flags byte, v *types.Vector, texts []string) []byte {
	prefix, suffix, plainBytes := affixes(v, texts)
	if d := &e.dictionary; d.build(v, texts) && d.bytes <= maxInlineTextBytes {
		codeBytes := packedBytes(len(texts), uint(bits.Len(uint(len(d.slots)-1))))
		// An offset takes about a byte. Values that repeat much are a dictionary even
		// if that is larger, since filters and grouping then work once per value.
		if 3*len(d.slots) <= len(texts) || d.bytes+len(d.slots)+codeBytes <= plainBytes+len(texts) {
			buf = binary.AppendUvarint(append(buf, byte(encodingDictionary)|flags), uint64(len(d.slots)))
			buf = binary.AppendUvarint(buf, uint64(d.nullSlot+1))
			return appendInts(e.appendTexts(buf, d.slots), d.codes)
		}
	}
	if plainBytes > maxInlineTextBytes {
		return e.appendOverflow(append(buf, byte(encodingOverflow)|flags), v, texts)
	}
	e.texts = types.Resize(e.texts, len(texts))
	for i, text := range texts {
		e.texts[i] = ""
		if !v.SlotIsNull(i) {
			e.texts[i] = text[len(prefix) : len(text)-len(suffix)]
		}
	}
	buf = e.appendNulls(append(buf, byte(encodingText)|flags), v, len(texts))
	buf = append(binary.AppendUvarint(buf, uint64(len(prefix))), prefix...)
	buf = append(binary.AppendUvarint(buf, uint64(len(suffix))), suffix...)
	return e.appendTexts(buf, e.texts)
}

// affixes returns what all of the texts start and end with, if that is worth
// storing apart, and their size when it is stored once.
func affixes(v *types.Vector, texts []string) (prefix, suffix string, bytes int) {
	count, shortest := 0, 0
	for i, text := range texts {
		if v.SlotIsNull(i) {
			continue
		}
		if count == 0 {
			prefix, suffix, shortest = text, text, len(text)
		}
		count, bytes, shortest = count+1, bytes+len(text), min(shortest, len(text))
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
	return prefix, suffix, bytes - (count-1)*(len(prefix)+len(suffix))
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

func (e *Encoder) appendTexts(buf []byte, texts []string) []byte {
	e.ints = types.Resize(e.ints, len(texts)+1)
	e.ints[0] = 0
	for i, text := range texts {
		e.ints[i+1] = e.ints[i] + int64(len(text))
	}
	size := e.ints[len(texts)]
	buf = binary.AppendUvarint(appendInts(buf, e.ints), uint64(size))
	for _, text := range texts {
		buf = append(buf, text...)
	}
	return buf
}

func (e *Encoder) appendOverflow(buf []byte, v *types.Vector, texts []string) []byte {
	rows := len(texts)
	blocks, starts, sizes := make([]int64, rows), make([]int64, rows), make([]int64, rows)
	block := addBlock(&e.page.Overflow)
	for i, text := range texts {
		if v.SlotIsNull(i) {
			text = ""
		}
		if len(*block) > 0 && len(*block)+len(text) > BlockBytes {
			block = addBlock(&e.page.Overflow)
		}
		blocks[i], starts[i], sizes[i] = int64(len(e.page.Overflow)-1), int64(len(*block)), int64(len(text))
		*block = append(*block, text...)
	}
	return appendInts(appendInts(appendInts(e.appendNulls(buf, v, rows), blocks), starts), sizes)
}

// dictionary numbers a column's distinct values in order of appearance, so the
// codes of a sorted column rise.
type dictionary struct {
	slots    []string
	codes    []int64
	nullSlot int
	bytes    int
	// table is open-addressed. It holds slot+1, or 0 where it is free.
	table [4 * MaxRows]uint16
}

// build reports whether it went through to the end.
func (d *dictionary) build(v *types.Vector, texts []string) bool {
	d.slots, d.codes, d.nullSlot, d.bytes = d.slots[:0], types.Resize(d.codes, len(texts)), -1, 0
	clear(d.table[:])
	for i, text := range texts {
		if i == dictionaryTrialRows && len(d.slots) > i-dictionaryTrialRepeats {
			return false
		}
		if !v.SlotIsNull(i) {
			d.codes[i] = int64(d.slot(text))
			continue
		}
		if d.nullSlot < 0 {
			d.nullSlot, d.slots = len(d.slots), append(d.slots, "")
		}
		d.codes[i] = int64(d.nullSlot)
	}
	return true
}

func (d *dictionary) slot(text string) uint16 {
	for probe := xxh3.HashString(text); ; probe++ {
		entry := &d.table[probe%uint64(len(d.table))]
		if *entry == 0 {
			d.slots, d.bytes = append(d.slots, text), d.bytes+len(text)
			*entry = uint16(len(d.slots))
		} else if d.slots[*entry-1] != text {
			continue
		}
		return *entry - 1
	}
}
