package session

import (
	"net/netip"
	"strings"
	"sync"
	"time"

	"cairn/catalog"
	"cairn/compat/pgcatalog"
	"cairn/sql/calendar"
	"cairn/sql/parse"
	"cairn/sql/types"
)

// maxShownQueryBytes is how much of a statement other sessions can see.
const maxShownQueryBytes = 1023

// activity is what a session lets others see of itself. Keeping it allocates nothing.
type activity struct {
	mu         sync.Mutex
	client     netip.AddrPort
	encryption pgcatalog.Encryption
	counts     Counts
	settings   *settings
	active     bool
	state      txState
	query      []byte
	// These are timestamptz values, or 0. started is set once the session has connected.
	started, transactionStart, queryStart, changed int64
	// snapshotStart is transactionStart, but stays set in a failed transaction.
	snapshotStart int64
}

// showConnected makes the session visible.
func (s *Session) showConnected(login Login) {
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.client, a.encryption = login.Address, login.Encryption
	a.settings, a.started = s.settings.current, types.TimestampOf(time.Now())
}

// showActive notes the start of a request.
func (s *Session) showActive() {
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.active, a.query = true, append(a.query[:0], s.text[:min(len(s.text), maxShownQueryBytes)]...)
	a.queryStart, a.changed, a.transactionStart, a.settings = s.statementStart, s.statementStart, s.tx.start, s.settings.current
	if s.tx.state == txIdle {
		a.transactionStart = s.statementStart
	}
	a.snapshotStart = a.transactionStart
}

// showIdle notes that the session waits for its client.
func (s *Session) showIdle() {
	a, now := &s.activity, types.TimestampOf(time.Now())
	a.mu.Lock()
	defer a.mu.Unlock()
	a.active, a.state, a.changed, a.settings = false, s.tx.state, now, s.settings.current
	if a.snapshotStart = s.tx.start; a.state == txIdle || a.state == txFailed {
		a.transactionStart = 0
	}
}

var idleStates = [...]string{
	txIdle: "idle", txImplicit: "idle in transaction", txExplicit: "idle in transaction", txFailed: "idle in transaction (aborted)",
}

// report may be called by any goroutine.
func (s *Session) report() (report pgcatalog.Activity, connected bool) {
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.started == 0 {
		return report, false
	}
	report = pgcatalog.Activity{
		PID: s.pid, Database: catalog.Database{OID: s.conn.DatabaseOID(), Name: s.database}, Role: s.login, Client: a.client,
		Encryption:  a.encryption,
		Build:       s.progress.Report(),
		Application: a.settings.get(settingsByName["application_name"]),
		State:       idleStates[a.state], Query: parse.WithoutPasswords(strings.ToValidUTF8(string(a.query), "")),
		Started: timeOrNone(a.started), TransactionStarted: timeOrNone(a.transactionStart),
		QueryStarted: timeOrNone(a.queryStart), StateChanged: timeOrNone(a.changed),
	}
	if a.active {
		report.State = "active"
	}
	return report, true
}

func timeOrNone(instant int64) time.Time {
	if instant == 0 {
		return time.Time{}
	}
	return calendar.TimeOf(instant)
}
