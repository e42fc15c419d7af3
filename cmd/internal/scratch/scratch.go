// Package scratch gives the tools that compare servers an empty database on each.
package scratch

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/compat/clients/program"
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

// OnCairn starts the program at path as a server on loopback, calls use with a connection to
// it, and removes its data afterwards. Like PostgreSQL it is another process, so
// that the times compare.
func OnCairn(ctx context.Context, path string, use func(*pgconn.PgConn) error) (err error) {
	password := rand.Text()
	server, err := program.Start(path, password, io.Discard)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	config, err := pgconn.ParseConfig("postgres://postgres:" + password + "@" + server.Address + "/postgres?sslmode=disable")
	if err != nil {
		return err
	}
	return connected(ctx, config, use)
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
