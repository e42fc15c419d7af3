package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"syscall"

	"cairn/compat/clients/postgres"
)

// newPostgres creates a cluster under dir.
func newPostgres(o options, dir string) (*server, error) {
	password := rand.Text()
	cluster, err := postgres.Create(o.postgresDir, dir, password)
	if err != nil {
		return nil, err
	}
	s := &server{name: "PostgreSQL", dataDir: cluster.DataDir, password: password, stopSignal: syscall.SIGINT, flush: []string{"CHECKPOINT"}}
	s.command = func(port string) *exec.Cmd {
		// The benchmark vacuums between turns. Left to itself, PostgreSQL would do so during Cairn's.
		settings := append([]string{"autovacuum=off"}, postgres.TunedSettings...)
		if s.cacheKB > 0 {
			settings = append(settings, fmt.Sprintf("shared_buffers=%dkB", s.cacheKB))
		}
		return cluster.Server(port, settings...)
	}
	return s, nil
}

// prewarm brings a table and its key into PostgreSQL's own buffers, which a
// large scan avoids. Without the extension they are in the system's cache only.
func prewarm(ctx context.Context, postgres *server, table string) error {
	available, err := postgres.query(ctx, "SELECT FROM pg_available_extensions WHERE name = 'pg_prewarm'")
	if err != nil || available.CommandTag.RowsAffected() == 0 {
		return err
	}
	return postgres.exec(ctx, "CREATE EXTENSION IF NOT EXISTS pg_prewarm",
		fmt.Sprintf("SELECT pg_prewarm('%s') UNION ALL SELECT pg_prewarm(indexrelid) FROM pg_index WHERE indrelid = '%[1]s'::regclass", table))
}
