package spill

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// buffer holds records in memory, without pointers for the collector to trace.
// A record is the uvarint sizes of its key and value, then both.
type buffer struct {
	data    []byte
	entries []entry
	scratch []entry
	warmth  byte
}

// entry locates a record. While sorting, window holds eight bytes of its key.
type entry struct {
	window uint64
	offset int
}

const (
	entryBytes = 2 * 16 // with its twin in scratch
	// Groups up to this size are sorted by insertion.
	smallGroup = 24
	// Groups up to this size are sorted by their whole keys.
	tinyGroup = 4
)

func (b *buffer) size() int { return len(b.data) + len(b.entries)*entryBytes }

// add takes a record into a buffer that will be emptied when its size is limitBytes.
func (b *buffer) add(key, value []byte, limitBytes int) {
	// Doubling copies less than append's gentler growth of large slices. The last
	// step stops at the share of the limit that data can expect.
	if need := len(key) + len(value) + 2*binary.MaxVarintLen32; need > cap(b.data)-len(b.data) {
		share := int(float64(limitBytes) * float64(len(b.data)) / float64(b.size()+1))
		room := need + max(min(len(b.data), share-len(b.data)), len(b.data)/8)
		b.data = append(make([]byte, 0, len(b.data)+room), b.data...)
	}
	b.entries = append(b.entries, entry{offset: len(b.data)})
	b.data = appendRecord(b.data, key, value)
}

func appendRecord(buf, key, value []byte) []byte {
	buf = binary.AppendUvarint(binary.AppendUvarint(buf, uint64(len(key))), uint64(len(value)))
	return append(append(buf, key...), value...)
}

// recordSizes reads the header of a record. header is 0 if it is cut short.
func recordSizes(data []byte) (header, keySize, valueSize int) {
	if len(data) >= 2 && data[0]|data[1] < 0x80 {
		return 2, int(data[0]), int(data[1])
	}
	key, first := binary.Uvarint(data)
	value, second := binary.Uvarint(data[first:])
	if first == 0 || second == 0 {
		return 0, 0, 0
	}
	return first + second, int(key), int(value)
}

func (b *buffer) record(e entry) (key, value []byte) { return parseRecord(b.data[e.offset:]) }

func parseRecord(data []byte) (key, value []byte) {
	header, keySize, valueSize := recordSizes(data)
	return data[header:][:keySize], data[header+keySize:][:valueSize]
}

func (b *buffer) key(e entry) []byte {
	key, _ := b.record(e)
	return key
}

// warmEntries is about how many loads from memory a processor can have under way.
const warmEntries = 16

// warm reads a little of some records, which lie scattered, so that the waits for memory
// overlap. Its result must be kept, or the compiler would drop the reads.
func (b *buffer) warm(entries []entry) (warmth byte) {
	const lineBytes = 64
	for _, e := range entries {
		warmth += b.data[e.offset] + b.data[min(e.offset+lineBytes, len(b.data)-1)]
	}
	return warmth
}

// sort is a stable radix sort from the most significant byte. It works on the
// windows, and goes back to the scattered records only when those run out.
func (b *buffer) sort() {
	if len(b.entries) > smallGroup {
		b.scratch = slices.Grow(b.scratch[:0], len(b.entries))
	}
	b.sortFrom(b.entries, 0)
}

// sortFrom sorts a group whose keys agree before depth, if padded with zeros.
func (b *buffer) sortFrom(group []entry, depth int) {
	if len(group) < 2 {
		return
	}
	tail := func(e entry) []byte {
		key := b.key(e)
		return key[min(depth, len(key)):]
	}
	if len(group) <= tinyGroup {
		slices.SortStableFunc(group, func(x, y entry) int { return bytes.Compare(b.key(x), b.key(y)) })
		return
	}
	shared, longest := tail(group[0]), 0
	for _, e := range group {
		rest := tail(e)
		longest = max(longest, len(rest))
		for !bytes.HasPrefix(rest, shared) {
			shared = shared[:sharedBytes(shared, rest)]
		}
	}
	if longest == len(shared) {
		// The keys can differ only in how many zeros they end with.
		slices.SortStableFunc(group, func(x, y entry) int { return len(b.key(x)) - len(b.key(y)) })
		return
	}
	depth += len(shared)
	for i := range group {
		group[i].window = window(tail(group[i]))
	}
	b.sortWindows(group, depth)
}

func sharedBytes(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func window(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// sortWindows sorts a group whose windows hold their keys from depth on.
func (b *buffer) sortWindows(group []entry, depth int) {
	if len(group) <= smallGroup {
		b.sortSmall(group, depth)
		return
	}
	var differing uint64
	for _, e := range group {
		differing |= e.window ^ group[0].window
	}
	if differing == 0 {
		b.sortFrom(group, depth+8)
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var ends [256]int32
	for _, e := range group {
		ends[byte(e.window>>shift)]++
	}
	var start int32
	for digit, count := range ends {
		ends[digit], start = start, start+count
	}
	sorted := b.scratch[:len(group)]
	for _, e := range group {
		digit := byte(e.window >> shift)
		sorted[ends[digit]] = e
		ends[digit]++
	}
	copy(group, sorted)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			b.sortWindows(group[start:end], depth)
		}
		start = end
	}
}

func (b *buffer) sortSmall(group []entry, depth int) {
	for i := 1; i < len(group); i++ {
		moving, j := group[i], i
		for ; j > 0 && group[j-1].window > moving.window; j-- {
			group[j] = group[j-1]
		}
		group[j] = moving
	}
	for i := 1; i < len(group); i++ {
		if group[i-1].window == group[i].window {
			b.warmth += b.warm(group[i-1 : i+1])
		}
	}
	for start := 0; start < len(group); {
		end := start + 1
		for end < len(group) && group[end].window == group[start].window {
			end++
		}
		b.sortFrom(group[start:end], depth+8)
		start = end
	}
}
