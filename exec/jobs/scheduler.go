// Package jobs runs work in the background when it falls due.
//
// The scheduler remembers only what is running. What is due it asks a Source, which
// reads that from what the work itself has committed. So a restart loses nothing, and
// work that was interrupted is still due.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Clock tells the time, and lets it pass.
type Clock interface {
	Now() time.Time
	After(d time.Duration) <-chan time.Time
}

// SystemClock is the operating system's.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// After implements Clock.
func (SystemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// Job is work that is due.
type Job struct {
	// ID tells it from the others. It runs at most once between ticks, unless Wake is called.
	ID uint32
	// Object is what it works on. Two jobs on one object never run at once.
	Object uint32
	// Run should leave the job no longer due, also if it fails, unless ctx has ended.
	Run func(ctx context.Context) error
}

// Source lists the jobs that are due at a time, the most urgent first.
type Source func(now time.Time) ([]Job, error)

const (
	// Tick is how often the sources are asked.
	Tick = time.Second
	// maxRunning leaves the cores to queries, and yet one long job does not hold up all.
	maxRunning = 2
)

// Scheduler runs the jobs of some sources.
type Scheduler struct {
	clock   Clock
	logger  *slog.Logger
	sources []Source
	wake    chan struct{}
	stop    context.CancelFunc
	work    sync.WaitGroup
}

// New returns a scheduler that has not started.
func New(clock Clock, logger *slog.Logger, sources ...Source) *Scheduler {
	return &Scheduler{clock: clock, logger: logger, sources: sources, wake: make(chan struct{}, 1)}
}

// Start runs jobs until Stop.
func (s *Scheduler) Start() {
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.work.Go(func() { s.run(ctx) })
}

// Stop interrupts the jobs that are running, and waits for them.
func (s *Scheduler) Stop() {
	if s.stop != nil {
		s.stop()
	}
	s.work.Wait()
}

// Wake has the sources asked without waiting for the next tick.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Scheduler) run(ctx context.Context) {
	// running has objects, and started the jobs since the last tick.
	running, started := map[uint32]bool{}, map[uint32]bool{}
	ended := make(chan uint32, maxRunning)
	for tick := s.clock.After(Tick); ctx.Err() == nil; {
		for _, job := range s.due() {
			if len(running) < maxRunning && !running[job.Object] && !started[job.ID] {
				running[job.Object], started[job.ID] = true, true
				s.work.Go(func() {
					if err := job.Run(ctx); err != nil && ctx.Err() == nil {
						s.logger.Warn("background job failed", "job", job.ID, "error", err)
					}
					ended <- job.Object
				})
			}
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
			clear(started)
		case <-tick:
			tick = s.clock.After(Tick)
			clear(started)
		case object := <-ended:
			delete(running, object)
		}
	}
}

func (s *Scheduler) due() (due []Job) {
	now := s.clock.Now()
	for _, source := range s.sources {
		jobs, err := source(now)
		if err != nil {
			s.logger.Error("could not list background jobs", "error", err)
		}
		due = append(due, jobs...)
	}
	return due
}
