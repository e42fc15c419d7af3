package wire

import (
	"slices"
	"sync"
	"time"

	"cairn/sql/pgerr"
)

var errCrowdedOut = fatal(pgerr.TooManyConnections, "too many connections are waiting to log in").
	WithDetail("This one had waited longest, and gave its place to a new one.")

// lobby bounds the connections that have not logged in. When it is full the oldest
// makes way, so that silent ones cannot keep others out.
type lobby struct {
	mu     sync.Mutex
	guests []guest // oldest first
	// left has a value if a place may have become free.
	left chan struct{}
}

type guest struct {
	conn    *conn
	arrived time.Time
}

// enter waits until there are fewer guests than places. A guest is safe until grace has
// passed, so that a burst of prompt clients only queues.
func (l *lobby) enter(c *conn, places int, grace time.Duration) {
	for {
		wait, entered := l.tryEnter(c, places, grace)
		if entered {
			return
		}
		select {
		case <-l.left:
		case <-time.After(wait):
		}
	}
}

func (l *lobby) tryEnter(c *conn, places int, grace time.Duration) (wait time.Duration, entered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.guests) < places {
		l.guests = append(l.guests, guest{c, time.Now()})
		return 0, true
	}
	if wait = grace - time.Since(l.guests[0].arrived); wait > 0 {
		return wait, false
	}
	l.guests[0].conn.Terminate(errCrowdedOut)
	return grace, false
}

// leave does nothing for a connection that has left already.
func (l *lobby) leave(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guests = slices.DeleteFunc(l.guests, func(g guest) bool { return g.conn == c })
	select {
	case l.left <- struct{}{}:
	default:
	}
}

func (l *lobby) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.guests)
}
