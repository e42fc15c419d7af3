package derive

import (
	"context"
	"sync"

	"cairn/storage/txn"
)

// Phase is what a build is doing, in the words of pg_stat_progress_create_index.
type Phase string

// The phases.
const (
	Initializing     Phase = "initializing"
	WaitingToBuild   Phase = "waiting for writers before build"
	Scanning         Phase = "building index: scanning table"
	Loading          Phase = "building index: loading tuples in tree"
	WaitingToConfirm Phase = "waiting for writers before validation"
	Confirming       Phase = "index validation: scanning index"
)

// Report is how far a build has come.
type Report struct {
	// Command is empty if no index is being built.
	Command      string
	Table, Index uint32
	Phase        Phase
	// Total and Done count what the phase works through: transactions if it waits, and
	// otherwise rows. The total of a scan is an estimate.
	Total, Done int64
}

// IsWaiting reports whether the counts are of transactions.
func (r Report) IsWaiting() bool { return r.Phase == WaitingToBuild || r.Phase == WaitingToConfirm }

// Progress is where a session's builds report, for other sessions to read. A nil one
// takes reports and drops them.
type Progress struct {
	mu     sync.Mutex
	report Report
}

func (p *Progress) update(change func(*Report)) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.report)
}

// Begin starts the report of a build, which End must end.
func (p *Progress) Begin(command string, table, index uint32) {
	p.update(func(r *Report) { *r = Report{Command: command, Table: table, Index: index, Phase: Initializing} })
}

// End ends the report.
func (p *Progress) End() { p.update(func(r *Report) { *r = Report{} }) }

// Enter starts a phase that has total things to do.
func (p *Progress) Enter(phase Phase, total int64) {
	p.update(func(r *Report) { r.Phase, r.Total, r.Done = phase, total, 0 })
}

// Advance counts more things as done.
func (p *Progress) Advance(done int) {
	p.update(func(r *Report) {
		r.Done += int64(done)
		r.Total = max(r.Total, r.Done)
	})
}

// Report returns the latest report.
func (p *Progress) Report() (report Report) {
	p.update(func(r *Report) { report = *r })
	return report
}

// AwaitWriters returns once every other transaction that is now writing a table has ended.
func (p *Progress) AwaitWriters(ctx context.Context, tx *txn.Txn, table uint32, phase Phase) error {
	return tx.AwaitHolders(ctx, table, txn.Share, func(done, total int) {
		p.update(func(r *Report) { r.Phase, r.Total, r.Done = phase, int64(total), int64(done) })
	})
}
