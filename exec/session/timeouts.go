package session

import (
	"time"

	"cairn/sql/pgerr"
)

var (
	errIdleInTransaction  = fatal(pgerr.IdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout")
	errIdleSession        = fatal(pgerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	errTransactionTimeout = fatal(pgerr.TransactionTimeout, "terminating connection due to transaction timeout")
)

func fatal(code pgerr.Code, message string) *pgerr.Error {
	return pgerr.New(code, "%s", message).WithSeverity(pgerr.SeverityFatal)
}

// alarm ends a session when its time is up. The zero value is not set.
type alarm struct {
	timer *time.Timer
}

// set does nothing for a limit of zero.
func (a *alarm) set(limit time.Duration, client Client, cause error) {
	if a.stop(); limit > 0 {
		a.timer = time.AfterFunc(limit, func() { client.Terminate(cause) })
	}
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

// BeginIdle starts the clock on a client that has been told to go ahead, and
// EndIdle stops it.
func (s *Session) BeginIdle() {
	s.settleStatement()
	s.stopwatch = stopwatch{}
	s.showIdle()
	if s.tx.state == txIdle {
		s.idleAlarm.set(s.settings.current.idleTimeout, s.client, errIdleSession)
	} else {
		s.idleAlarm.set(s.settings.current.idleInTransactionTimeout, s.client, errIdleInTransaction)
	}
}

// EndIdle is for when a message arrives.
func (s *Session) EndIdle() { s.idleAlarm.stop() }

// timeTransaction starts the clock on a transaction, unless it is running.
func (s *Session) timeTransaction() {
	if limit := s.settings.current.transactionTimeout; limit == 0 || s.transactionAlarm.timer == nil {
		s.transactionAlarm.set(limit, s.client, errTransactionTimeout)
	}
}
