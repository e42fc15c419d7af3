package table

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"cairn/storage/page"
)

// block is a block of a page, decompressed, and parsed if it is a group. Or it
// is the marks of a page, which are worked out from its blocks.
type block struct {
	marks   marks
	data    string
	columns []page.Column
	used    atomic.Bool
}

// touch avoids the write where it can, so that cores share the cache line.
func (b *block) touch() {
	if !b.used.Load() {
		b.used.Store(true)
	}
}

func (b *block) bytes() int64 {
	return int64(len(b.data)+8*len(b.marks.values)) + int64(len(b.columns))*int64(unsafe.Sizeof(page.Column{}))
}

// cache bounds the blocks that segments hold in their slots, by the clock
// algorithm. A hit is one atomic load and never comes here. An evicted block
// lives on for as long as a reader has it, so nothing needs pinning.
type cache struct {
	mu       sync.Mutex
	capacity int64
	bytes    atomic.Int64
	fills    atomic.Uint64
	ring     []*atomic.Pointer[block]
	hand     int
}

func (c *cache) add(slot *atomic.Pointer[block], loaded *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if loaded.bytes() > c.capacity || slot.Load() != nil {
		return
	}
	c.bytes.Add(loaded.bytes())
	// Readers may mark blocks as fast as the hand clears them, so each block gets
	// one second chance and no more.
	for chances := len(c.ring); c.bytes.Load() > c.capacity; c.hand++ {
		c.hand %= len(c.ring)
		if victim := c.ring[c.hand]; victim.Load().used.Swap(false) && chances > 0 {
			chances--
			continue
		}
		c.evict(c.ring[c.hand])
		last := len(c.ring) - 1
		c.ring[c.hand], c.ring[last] = c.ring[last], nil
		c.ring = c.ring[:last]
	}
	c.fills.Add(1)
	slot.Store(loaded)
	c.ring = append(c.ring, slot)
}

func (c *cache) evict(slot *atomic.Pointer[block]) {
	if evicted := slot.Swap(nil); evicted != nil {
		c.bytes.Add(-evicted.bytes())
	}
}

// forget frees the blocks of segments that nothing reads any more.
func (c *cache) forget(segments []*Segment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, segment := range segments {
		for i := range segment.cached {
			c.evict(&segment.cached[i])
		}
		for i := range segment.cachedMarks {
			c.evict(&segment.cachedMarks[i])
		}
	}
	c.ring = slices.DeleteFunc(c.ring, func(slot *atomic.Pointer[block]) bool { return slot.Load() == nil })
}
