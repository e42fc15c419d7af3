package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// minGarbageBytes spares a small heap a collection every few megabytes.
	minGarbageBytes = 128 << 20
	// A large cache takes longer to trace, and earns this much more at most.
	maxCacheGarbageBytes = 512 << 20
	pacingInterval       = 250 * time.Millisecond
)

// paceCollector sizes the heap's room for garbage by what is not cache, until
// stopped is closed. Go's default would let a full cache double. GOGC overrides it.
func paceCollector(cachedBytes func() int64, stopped <-chan struct{}) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticks := time.NewTicker(pacingInterval)
	defer ticks.Stop()
	live, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	for {
		metrics.Read(live)
		// Setting it stops the world, so small changes are passed over.
		if percent := gcPercent(int64(live[0].Value.Uint64()), cachedBytes()); 4*max(percent-current, current-percent) > current {
			current = percent
			debug.SetGCPercent(percent)
		}
		select {
		case <-ticks.C:
		case <-stopped:
			return
		}
	}
}

func gcPercent(liveBytes, cachedBytes int64) int {
	garbage := max(minGarbageBytes, liveBytes-cachedBytes, min(cachedBytes/8, maxCacheGarbageBytes))
	// The floor bounds how far a heap that starts small can run before the next tick.
	return int(max(100*garbage/max(liveBytes, minGarbageBytes/8), 1))
}
