package usage

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"cairn/catalog/store"
	"cairn/exec/jobs"
)

const (
	// savePeriod is how much counting a crash may lose.
	savePeriod = time.Minute
	// idleSavePeriod is how often objects are measured while no rows are counted.
	idleSavePeriod = time.Hour
	keptDays       = 400
	secondsPerDay  = 24 * 60 * 60
)

// Ledger is the usage of a whole server.
type Ledger struct {
	store *store.Store
	clock jobs.Clock
	// today is in days since 1970. Asking the clock would cost more than counting does.
	today atomic.Int64
	// saving keeps readers from seeing counts twice, or not at all, while they are saved.
	saving sync.Mutex

	mu      sync.Mutex
	meters  map[*Meter]bool
	unsaved store.UsageSet
	saved   time.Time
}

// NewLedger returns a ledger that keeps its rows in a store.
func NewLedger(store *store.Store, clock jobs.Clock) *Ledger {
	l := &Ledger{store: store, clock: clock, meters: map[*Meter]bool{}, saved: clock.Now()}
	l.take(l.saved)
	return l
}

// NewMeter returns a meter for a session, which must close it.
func (l *Ledger) NewMeter(database uint32, role string) *Meter {
	m := &Meter{ledger: l, database: database, role: role, tallies: map[subject]*tally{}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meters[m] = true
	return m
}

func dayText(day int64) string { return time.Unix(day*secondsPerDay, 0).UTC().Format(time.DateOnly) }

// gather brings unsaved and today up to date. The caller holds mu.
func (l *Ledger) gather(now time.Time) {
	l.today.Store(now.Unix() / secondsPerDay)
	for m := range l.meters {
		m.emptyInto(l.unsaved)
	}
}

// take removes the counts that are to be saved.
func (l *Ledger) take(now time.Time) (taken store.UsageSet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gather(now)
	taken, l.unsaved, l.saved = l.unsaved, store.UsageSet{}, now
	return taken
}

// Read returns the rows of a database, with all that has been counted so far.
func (l *Ledger) Read(database uint32) ([]store.Usage, error) {
	l.saving.Lock()
	defer l.saving.Unlock()
	l.mu.Lock()
	l.gather(l.clock.Now())
	unsaved := maps.Clone(l.unsaved)
	l.mu.Unlock()
	return l.store.Usage(database, unsaved, dayText(l.today.Load()))
}

// Save commits the counts, and the sizes of all objects. If it fails, the counts wait
// for the next time.
func (l *Ledger) Save() error {
	l.saving.Lock()
	defer l.saving.Unlock()
	taken := l.take(l.clock.Now())
	today := l.today.Load()
	err := l.store.SaveUsage(taken, dayText(today), dayText(today-keptDays+1))
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, row := range taken {
			l.unsaved.Add(row)
		}
	}
	return err
}

// Due is a jobs.Source that saves the ledger now and then.
func (l *Ledger) Due(now time.Time) ([]jobs.Job, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gather(now)
	if since := now.Sub(l.saved); since < savePeriod || since < idleSavePeriod && len(l.unsaved) == 0 {
		return nil, nil
	}
	return []jobs.Job{{Run: func(context.Context) error { return l.Save() }}}, nil
}
