package builtin

import (
	"encoding/binary"
	"math/bits"

	"cairn/sql/types"
)

// hashFunctions are what applications use to make advisory lock keys and shard
// numbers of names, so their values are PostgreSQL's.
func hashFunctions() []*Func {
	return []*Func{
		func1("hashtext", types.Text, types.Int4, pure1(func(text string) int64 { return int64(int32(hashText(text, 0))) })),
		func2("hashtextextended", types.Text, types.Int8, types.Int8, pure2(hashText)),
	}
}

// lookup3 is the state of Bob Jenkins's hash of that name.
type lookup3 [3]uint32

func hashText(text string, seed int64) int64 {
	const blockBytes, origin = 12, 0x9e3779b9 + 3923095
	start := origin + uint32(len(text))
	h := lookup3{start, start, start}
	if seed != 0 {
		h[0] += uint32(seed >> 32)
		h[1] += uint32(seed)
		h.mix()
	}
	for ; len(text) >= blockBytes; text = text[blockBytes:] {
		h.add(text, 0)
		h.mix()
	}
	h.add(text, 8)
	h.finish()
	return int64(h[1])<<32 | int64(h[2])
}

// add takes in the first block of text, padded with zeros, with its last word shifted.
func (h *lookup3) add(text string, shift int) {
	var block [12]byte
	copy(block[:], text)
	h[0] += binary.LittleEndian.Uint32(block[0:])
	h[1] += binary.LittleEndian.Uint32(block[4:])
	h[2] += binary.LittleEndian.Uint32(block[8:]) << shift
}

func (h *lookup3) mix() {
	for round, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		word, next, previous := round%3, (round+1)%3, (round+2)%3
		h[word] = (h[word] - h[previous]) ^ bits.RotateLeft32(h[previous], turn)
		h[previous] += h[next]
	}
}

func (h *lookup3) finish() {
	for round, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		word, previous := (round+2)%3, (round+1)%3
		h[word] = (h[word] ^ h[previous]) - bits.RotateLeft32(h[previous], turn)
	}
}
