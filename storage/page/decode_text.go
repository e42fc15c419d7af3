package page

import "cairn/sql/types"

// fewRows is the most texts that are quicker read one by one than in passes over all.
const fewRows = 8

// appendMany appends texts of a column by their numbers.
func (d *Decoder) appendMany(texts []string, c *Column, numbers types.Selection) []string {
	starts, ends := d.bounds(c, numbers)
	first := len(texts)
	texts = types.Resize(texts, first+len(numbers))
	added, bytes := texts[first:], c.bytes
	if c.prefix != "" || c.suffix != "" {
		d.joinAffixes(c, starts, ends, added)
		return texts
	}
	for i, start := range starts {
		added[i] = bytes[start:ends[i]]
	}
	return texts
}

func (d *Decoder) bounds(c *Column, numbers types.Selection) (starts, ends []int64) {
	if types.Consecutive(numbers) {
		d.ints = types.Resize(d.ints, len(numbers)+1)
		unpack(&c.offsets, uint(numbers[0]), d.ints)
		return d.ints[:len(numbers)], d.ints[1:]
	}
	d.numbers, d.ends = types.Resize(d.numbers, len(numbers)), types.Resize(d.ends, len(numbers))
	for i, number := range numbers {
		d.numbers[i] = number + 1
	}
	gather(&c.offsets, d.numbers, d.ends)
	return d.gather(&c.offsets, numbers), d.ends
}

// piece is what one instruction copies. A shorter string is copied with whatever follows
// it, which the next then overwrites.
type piece = [16]byte

func (d *Decoder) joinAffixes(c *Column, starts, ends []int64, out []string) {
	const pieceBytes = len(piece{})
	middles, size := types.Bytes(c.bytes), len(starts)*(len(c.prefix)+len(c.suffix))+pieceBytes
	for i, start := range starts {
		size += len(c.bytes[start:ends[i]])
	}
	var prefix, suffix piece
	prefixBytes, suffixBytes := copy(prefix[:], c.prefix), copy(suffix[:], c.suffix)
	short, buf, at := prefixBytes+suffixBytes == len(c.prefix)+len(c.suffix), d.arena.Alloc(size), 0
	for i, start := range starts {
		from, length := at, int(ends[i]-start)
		if short && length <= pieceBytes && int(start)+pieceBytes <= len(middles) {
			*(*piece)(buf[at:]) = prefix
			middle := piece(middles[start:])
			*(*piece)(buf[at+prefixBytes:]) = middle
			*(*piece)(buf[at+prefixBytes+length:]) = suffix
			at += prefixBytes + length + suffixBytes
		} else {
			at = len(c.appendWhole(buf[:at], c.bytes[start:ends[i]]))
		}
		out[i] = types.Freeze(buf[from:at])
	}
}
