package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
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
)

// protocol is a query mode of pgbench.
type protocol string

const (
	prepared protocol = "prepared"
	simple   protocol = "simple"
)

// requestLoad is a request that pgbench sends over and over.
type requestLoad struct {
	name     string
	request  workload.Request
	protocol protocol
	target   float64
	writes   bool
}

func (b *bench) latest(ctx context.Context) error {
	if err := b.serve(ctx, requestLoad{name: "latest", request: b.shape.Latest, protocol: prepared, target: 1.5}); err != nil {
		return err
	}
	return b.serve(ctx, requestLoad{name: "latest", request: b.shape.Latest, protocol: simple, target: 2.5})
}

func (b *bench) prefix(ctx context.Context) error {
	return b.serve(ctx, requestLoad{name: "prefix", request: b.shape.Prefix, protocol: prepared, target: 2})
}

func (b *bench) upsert(ctx context.Context) error {
	if err := b.ensureIndex(ctx); err != nil {
		return err
	}
	return b.serve(ctx, requestLoad{name: "upsert with the index", request: b.shape.Upsert, protocol: prepared, target: 2, writes: true})
}

// serve compares the answers to some requests, and then measures their rate.
func (b *bench) serve(ctx context.Context, load requestLoad) error {
	random := rand.New(rand.NewPCG(b.seed, 0))
	variables := b.shape.Variables(b.rows)
	for range sampledRequests {
		if err := b.checkAnswer(ctx, load.request.Sample(variables, random)); err != nil {
			return err
		}
	}
	script, err := b.writeScript(load.request)
	if err != nil {
		return err
	}
	return b.measureRate(ctx, load, script, random)
}

// writeScript returns the flag that makes pgbench send a request.
func (b *bench) writeScript(request workload.Request) (flag string, err error) {
	path := filepath.Join(b.dir, "script.sql")
	return "--file=" + path, os.WriteFile(path, []byte(request.Script(b.shape.Variables(b.rows))), 0o600)
}

func (b *bench) measureRate(ctx context.Context, load requestLoad, script string, random *rand.Rand) error {
	m := b.results.add(load.name+", "+string(load.protocol), perSecond, load.target)
	return b.inTurns(b.rounds, func(s *server) error {
		rate, err := b.rate(ctx, s, load, script, random)
		if err == nil {
			b.record(m, s, rate)
		}
		return err
	})
}

// rate warms a server up, and returns the requests that it then serves per second.
func (b *bench) rate(ctx context.Context, s *server, load requestLoad, script string, random *rand.Rand) (float64, error) {
	// Each run has its own seed, or upserts would repeat earlier ones.
	if _, err := b.pgbench(ctx, s, script, load.protocol, warmUpDuration, random.Uint32()); err != nil {
		return 0, err
	}
	rate, err := b.pgbench(ctx, s, script, load.protocol, b.duration, random.Uint32())
	if err == nil && load.writes {
		err = s.exec(ctx, s.settle...)
	}
	return rate, err
}

// pgbench runs a script, which is a flag of pgbench's, and returns the requests
// served per second.
func (b *bench) pgbench(ctx context.Context, s *server, script string, mode protocol, duration time.Duration, seed uint32) (float64, error) {
	output, err := b.runPgbench(ctx, s, "--no-vacuum", script, "--protocol", string(mode), "--client", strconv.Itoa(clients),
		"--time", strconv.Itoa(int(duration.Seconds())), "--random-seed", fmt.Sprint(seed))
	if err != nil {
		return 0, err
	}
	return parseRate(output)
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
