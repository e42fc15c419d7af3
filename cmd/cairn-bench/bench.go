package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"cairn/cmd/internal/workload"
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
	shape    *workload.Shape
	dir      string
	servers  [sides]*server
	progress io.Writer
	// results compares the servers, and own compares Cairn with itself.
	results, own results
}

// stage is a piece of work that --only can name.
type stage struct {
	name string
	run  func(*bench, context.Context) error
}

const (
	loadStage    = "load"
	reportsStage = "reports"
)

// stages is in running order. The writes come late because they change the data.
func stages() []stage {
	return []stage{
		{loadStage, (*bench).load},
		{"disk", (*bench).disk},
		{reportsStage, (*bench).reports},
		{"latest", (*bench).latest},
		{"prefix", (*bench).prefix},
		{"export", (*bench).export},
		{"index", (*bench).createIndex},
		{"secondary", (*bench).secondary},
		{"merge", (*bench).merge},
		{"upsert", (*bench).upsert},
		{"rollup", (*bench).rollUp},
		{"lake", (*bench).lake},
		{"loader", (*bench).loader},
		{"tpcb", (*bench).tpcb},
	}
}

func stageNames() (names []string) {
	for _, stage := range stages() {
		names = append(names, stage.name)
	}
	return names
}

func run(ctx context.Context, o options, out, progress io.Writer) (err error) {
	b := &bench{options: o, progress: progress}
	if b.shape, err = workload.Named(o.shape); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "cairn-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.setUp(ctx); err != nil {
		return err
	}
	for _, stage := range stages() {
		// The other stages need the rows, whether or not the load is measured.
		if stage.name != loadStage && !o.wants(stage.name) {
			continue
		}
		if err := stage.run(b, ctx); err != nil {
			return err
		}
	}
	version, err := b.servers[postgresSide].query(ctx, "SHOW server_version")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nShape %s, %d rows, seed %d, %d rounds, %d cores, PostgreSQL %s. The answers were equal.\n\n%s%s%s",
		b.shape.Name, o.rows, o.seed, o.rounds, runtime.NumCPU(), version.Rows[0][0],
		b.results.table("PostgreSQL", "Cairn"), b.own.table("Cairn without", "Cairn with"), legend)
	return err
}

func (b *bench) setUp(ctx context.Context) (err error) {
	b.announce("generating %d rows in %s", b.rows, b.dir)
	if err := b.generate(ctx); err != nil {
		return err
	}
	b.announce("starting the servers")
	password := rand.Text()
	b.servers[cairnSide] = newCairn(b.options, b.dir, password)
	if b.servers[postgresSide], err = newPostgres(b.options, b.dir, password); err != nil {
		return err
	}
	return b.onBoth(func(s *server) error { return s.start(ctx) })
}

func (b *bench) dataPath() string { return filepath.Join(b.dir, "data.csv") }

func (b *bench) generate(ctx context.Context) error {
	file, err := os.Create(b.dataPath())
	if err != nil {
		return err
	}
	for rows := b.shape.NewReader(b.rows, b.seed); err == nil; {
		if _, err = io.CopyN(file, rows, 16<<20); err == nil {
			err = ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		err = file.Sync() // or the system would write it out during the first load
	}
	return errors.Join(err, file.Close())
}

func (b *bench) close() error {
	for _, s := range b.servers {
		if s != nil {
			s.stop()
		}
	}
	return os.RemoveAll(b.dir)
}

func (b *bench) announce(format string, args ...any) {
	_, _ = fmt.Fprintf(b.progress, format+"\n", args...)
}

func (b *bench) onBoth(do func(*server) error) error {
	for _, s := range b.servers {
		if err := do(s); err != nil {
			return err
		}
	}
	return nil
}

// inTurns gives each server a turn in each round. Who goes first alternates, so
// that a drift in the machine's speed favors neither.
func (b *bench) inTurns(rounds int, turn func(*server) error) error {
	order := b.servers
	for range rounds {
		for _, s := range order {
			if err := turn(s); err != nil {
				return err
			}
		}
		slices.Reverse(order[:])
	}
	return nil
}

// record adds one round's figure for a server.
func (b *bench) record(m *measure, s *server, figure float64) {
	b.recordSide(m, slices.Index(b.servers[:], s), s.name, figure)
}

func (b *bench) recordSide(m *measure, side int, label string, figure float64) {
	m.figures[side] = append(m.figures[side], figure)
	b.announce("%-10s  %s: %s", label, m.name, m.unit.format(figure))
}

// withAndWithout measures Cairn with some feature and without it, in turns.
func (b *bench) withAndWithout(m *measure, figure func(with bool) (float64, error)) error {
	for round := range b.rounds {
		for turn := range sides {
			side := (round + turn) % sides
			measured, err := figure(side == cairnSide)
			if err != nil {
				return err
			}
			b.recordSide(m, side, [sides]string{"without", "with"}[side], measured)
		}
	}
	return nil
}

// time records how long some work takes.
func (b *bench) time(m *measure, s *server, work func() error) error {
	taken, err := timed(work)
	if err == nil {
		b.record(m, s, taken)
	}
	return err
}

func timed(work func() error) (seconds float64, err error) {
	start := time.Now()
	err = work()
	return time.Since(start).Seconds(), err
}
