package main

import (
	"context"
	"io"
)

// reports times each report as the first work after a restart, and then warm.
func (b *bench) reports(ctx context.Context) error {
	cold := b.reportMeasures("first run after a restart")
	err := b.inTurns(b.rounds, func(s *server) error {
		for i, report := range b.shape.Reports {
			if err := s.restart(ctx); err != nil {
				return err
			}
			if err := b.time(cold[i], s, func() error { return s.exec(ctx, report.SQL) }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := b.warm(ctx); err != nil {
		return err
	}
	warm := b.reportMeasures("warm")
	for i, report := range b.shape.Reports {
		warm[i].target = report.Target
		if err := b.checkAnswer(ctx, report.SQL); err != nil {
			return err
		}
	}
	return b.inTurns(b.rounds, func(s *server) error { return b.timeReports(ctx, warm, s) })
}

func (b *bench) reportMeasures(state string) (measures []*measure) {
	for _, report := range b.shape.Reports {
		measures = append(measures, b.results.add("report "+report.Name+", "+state, seconds, 0))
	}
	return measures
}

func (b *bench) timeReports(ctx context.Context, measures []*measure, s *server) error {
	for i, m := range measures {
		if err := b.time(m, s, func() error { return s.exec(ctx, b.shape.Reports[i].SQL) }); err != nil {
			return err
		}
	}
	return nil
}

// warm fills the caches of both servers by reading every row, and checks that
// the rows are the same.
func (b *bench) warm(ctx context.Context) error {
	if err := prewarm(ctx, b.servers[postgresSide], b.shape.Table); err != nil {
		return err
	}
	return b.checkRows(ctx)
}

func (b *bench) export(ctx context.Context) error {
	m := b.results.add("COPY TO, csv", seconds, 2)
	return b.inTurns(b.rounds, func(s *server) error {
		return b.time(m, s, func() error { return b.copyTo(ctx, s, io.Discard) })
	})
}

func (b *bench) copyTo(ctx context.Context, s *server, w io.Writer) error {
	sql := "COPY " + b.shape.Table + " TO STDOUT (FORMAT csv)"
	if _, err := s.conn.CopyTo(ctx, w, sql); err != nil {
		return s.failed(sql, err)
	}
	return nil
}
