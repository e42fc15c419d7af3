package session

import (
	"slices"
	"time"
)

// LatencyBounds are the upper bounds of the classes in which statements are counted.
var LatencyBounds = [...]time.Duration{
	25 * time.Microsecond, 100 * time.Microsecond, 250 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond,
	10 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 10 * time.Second, time.Minute, 10 * time.Minute,
}

// Counts is what statements have run. Each session keeps its own, so that none
// writes to memory that another does.
type Counts struct {
	// ByLatency has a class for each of LatencyBounds, and one for the rest.
	ByLatency [len(LatencyBounds) + 1]uint64
	Failed    uint64
	Seconds   float64
}

func (c *Counts) addStatement(elapsed time.Duration, failed bool) {
	class, _ := slices.BinarySearch(LatencyBounds[:], elapsed)
	c.ByLatency[class]++
	c.Seconds += elapsed.Seconds()
	if failed {
		c.Failed++
	}
}

func (c *Counts) add(other *Counts) {
	for class, count := range other.ByLatency {
		c.ByLatency[class] += count
	}
	c.Failed += other.Failed
	c.Seconds += other.Seconds
}

// Stats is the state of the clients' sessions.
type Stats struct {
	// Counts covers closed sessions too. It needs Options.TimesStatements.
	Counts
	Active, Idle, IdleInTransaction int
	MaxConnections                  int
}

// Stats may be called by any goroutine.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	stats := Stats{Counts: e.closedCounts, MaxConnections: e.maxConnections}
	for _, s := range e.sessions {
		if !s.internal {
			stats.addSession(&s.activity)
		}
	}
	return stats
}

func (s *Stats) addSession(a *activity) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.add(&a.counts)
	switch {
	case a.active:
		s.Active++
	case a.state == txIdle:
		s.Idle++
	default:
		s.IdleInTransaction++
	}
}

// Blockers returns the process ids of the sessions whose locks another waits for.
func (e *Engine) Blockers() map[int32]bool {
	blockers := map[int32]bool{}
	for _, lock := range e.db.Locks() {
		if !lock.Granted {
			for _, pid := range e.db.Blockers(lock.Session) {
				blockers[pid] = true
			}
		}
	}
	return blockers
}
