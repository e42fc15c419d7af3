package main

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/cmd/internal/scratch"
)

// outcome is how a server did on a record.
type outcome struct {
	// took runs from sending the statement to having all of its answer.
	took    time.Duration
	failure error
}

// runRecords sends records over one connection, by the simple protocol.
func runRecords(ctx context.Context, conn *pgconn.PgConn, records []record) ([]outcome, error) {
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
func runOnServer(ctx context.Context, url string, records []record) (outcomes []outcome, err error) {
	err = scratch.OnServer(ctx, url, func(conn *pgconn.PgConn) (err error) {
		outcomes, err = runRecords(ctx, conn, records)
		return err
	})
	return outcomes, err
}

// runOnNewCairn runs records on a server of their own.
func runOnNewCairn(ctx context.Context, program string, records []record) (outcomes []outcome, err error) {
	err = scratch.OnCairn(ctx, program, func(conn *pgconn.PgConn) (err error) {
		outcomes, err = runRecords(ctx, conn, records)
		return err
	})
	return outcomes, err
}
