package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// outcome is how a server did on a record.
type outcome struct {
	// took runs from sending the statement to having all of its answer.
	took    time.Duration
	failure error
}

// runRecords sends records over one connection, by the simple protocol.
func runRecords(ctx context.Context, config *pgconn.Config, records []record) ([]outcome, error) {
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	// Having the driver watch ctx would add to the time of every record.
	unwatched := context.WithoutCancel(ctx)
	defer func() { _ = conn.Close(unwatched) }()
	defer context.AfterFunc(ctx, func() { _ = conn.CancelRequest(unwatched) })()

	c, outcomes := checker{labelled: map[string]string{}}, make([]outcome, len(records))
	for i, r := range records {
		started := time.Now()
		results, failure := conn.Exec(context.Background(), r.sql).ReadAll()
		took := time.Since(started)
		if conn.IsClosed() || ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), failure)
		}
		outcomes[i] = outcome{took: took, failure: c.check(r, results, failure)}
	}
	return outcomes, nil
}

// runOnServer runs records in a scratch database of a running server.
func runOnServer(ctx context.Context, url string, records []record) ([]outcome, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	admin, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	cleanup := context.WithoutCancel(ctx)
	defer func() { _ = admin.Close(cleanup) }()
	config = config.Copy()
	config.Database = "logictest_" + strings.ToLower(rand.Text())
	if err := admin.Exec(cleanup, "CREATE DATABASE "+config.Database).Close(); err != nil {
		return nil, err
	}
	outcomes, err := runRecords(ctx, config, records)
	return outcomes, errors.Join(err, admin.Exec(cleanup, "DROP DATABASE "+config.Database).Close())
}

// runOnNewCairn runs records on a server of their own, on loopback. Like
// PostgreSQL it is another process, so that the times compare.
func runOnNewCairn(ctx context.Context, program string, records []record) (_ []outcome, err error) {
	dir, err := os.MkdirTemp("", "cairn-logictest")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	password := rand.Text()
	server := exec.Command(program, "serve", "--data", dir, "--listen", "127.0.0.1:0")
	server.Env = append(os.Environ(), "CAIRN_PASSWORD="+password)
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	defer func() {
		_ = server.Process.Signal(syscall.SIGTERM) // fails only if it has exited
		err = errors.Join(err, server.Wait())
	}()
	address, err := listeningAddress(log)
	if err != nil {
		return nil, err
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	config, err := pgconn.ParseConfig("postgres://postgres:" + password + "@" + address + "/postgres?sslmode=disable")
	if err != nil {
		return nil, err
	}
	return runRecords(ctx, config, records)
}

// listeningAddress reads a server's log until it tells its address.
func listeningAddress(log io.Reader) (string, error) {
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); last = lines.Text() {
		if _, rest, found := strings.Cut(lines.Text(), "msg=listening address="); found {
			address, _, _ := strings.Cut(rest, " ")
			return address, nil
		}
	}
	return "", errors.New("the server did not start: " + last)
}
