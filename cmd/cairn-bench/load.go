package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"cairn/cmd/internal/workload"
)

// load fills the table on both servers, afresh in each round.
func (b *bench) load(ctx context.Context) error {
	rounds, shown := b.rounds, &b.results
	if !b.wants(loadStage) {
		rounds, shown = 1, new(results)
	}
	keyed := shown.add("COPY into the keyed table", seconds, 4)
	keyAfter := shown.add("  PostgreSQL adding the key afterwards", seconds, 2)
	settle := shown.add("  VACUUM (and CHECKPOINT) afterwards", seconds, 0)
	memory := shown.add("  peak memory (target: cache + 1 GB)", megabytes, 0)
	var fresh []*measure
	if b.wants(reportsStage) {
		fresh = b.reportMeasures("freshly loaded")
	}

	err := b.inTurns(rounds, func(s *server) error {
		if s == b.servers[postgresSide] && b.wants(loadStage) {
			if err := b.timeLoad(ctx, keyAfter, s, b.shape.CreateUnkeyed(), b.shape.AddKey()); err != nil {
				return err
			}
		}
		if err := b.timeLoad(ctx, keyed, s, b.shape.CreateTable()); err != nil {
			return err
		}
		if peak, known := s.peakMemoryBytes(); known && s == b.servers[cairnSide] {
			b.record(memory, s, peak)
		}
		if err := b.timeReports(ctx, fresh, s); err != nil {
			return err
		}
		return b.time(settle, s, func() error { return s.exec(ctx, s.settle...) })
	})
	if err != nil {
		return err
	}
	keyAfter.figures[cairnSide] = keyed.figures[cairnSide]
	return b.warm(ctx)
}

// timeLoad creates the table anew, and times the COPY with the statements that
// follow it.
func (b *bench) timeLoad(ctx context.Context, m *measure, s *server, create string, finish ...string) error {
	if err := s.exec(ctx, append([]string{"DROP TABLE IF EXISTS " + b.shape.Table, create}, s.settle...)...); err != nil {
		return err
	}
	if s == b.servers[cairnSide] {
		// A process's peak memory cannot be reset.
		if err := s.restart(ctx); err != nil {
			return err
		}
	}
	return b.time(m, s, func() error {
		if err := copyFile(ctx, s, b.shape, b.dataPath(), b.rows); err != nil {
			return err
		}
		return s.exec(ctx, finish...)
	})
}

// copyFile loads a file of so many rows.
func copyFile(ctx context.Context, s *server, into *workload.Shape, path string, rows int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	tag, err := s.conn.CopyFrom(ctx, file, into.CopyFrom())
	if err != nil {
		return s.failed(into.CopyFrom(), err)
	}
	if tag.RowsAffected() != int64(rows) {
		return fmt.Errorf("%s loaded %d of %d rows", s.name, tag.RowsAffected(), rows)
	}
	return nil
}

// disk compares all of Cairn's files, its log too, with PostgreSQL's table and key.
func (b *bench) disk(ctx context.Context) error {
	size, err := b.servers[postgresSide].query(ctx, "SELECT pg_total_relation_size('"+b.shape.Table+"')")
	if err != nil {
		return err
	}
	var figures [sides]float64
	if figures[postgresSide], err = strconv.ParseFloat(string(size.Rows[0][0]), 64); err != nil {
		return err
	}
	if figures[cairnSide], err = b.servers[cairnSide].folderBytes(); err != nil {
		return err
	}
	m := b.results.add("disk", megabytes, 8)
	for side, s := range b.servers {
		b.record(m, s, figures[side])
	}
	return nil
}
