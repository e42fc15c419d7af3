// Package scratch gives the tools that compare servers an empty database on each.
package scratch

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

	"github.com/jackc/pgx/v5/pgconn"
)

// OnServer calls use with a connection to a new database of a running server,
// and drops the database afterwards.
func OnServer(ctx context.Context, url string, use func(*pgconn.PgConn) error) error {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return err
	}
	return connected(ctx, config, func(admin *pgconn.PgConn) error {
		config, uncancelled := config.Copy(), context.WithoutCancel(ctx)
		config.Database = "scratch_" + strings.ToLower(rand.Text())
		// Cairn orders text by code point.
		create := "CREATE DATABASE " + config.Database + " TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'"
		if err := admin.Exec(uncancelled, create).Close(); err != nil {
			return err
		}
		return errors.Join(connected(ctx, config, use), admin.Exec(uncancelled, "DROP DATABASE "+config.Database).Close())
	})
}

// OnCairn starts program as a server on loopback, calls use with a connection to
// it, and removes its data afterwards. Like PostgreSQL it is another process, so
// that the times compare.
func OnCairn(ctx context.Context, program string, use func(*pgconn.PgConn) error) (err error) {
	dir, err := os.MkdirTemp("", "cairn-scratch")
	if err != nil {
		return err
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
		return err
	}
	defer func() {
		_ = server.Process.Signal(syscall.SIGTERM) // fails only if it has exited
		err = errors.Join(err, server.Wait())
	}()
	address, err := listeningAddress(log)
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	config, err := pgconn.ParseConfig("postgres://postgres:" + password + "@" + address + "/postgres?sslmode=disable")
	if err != nil {
		return err
	}
	return connected(ctx, config, use)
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

// connected cancels the running statement when ctx ends, so that use need not
// have the driver watch it, which adds to the time of every statement.
func connected(ctx context.Context, config *pgconn.Config, use func(*pgconn.PgConn) error) error {
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	uncancelled := context.WithoutCancel(ctx)
	defer func() { _ = conn.Close(uncancelled) }()
	defer context.AfterFunc(ctx, func() { _ = conn.CancelRequest(uncancelled) })()
	return use(conn)
}
