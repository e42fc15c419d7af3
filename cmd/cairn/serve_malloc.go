package main

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void limit_malloc(int arenas, int bytes) {
	mallopt(M_ARENA_MAX, arenas);
	mallopt(M_MMAP_THRESHOLD, bytes);
	mallopt(M_TRIM_THRESHOLD, 2 * bytes);
}
static void trim_malloc(void) { malloc_trim(0); }
#else
static void limit_malloc(int arenas, int bytes) {}
static void trim_malloc(void) {}
#endif
*/
import "C"

import "runtime"

// limitForeignMemory has glibc give large blocks back when they are freed. Otherwise
// each of its many arenas would keep as much as the largest parse tree that it has seen.
func limitForeignMemory() {
	const largeBytes = 2 << 20
	C.limit_malloc(C.int(runtime.GOMAXPROCS(0)+1), largeBytes)
}

// returnForeignMemory gives back the small blocks too.
func returnForeignMemory() { C.trim_malloc() }
