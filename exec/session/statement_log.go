package session

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

// SlowStatementSetting names the duration from which a statement is logged.
const SlowStatementSetting = "log_min_duration_statement"

// maxLoggedBytes is how much of a statement or a message goes into the log.
const maxLoggedBytes = 2000

var logSettings = []*setting{{
	name: SlowStatementSetting, initial: "-1", about: "Statements that take this long are logged, without their values. -1 logs none.",
	unit: "ms", read: quantity{units: timeUnits, min: -1, max: milliseconds.max}.read,
	apply: func(s *settings, v string) { s.slowStatement = time.Duration(milliseconds.of(v)) * time.Millisecond },
}}

// stopwatch adds up the time that the requests of one statement take, from its Parse to the
// Sync that commits it, and leaves out the client's time between them. It runs only if the
// statement may be logged or is to be counted.
type stopwatch struct {
	// resumed is when the current request began, since the engine opened, or 0.
	resumed, elapsed time.Duration
	// executes is set for a request that runs a statement.
	executes bool
	// ended is set once the statement has run or failed. Its commit may be yet to come.
	ended, failed bool
	text          string
}

func (s *Session) resumeStopwatch() {
	if s.engine.timesStatements || s.settings.current.slowStatement >= 0 {
		s.stopwatch.resumed = time.Since(s.engine.opened)
	}
}

func (s *Session) pauseStopwatch(failed bool) {
	w := &s.stopwatch
	if w.resumed != 0 {
		w.elapsed += time.Since(s.engine.opened) - w.resumed
		if !w.ended {
			w.ended, w.text = w.executes || failed, s.text
		}
		w.resumed, w.failed = 0, w.failed || failed
	}
	w.executes = false
}

// settleStatement counts and logs the latest statement, if it has ended.
func (s *Session) settleStatement() {
	w := &s.stopwatch
	if !w.ended {
		return
	}
	s.activity.mu.Lock()
	s.activity.counts.addStatement(w.elapsed, w.failed)
	s.activity.mu.Unlock()
	if least := s.settings.current.slowStatement; least >= 0 && w.elapsed >= least {
		s.log(slog.LevelInfo, "slow statement", w.text, "duration_ms", float64(w.elapsed.Microseconds())/1000, "failed", w.failed)
	}
	*w = stopwatch{}
}

// operatorClasses are the classes of SQLSTATE that speak of the server, and not of a
// statement: a lack of resources, a failure of the system, an internal error.
var operatorClasses = []pgerr.Code{"53", "58", "XX"}

// logFailure leaves out the messages of a client's own errors, which quote its values.
func (s *Session) logFailure(report *pgerr.Error) {
	if slices.Contains(operatorClasses, report.Code[:2]) {
		s.log(slog.LevelError, "statement failed", s.text, "code", report.Code, "error", loggedPart(report.Message))
	} else {
		s.log(slog.LevelDebug, "statement failed", s.text, "code", report.Code)
	}
}

func (s *Session) log(level slog.Level, message, statement string, attributes ...any) {
	ctx, logger := context.Background(), s.engine.logger
	if logger.Enabled(ctx, level) {
		logger.Log(ctx, level, message, append(attributes,
			"pid", s.pid, "user", s.login.Name, "database", s.database, "statement", parse.WithoutValues(loggedPart(statement)))...)
	}
}

func loggedPart(text string) string { return text[:min(len(text), maxLoggedBytes)] }
