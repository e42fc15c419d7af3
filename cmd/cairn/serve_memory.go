package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"cairn/exec/session"
)

const (
	minMemoryBytes = 256 << 20
	// foreignBytes lies outside Go's heap: the program, its threads, and Pebble's
	// cache and memtables.
	foreignBytes = 128 << 20
	// A generation of recent rows is this part of the memory, and eight may exist.
	generationShare, maxGenerationBytes = 256, 16 << 20
)

// memoryConfig has the flags that bound what the server holds. Zero is a flag's default.
type memoryConfig struct {
	memory, cache     byteSize
	maxTransactionAge time.Duration
}

func (c *memoryConfig) registerMemory(flags *pflag.FlagSet) {
	flags.Var(&c.memory, "memory", "the most memory that the server uses, such as 1GB (default the machine's, or its container's)")
	flags.Var(&c.cache, "cache", "the part of --memory that is for cached data (default a quarter)")
	flags.DurationVar(&c.maxTransactionAge, "max-transaction-age", session.DefaultMaxTransactionAge,
		"how long a transaction may keep its snapshot before its session is ended")
}

// memoryPlan divides the server's memory. Of what the cache and foreignBytes leave, two
// fifths are for sessions to ask for. As much again is for garbage, and for all that has a
// small bound of its own: recent rows, plans, the packer and idle connections. The last
// fifth is slack, since Go's limit is soft and a burst can outrun the collector.
type memoryPlan struct {
	total, cache, sessions, generation int64
}

func (c memoryConfig) planMemory() (memoryPlan, error) {
	p := memoryPlan{total: cmp.Or(int64(c.memory), max(machineMemoryBytes(), minMemoryBytes))}
	p.cache = cmp.Or(int64(c.cache), p.total/4)
	p.sessions = (p.total - p.cache - foreignBytes) / 5 * 2
	p.generation = min(p.total/generationShare, maxGenerationBytes)
	switch most := min(p.total/4*3, p.total-minMemoryBytes/4*3); {
	case p.total < minMemoryBytes:
		return p, fmt.Errorf("--memory must be at least %dMB", minMemoryBytes>>20)
	case p.cache > most:
		return p, fmt.Errorf("--cache leaves too little for statements: with %dMB of memory it can be at most %dMB", p.total>>20, most>>20)
	case c.maxTransactionAge < 0:
		return p, errors.New("--max-transaction-age cannot be negative")
	}
	return p, nil
}

// heapLimit is the size at which Go collects as often as it must. It leaves the slack,
// and half of the sessions' part for the parser, which works in C.
func (p memoryPlan) heapLimit() int64 { return p.total - foreignBytes - p.sessions }

// uncounted is how much of the sessions' part is taken by what nobody has asked for.
func (p memoryPlan) uncounted(liveBytes, cachedBytes, askedBytes int64) int64 {
	return max(liveBytes-max(cachedBytes, p.cache)-askedBytes-p.sessions/2, 0)
}
