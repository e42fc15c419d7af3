package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/cmd/internal/workload"
)

const (
	clients = 8
	// sampledRequests is how many of each request have their answers compared.
	sampledRequests = 200
	warmUpDuration  = time.Second
	// firstRequests is how many make the rate of a server that has just started.
	firstRequests = 1000

	// pgbench's query modes.
	prepared = "--protocol=prepared"
	simple   = "--protocol=simple"
)

var (
	latest       = read("latest", prepared, func(s *workload.Shape) workload.Request { return s.Latest })
	latestSimple = read("latest-simple", simple, func(s *workload.Shape) workload.Request { return s.Latest })
	prefix       = read("prefix", prepared, func(s *workload.Shape) workload.Request { return s.Prefix })
	secondary    = work{name: "secondary", unit: perSecond, run: (*bench).secondary}
	upsert       = work{name: "upsert", unit: perSecond, run: (*bench).upsert}
	connect      = work{name: "connect", unit: perSecond, run: (*bench).connect}
)

// traffic is what pgbench sends over and over.
type traffic struct {
	flags  []string
	writes bool
}

func read(name, protocol string, request func(*workload.Shape) workload.Request) work {
	return work{name: name, unit: perSecond, run: func(b *bench, ctx context.Context, m *measure) error {
		return b.serveReads(ctx, m, request(b.shape), protocol)
	}}
}

func (b *bench) secondary(ctx context.Context, m *measure) error {
	if err := b.setIndexed(ctx, true); err != nil {
		return err
	}
	return b.serveReads(ctx, m, b.shape.Secondary, prepared)
}

// upsert leaves the servers with different rows, since one writes more than the other.
func (b *bench) upsert(ctx context.Context, m *measure) error {
	if err := b.setIndexed(ctx, true); err != nil {
		return err
	}
	b.condition = spoiled
	_, err := b.serve(ctx, m, b.shape.Upsert, traffic{flags: []string{prepared}, writes: true})
	return err
}

// connect logs in anew, by SCRAM, for each trivial query.
func (b *bench) connect(ctx context.Context, m *measure) error {
	_, err := b.serve(ctx, m, "SELECT 1", traffic{flags: []string{simple, "--connect"}})
	return err
}

func (b *bench) serveReads(ctx context.Context, m *measure, request workload.Request, protocol string) error {
	sent, err := b.serve(ctx, m, request, traffic{flags: []string{protocol}})
	if err != nil || !b.state.referenced {
		return err
	}
	return b.measureCeiling(ctx, m, request, sent)
}

// serve compares the answers to some requests, and then measures their rate. It returns the traffic with its script.
func (b *bench) serve(ctx context.Context, m *measure, request workload.Request, t traffic) (traffic, error) {
	for _, sql := range b.samples(request, sampledRequests) {
		if err := b.checkAnswer(ctx, sql); err != nil {
			return t, err
		}
	}
	script, err := b.writeScript(request)
	if err != nil {
		return t, err
	}
	t.flags = append(t.flags, script)
	return t, b.measureRate(ctx, m, t)
}

func (b *bench) samples(request workload.Request, count int) (statements []string) {
	random, variables := rand.New(rand.NewPCG(b.seed, 0)), b.shape.Variables(b.rows)
	for range count {
		statements = append(statements, request.Sample(variables, random))
	}
	return statements
}

// writeScript returns the flag that makes pgbench send a request.
func (b *bench) writeScript(request workload.Request) (flag string, err error) {
	path := filepath.Join(b.dir, "script.sql")
	return "--file=" + path, os.WriteFile(path, []byte(request.Script(b.shape.Variables(b.rows))), 0o600)
}

func (b *bench) measureRate(ctx context.Context, m *measure, t traffic) error {
	return b.inTurns(ctx, m, func(s *server, round int) (float64, error) { return b.rate(ctx, s, t, round) })
}

// rate returns the requests that a server serves per second.
func (b *bench) rate(ctx context.Context, s *server, t traffic, round int) (float64, error) {
	if b.state.firstRuns {
		return b.pgbench(ctx, s, t, "--transactions="+strconv.Itoa(firstRequests/clients))
	}
	// Settling after writes empties caches. A run no longer than a warm-up goes
	// without, and leaves its first round to be the median's outlier.
	if b.duration > warmUpDuration && (round == 0 || t.writes) && b.state.around == nil {
		if _, err := b.pgbench(ctx, s, t, lasting(warmUpDuration)); err != nil {
			return 0, err
		}
	}
	rate, err := b.pgbench(ctx, s, t, lasting(b.duration))
	if err == nil && t.writes {
		err = s.settle(ctx)
	}
	return rate, err
}

func lasting(duration time.Duration) string { return "--time=" + strconv.Itoa(int(duration.Seconds())) }

// pgbench sends traffic up to a limit, which is one of its flags, and returns the requests served per second.
func (b *bench) pgbench(ctx context.Context, s *server, t traffic, limit string) (float64, error) {
	// Each run has its own seed, or upserts would repeat earlier ones.
	s.pgbenchRuns++
	seed := rand.NewPCG(b.seed, s.pgbenchRuns).Uint64() >> 32
	output, err := b.runPgbench(ctx, s, slices.Concat(t.flags,
		[]string{limit, "--no-vacuum", "--client", strconv.Itoa(clients), "--random-seed", strconv.FormatUint(seed, 10)})...)
	if err != nil {
		return 0, err
	}
	rate, err := parseRate(output)
	if err != nil {
		return 0, fmt.Errorf("on %s, %w", s.name, err)
	}
	return rate, nil
}

func (b *bench) runPgbench(ctx context.Context, s *server, args ...string) (string, error) {
	command := exec.CommandContext(ctx, b.postgresProgram("pgbench"), append(args, s.connString())...)
	command.Env = append(os.Environ(), "PGPASSWORD="+s.password, "LC_ALL=C")
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("pgbench failed on %s: %w\n%s", s.name, err, output)
	}
	return string(output), nil
}

// parseRate reads pgbench's summary. Its rate leaves out failed requests.
func parseRate(summary string) (rate float64, err error) {
	_, rest, _ := strings.Cut(summary, "\ntps = ")
	if _, err := fmt.Sscan(rest, &rate); err != nil || rate <= 0 {
		return 0, fmt.Errorf("pgbench gave no rate:\n%s", summary)
	}
	return rate, nil
}
