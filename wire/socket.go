package wire

import (
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"cairn/sql/pgerr"
)

const (
	// stallChecks is how often within the stall timeout the server looks at each socket.
	stallChecks = 10
	// progressBytes is the most that is written at once, so that a slow reader of one
	// huge row is seen to advance.
	progressBytes = 4 * flushBytes
)

// socket is a client's connection, beneath TLS. It notes when the server is kept
// waiting, without reading a clock.
type socket struct {
	net.Conn
	stream io.ReadWriter
	// ahead is input to give again.
	ahead []byte
	// idle is set between messages, where a client may take any time.
	idle bool
	// waiting is 0, or 1 more than the checks that the current wait has lasted through.
	waiting atomic.Int32
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.ahead) > 0 {
		n := copy(p, s.ahead)
		s.ahead = s.ahead[n:]
		return n, nil
	}
	if !s.idle {
		s.waiting.Store(1)
		defer s.waiting.Store(0)
	}
	return s.stream.Read(p)
}

func (s *socket) Write(p []byte) (written int, err error) {
	defer s.waiting.Store(0)
	for part := range slices.Chunk(p, progressBytes) {
		s.waiting.Store(1)
		n, err := s.stream.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// checkStalled counts a check, and reports whether one wait has outlasted the timeout.
func (s *socket) checkStalled() bool {
	checks := s.waiting.Load()
	if checks > stallChecks {
		return true
	}
	if checks > 0 {
		s.waiting.CompareAndSwap(checks, checks+1)
	}
	return false
}

// watchStalls ends each session whose client has stopped in the middle of a statement
// while another session waits for its locks or its memory. One that is in nobody's way may wait.
func (s *Server) watchStalls() {
	ticks := time.NewTicker(s.StallTimeout / stallChecks)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
		case <-s.life.Done():
			return
		}
		var stalled []*conn
		for c := range s.sessions.all {
			if c.socket.checkStalled() {
				stalled = append(stalled, c)
			}
		}
		if len(stalled) == 0 {
			continue
		}
		blockers := s.engine.Blockers()
		for _, c := range stalled {
			if blockers[c.session.BackendPID()] || c.session.Account().KeepsOthersWaiting() {
				c.Terminate(fatal(pgerr.QueryCanceled, "terminating connection because its client has stalled").
					WithDetail("It neither read nor sent data for %s during a statement, and another session waits for its locks or memory.", s.StallTimeout).
					WithHint("Read large results through a cursor, or raise the server's --stall-timeout."))
			}
		}
	}
}
