package hashtable

import (
	"hash/maphash"
	"math/bits"

	"cairn/sql/types"
)

// The seeds are secret, so that no client can choose keys that collide.
var (
	textSeed = maphash.MakeSeed()
	intSeed  = maphash.String(textSeed, "")
)

const (
	minSlots = 16
	// cachedSlots is about how many slots stay in the processor's cache.
	cachedSlots = 1 << 15
)

// index finds ids by hash, with open addressing and linear probing. A slot is
// zero if free, and otherwise a 32-bit hash above an id plus one. The top bits
// of the hash choose the slot, so growing reads no key and writes in order.
type index struct {
	slots []uint64
	// shift leaves the bits of a hash that choose its slot.
	shift uint8
	// fetched keeps the compiler from dropping the loads of prefetch.
	fetched uint64
}

func (x *index) reset() { clear(x.slots) }

// prefetch touches the slot of each hash. Those loads do not wait for one
// another, as the probes would when each missed the cache.
func (x *index) prefetch(hashes []uint32) {
	if x.slots == nil {
		x.resize(minSlots)
	}
	if len(x.slots) <= cachedSlots {
		return
	}
	var fetched uint64
	for _, hash := range hashes {
		fetched += x.slots[x.home(hash)]
	}
	x.fetched = fetched
}

func (x *index) home(hash uint32) int { return int(hash >> (x.shift & 31)) }

func (x *index) after(position int) int { return (position + 1) & (len(x.slots) - 1) }

// add fills the free slot at which a probe ended. A table that fits the cache
// is kept emptier, since there a collision costs more than the space.
func (x *index) add(position int, hash, id uint32) {
	x.slots[position] = uint64(hash)<<32 | uint64(id+1)
	limit := len(x.slots) / 2
	if len(x.slots) < cachedSlots {
		limit = len(x.slots) / 8
	}
	if int(id) >= limit {
		x.resize(2 * len(x.slots))
	}
}

func (x *index) resize(slots int) {
	old := x.slots
	x.slots, x.shift = make([]uint64, slots), uint8(32-bits.TrailingZeros(uint(slots)))
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		position := x.home(uint32(slot >> 32))
		for x.slots[position] != 0 {
			position = x.after(position)
		}
		x.slots[position] = slot
	}
}

func hashInt(key int64) uint32 {
	const multiplier = 0x9E3779B97F4A7C15
	high, low := bits.Mul64(uint64(key)^intSeed, multiplier)
	return uint32((high ^ low) * multiplier >> 32)
}

func (t *Table) probeInts(keys []int64, nulls []bool, ids []uint32, insert bool) {
	t.hashes = types.Resize(t.hashes, len(keys))
	hashes, x := t.hashes[:len(keys)], &t.index
	for i, key := range keys {
		hashes[i] = hashInt(key)
	}
	x.prefetch(hashes)
	for i, key := range keys {
		if i < len(nulls) && nulls[i] {
			ids[i] = t.null(insert)
			continue
		}
		hash := hashes[i]
		position := x.home(hash)
		slot := x.slots[position]
		for slot != 0 && (uint32(slot>>32) != hash || t.ints[uint32(slot)-1] != key) {
			position = x.after(position)
			slot = x.slots[position]
		}
		ids[i] = uint32(slot) - 1 // Absent for a free slot
		if slot == 0 && insert {
			ids[i] = uint32(len(t.ints))
			t.ints = append(reserve(t.ints, 1), key)
			x.add(position, hash, ids[i])
		}
	}
}

func (t *Table) probeTexts(keys []string, nulls []bool, ids []uint32, insert bool) {
	t.hashes = types.Resize(t.hashes, len(keys))
	hashes, x := t.hashes[:len(keys)], &t.index
	for i, key := range keys {
		hashes[i] = uint32(maphash.String(textSeed, key))
	}
	x.prefetch(hashes)
	for i, key := range keys {
		if i < len(nulls) && nulls[i] {
			ids[i] = t.null(insert)
			continue
		}
		hash := hashes[i]
		position := x.home(hash)
		slot := x.slots[position]
		for slot != 0 && (uint32(slot>>32) != hash || t.texts.at(uint32(slot)-1) != key) {
			position = x.after(position)
			slot = x.slots[position]
		}
		ids[i] = uint32(slot) - 1 // Absent for a free slot
		if slot == 0 && insert {
			ids[i] = uint32(len(t.texts.ends))
			t.texts.data = append(reserve(t.texts.data, len(key)), key...)
			t.texts.finish()
			x.add(position, hash, ids[i])
		}
	}
}

// null returns the id of NULL, which has a placeholder for a key and no slot.
func (t *Table) null(insert bool) uint32 {
	if t.nullID == Absent && insert {
		t.nullID = uint32(t.Len())
		if t.kind == intKey {
			t.ints = append(t.ints, 0)
		} else {
			t.texts.finish()
		}
	}
	return t.nullID
}
