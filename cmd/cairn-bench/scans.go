package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"cairn/cmd/internal/workload"
)

const (
	pageRows = 200
	// pagedRows bounds how far into a table paging goes.
	pagedRows = 200_000
	// leastTurn is how long a query is repeated for, so that a short one is not timed by a single run.
	leastTurn = 50 * time.Millisecond
)

var (
	export = work{name: "export", run: (*bench).export}
	paging = work{name: "paging", run: (*bench).paging}
)

func reportName(group string, report workload.Report) string {
	return group + "/" + strings.ReplaceAll(report.Name, " ", "-")
}

// reports returns the shape's own reports.
func reports(shape *workload.Shape) (all []work) {
	for i, report := range shape.Reports {
		all = append(all, work{name: reportName("report", report), run: func(b *bench, ctx context.Context, m *measure) error {
			return b.report(ctx, m, b.shape.Reports[i].SQL)
		}})
	}
	return all
}

func analystWork() (all []work) {
	for _, report := range analystReports {
		all = append(all, work{name: reportName("analyst", report), analyst: true, run: func(b *bench, ctx context.Context, m *measure) error {
			if err := b.ensureJoinable(ctx); err != nil {
				return err
			}
			return b.report(ctx, m, report.SQL)
		}})
	}
	return all
}

func (b *bench) ensureJoinable(ctx context.Context) error {
	if b.joinable {
		return nil
	}
	b.joinable = true
	if err := b.execOnBoth(ctx, analystTables...); err != nil {
		return err
	}
	if err := b.onBoth(func(s *server) error { return s.settle(ctx) }); err != nil || b.duckDB == nil {
		return err
	}
	if err := b.ensureInDuckDB(); err != nil {
		return err
	}
	_, err := b.duckDB.query(strings.Join(analystTables, ";\n") + "; CHECKPOINT")
	return err
}

// report times a query. The answers are compared afterwards, so that no server is warmed by it.
func (b *bench) report(ctx context.Context, m *measure, sql string) error {
	err := b.inTurns(ctx, m, func(s *server, _ int) (float64, error) {
		return b.timeQuery(func() error { return s.exec(ctx, sql) })
	})
	if err != nil {
		return err
	}
	if err := b.checkAnswer(ctx, sql); err != nil || !b.state.referenced || b.duckDB == nil {
		return err
	}
	return b.reportOnDuckDB(ctx, m, sql)
}

// timeQuery returns the mean time of a query, which runs only once where a first run is the point.
func (b *bench) timeQuery(query func() error) (seconds float64, err error) {
	for runs, start := 1, time.Now(); ; runs++ {
		err := query()
		if taken := time.Since(start); err != nil || taken >= leastTurn || b.state.firstRuns {
			return taken.Seconds() / float64(runs), err
		}
	}
}

func (b *bench) export(ctx context.Context, m *measure) error {
	return b.inTurns(ctx, m, func(s *server, _ int) (float64, error) {
		return b.timeQuery(func() error { return b.copyTo(ctx, s, io.Discard) })
	})
}

func (b *bench) copyTo(ctx context.Context, s *server, w io.Writer) error {
	sql := "COPY " + b.shape.Table + " TO STDOUT (FORMAT csv)"
	if _, err := s.conn.CopyTo(ctx, w, sql); err != nil {
		return s.failed(sql, err)
	}
	return nil
}

// paging has one client walk the table in key order, asking for each page by the last key of the one before.
func (b *bench) paging(ctx context.Context, m *measure) error {
	err := b.checkDigests(func(s *server, d *digest) error {
		position := 0
		return b.walk(ctx, s, func(row [][]byte) {
			position++
			_, _ = fmt.Fprintf(d, "%d %q\n", position, row)
		})
	})
	if err != nil {
		return err
	}
	return b.inTurns(ctx, m, func(s *server, _ int) (float64, error) {
		return timed(func() error { return b.walk(ctx, s, func([][]byte) {}) })
	})
}

// walk visits rows after the table's first, in key order.
func (b *bench) walk(ctx context.Context, s *server, visit func(row [][]byte)) error {
	first, err := s.query(ctx, fmt.Sprintf("SELECT %s FROM %s ORDER BY %[1]s LIMIT 1", b.shape.Key, b.shape.Table))
	if err != nil {
		return err
	}
	key, placeholders := first.Rows[0], make([]string, b.shape.KeyColumns())
	for i := range placeholders {
		placeholders[i] = "$" + strconv.Itoa(i+1)
	}
	sql := fmt.Sprintf("SELECT * FROM %s WHERE (%s) > (%s) ORDER BY %[2]s LIMIT %[4]d", b.shape.Table, b.shape.Key, strings.Join(placeholders, ", "), pageRows)
	return s.withPrepared(ctx, sql, func(run runner) error {
		for range min(b.rows, pagedRows) / pageRows {
			page := run(key)
			for page.NextRow() {
				visit(page.Values())
				for i := range key {
					key[i] = append(key[i][:0], page.Values()[i]...)
				}
			}
			if _, err := page.Close(); err != nil {
				return err
			}
		}
		return nil
	})
}
