package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
)

// The two sides of every comparison.
const (
	postgresSide = iota
	cairnSide
	sides
)

// bench is one run of the benchmark.
type bench struct {
	options
	dataset
	// beneathDMO keeps the data set while the work reads a view of it.
	beneathDMO dataset
	dir        string
	servers    [sides]*server
	duckDB     *duckDB
	state      state
	progress   io.Writer
	started    time.Time
	results    results
}

// runBench gives run a folder to work in and prints what it returns, which after
// a failure is what had been measured by then.
func runBench(command *cobra.Command, o options, run func(*bench, context.Context) (string, error)) (err error) {
	b := &bench{options: o, progress: command.ErrOrStderr(), started: time.Now()}
	if b.dir, err = os.MkdirTemp("", "cairn-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	report, err := run(b, command.Context())
	if command.Context().Err() != nil {
		err = errors.New("interrupted")
	}
	_, printErr := io.WriteString(command.OutOrStdout(), report)
	return errors.Join(err, printErr)
}

// compare measures every row of a suite.
func (b *bench) compare(ctx context.Context, s suite) (report string, err error) {
	heading, err := b.startServers(ctx)
	if err != nil {
		return "", err
	}
	for _, scenario := range s.scenarios {
		if err = b.play(ctx, scenario); err != nil {
			break
		}
	}
	if len(b.results) == 0 {
		return "", err
	}
	outcome := "The answers were equal."
	if err != nil {
		outcome = "**The run ended early.**"
	} else if b.chartPath != "" {
		err = os.WriteFile(b.chartPath, []byte(b.results.chart(s.sides, heading)), 0o644)
	}
	return fmt.Sprintf("\n%s %s\n\n%s\n%s\n%s", heading, outcome, b.results.table(s.sides), b.results.summary(), legend), err
}

// startServers returns a sentence that describes the run.
func (b *bench) startServers(ctx context.Context) (heading string, err error) {
	b.announce("starting the servers in %s", b.dir)
	b.servers[cairnSide] = newCairn(b.options, b.dir)
	if b.servers[postgresSide], err = newPostgres(b.options, b.dir); err != nil {
		return "", err
	}
	if err := b.onBoth(func(s *server) error { return s.start(ctx) }); err != nil {
		return "", err
	}
	version, err := b.postgres().query(ctx, "SHOW server_version")
	if err != nil {
		return "", err
	}
	heading = fmt.Sprintf("%s rows, seed %d, %d rounds, rates over %s, %d cores, PostgreSQL %s",
		grouped(float64(b.baseRows)), b.seed, b.rounds, b.duration, runtime.NumCPU(), version.Rows[0][0])
	if b.duckDBPath != "" {
		if b.duckDB, err = startDuckDB(ctx, b.duckDBPath, b.dir); err != nil {
			return "", err
		}
		heading += ", DuckDB " + b.duckDB.version
	}
	return heading + ".", nil
}

// play brings a table to a state, and measures the work on it.
func (b *bench) play(ctx context.Context, s scenario) error {
	if err := b.use(ctx, s.shape, s.rows); err != nil {
		return err
	}
	b.state = s.state
	if err := s.state.enter(b, ctx); err != nil {
		return fmt.Errorf("%s/%s: %w", s.shape.Name, s.state.name, err)
	}
	for _, w := range s.work {
		m := &measure{name: s.rowName(w), unit: w.unit, target: w.target, analyst: w.analyst}
		if err := w.run(b, ctx, m); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		b.results = append(b.results, m)
	}
	if s.state.leave == nil {
		return nil
	}
	return s.state.leave(b, ctx)
}

func (b *bench) close() error {
	for _, s := range b.servers {
		if s != nil {
			s.stop()
		}
	}
	if b.duckDB != nil {
		b.duckDB.stop()
	}
	return os.RemoveAll(b.dir)
}

func (b *bench) postgres() *server { return b.servers[postgresSide] }

func (b *bench) cairn() *server { return b.servers[cairnSide] }

func (b *bench) announce(format string, args ...any) {
	_, _ = fmt.Fprintf(b.progress, "%4.0f s  %s\n", time.Since(b.started).Seconds(), fmt.Sprintf(format, args...))
}

func (b *bench) onBoth(do func(*server) error) error {
	for _, s := range b.servers {
		if err := do(s); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) execOnBoth(ctx context.Context, statements ...string) error {
	return b.onBoth(func(s *server) error { return s.exec(ctx, statements...) })
}

// alternate records a figure for each side in each round. Who goes first
// alternates, so that a drift in the machine's speed favors neither.
func (b *bench) alternate(m *measure, labels [sides]string, figure func(side, round int) (float64, error)) error {
	for round := range b.rounds {
		for turn := range sides {
			side := (round + turn) % sides
			measured, err := figure(side, round)
			if err != nil {
				return err
			}
			m.figures[side] = append(m.figures[side], measured)
			b.announce("%-10s  %s: %s", labels[side], m.name, m.unit.format(measured))
		}
	}
	return nil
}

// inTurns gives each server a turn in each round, in the conditions of the state.
func (b *bench) inTurns(ctx context.Context, m *measure, figure func(s *server, round int) (float64, error)) error {
	return b.alternate(m, serverSides, func(side, round int) (measured float64, err error) {
		turn := func() (err error) {
			measured, err = figure(b.servers[side], round)
			return err
		}
		if b.state.around == nil {
			err = turn()
		} else {
			err = b.state.around(b, ctx, b.servers[side], turn)
		}
		return measured, err
	})
}

// once records one figure for each server, of what cannot be repeated or would not vary.
func (b *bench) once(m *measure, figure func(*server) (float64, error)) error {
	return b.onBoth(func(s *server) error {
		measured, err := figure(s)
		if err == nil {
			m.figures[slices.Index(b.servers[:], s)] = []float64{measured}
			b.announce("%-10s  %s: %s", s.name, m.name, m.unit.format(measured))
		}
		return err
	})
}

func timed(work func() error) (seconds float64, err error) {
	start := time.Now()
	err = work()
	return time.Since(start).Seconds(), err
}
