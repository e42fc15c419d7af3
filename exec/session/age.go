package session

import (
	"time"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
)

// DefaultMaxTransactionAge leaves time for a dump or a backup of a large store.
const DefaultMaxTransactionAge = 72 * time.Hour

// endOldTransactions ends each session whose transaction has outlived the limit, until
// stop is closed. Its snapshot keeps replaced pages on disk, and old recent rows in
// memory. A sweep spares every transaction the cost of a timer.
func (e *Engine) endOldTransactions(limit time.Duration, stop <-chan struct{}) {
	tooOld := fatal(pgerr.TransactionTimeout, "terminating connection due to transaction timeout").
		WithDetail("The server keeps a transaction's snapshot for at most %s.", limit).
		WithHint("Commit sooner, or start the server with a longer --max-transaction-age.")
	sweeps := time.NewTicker(min(max(limit/8, time.Millisecond), time.Minute))
	defer sweeps.Stop()
	for {
		select {
		case <-stop:
			return
		case now := <-sweeps.C:
			for _, s := range e.inTransactionSince(now.Add(-limit)) {
				s.client.Terminate(tooOld)
			}
		}
	}
}

func (e *Engine) inTransactionSince(moment time.Time) (old []*Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.sessions {
		s.activity.mu.Lock()
		if start := s.activity.snapshotStart; start != 0 && calendar.TimeOf(start).Before(moment) {
			old = append(old, s)
		}
		s.activity.mu.Unlock()
	}
	return old
}
