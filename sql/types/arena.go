package types

import (
	"sync"
	"unsafe"
)

// Arena makes many short strings with few allocations. It never reuses memory,
// so its strings are as lasting as any others. The zero value is ready to use.
type Arena struct {
	free      []byte
	nextBytes int
}

const (
	arenaFirstBlockBytes = 256
	arenaMaxBlockBytes   = 64 << 10
)

// Alloc returns n bytes for the caller to fill and then pass to Freeze.
func (a *Arena) Alloc(n int) []byte {
	if n > len(a.free) {
		a.nextBytes = min(max(2*a.nextBytes, arenaFirstBlockBytes), arenaMaxBlockBytes)
		if n > a.nextBytes {
			return make([]byte, n)
		}
		a.free = make([]byte, a.nextBytes)
	}
	block := a.free[:n:n]
	a.free = a.free[n:]
	return block
}

// Shrink lets go of a large block, for an arena that is kept for later use.
func (a *Arena) Shrink() {
	if a.nextBytes > arenaFirstBlockBytes {
		a.free = nil
	}
	a.nextBytes = 0
}

// String returns a copy of b.
func (a *Arena) String(b []byte) string { return a.Clone(Freeze(b)) }

// Clone returns a copy of s.
func (a *Arena) Clone(s string) string {
	block := a.Alloc(len(s))
	copy(block, s)
	return Freeze(block)
}

var spareArenas = sync.Pool{New: func() any { return new(Arena) }}

// keepCopy copies a value that a Parser has made, which has no arena of its own.
func keepCopy(value []byte) string {
	arena, _ := spareArenas.Get().(*Arena)
	kept := arena.String(value)
	spareArenas.Put(arena)
	return kept
}

// Freeze returns b as a string without copying. b must not change for as long
// as the string is in use.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes returns the bytes of s without copying. They must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
