package main

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages behind the next so many bytes of the heap. A
// look-up touches the cache in dozens of places, and with small pages finding each
// of them costs as much as reading it. Go has no such setting, but it keeps the
// addresses of what it frees, and the kernel keeps the advice for them.
func preferHugePages(bytes int64) {
	// The memory is never touched, so none is used. A kernel may lack huge pages.
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE)
	debug.FreeOSMemory()
}
