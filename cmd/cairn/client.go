package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"
)

// clientFlags say which server a client subcommand connects to.
type clientFlags struct{ url string }

// serveDefaults stand in for the variables that are not set, and reach a server that
// was started without flags.
var serveDefaults = map[string]string{"PGHOST": "host=127.0.0.1 ", "PGPORT": "port=5433 ", "PGUSER": "user=postgres "}

func (f *clientFlags) register(command *cobra.Command) {
	command.PersistentFlags().StringVar(&f.url, "url", "",
		"the server, as postgres://USER@HOST:PORT/DATABASE (default: the PG* variables, else postgres at 127.0.0.1:5433)")
}

// run calls work with a connection, and adds the server's DETAIL and HINT to its error.
func (f *clientFlags) run(ctx context.Context, work func(*pgx.Conn) error) error {
	url := f.url
	if url == "" && os.Getenv("PGSERVICE") == "" {
		for variable, keyword := range serveDefaults {
			if os.Getenv(variable) == "" {
				url += keyword
			}
		}
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	err = work(conn)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if refusal.Detail != "" {
			err = fmt.Errorf("%w\nDETAIL: %s", err, refusal.Detail)
		}
		if refusal.Hint != "" {
			err = fmt.Errorf("%w\nHINT: %s", err, refusal.Hint)
		}
	}
	return err
}
