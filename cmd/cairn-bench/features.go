package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"cairn/cmd/internal/workload"
)

// lakeIndexes is how many scheduled indexes the data lake object has.
const lakeIndexes = 3

var (
	featureSides = [sides]string{"Without", "With"}

	rollUp      = work{name: "roll-up", unit: perSecond, run: (*bench).rollUp}
	loader      = work{name: "loader", run: (*bench).loader}
	lakeLoad    = work{name: "lake/scheduled-indexes", run: (*bench).lakeLoad}
	lakeRefresh = work{name: "lake/refresh", run: (*bench).lakeRefresh}
	lakeMatch   = work{name: "lake/direct-match", run: (*bench).lakeMatch}
)

// withAndWithout measures Cairn with some feature and without it, in turns.
func (b *bench) withAndWithout(m *measure, figure func(with bool, round int) (float64, error)) error {
	return b.alternate(m, featureSides, func(side, round int) (float64, error) { return figure(side == cairnSide, round) })
}

// rollUp measures what a roll-up costs writers that all feed one of its groups.
func (b *bench) rollUp(ctx context.Context, m *measure) error {
	s := b.cairn()
	query := fmt.Sprintf("SELECT %s, count(*), sum(%s) FROM %s GROUP BY 1", b.shape.Grouped, b.shape.Summed, b.shape.Table)
	script, err := b.writeScript(b.shape.Upsert)
	if err != nil {
		return err
	}
	b.condition = spoiled
	upserts := traffic{flags: []string{script, prepared}, writes: true}
	return b.withAndWithout(m, func(with bool, round int) (float64, error) {
		if !with {
			return b.rate(ctx, s, upserts, round)
		}
		if err := s.exec(ctx, fmt.Sprintf("CREATE MATERIALIZED VIEW totals WITH (key = '%s') AS %s", b.shape.Grouped, query)); err != nil {
			return 0, err
		}
		rate, err := b.rate(ctx, s, upserts, round)
		if err == nil {
			err = checkAlike(ctx, [sides]question{{s, query}, {s, "SELECT * FROM totals"}})
		}
		if err != nil {
			return 0, err
		}
		return rate, s.exec(ctx, "DROP MATERIALIZED VIEW totals")
	})
}

// loader compares cairn load with a COPY of the same file.
func (b *bench) loader(ctx context.Context, m *measure) error {
	s := b.cairn()
	return b.withAndWithout(m, func(with bool, _ int) (float64, error) {
		if !with {
			return b.loadCSV(ctx, s)
		}
		command := exec.CommandContext(ctx, b.cairnPath, "load", "--url", s.connString(), b.shape.Table, b.dataPath())
		command.Env = append(os.Environ(), "PGPASSWORD="+s.password)
		return b.fill(ctx, s, b.shape.CreateTable(), func() error {
			// It fails if any row is rejected.
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("cairn load failed: %w\n%s", err, output)
			}
			return nil
		})
	})
}

func (b *bench) lake() *workload.Shape { return b.shape.As("lake__dll") }

// fillLake makes the data lake object with an index on each of some columns, and times its load.
func (b *bench) fillLake(ctx context.Context, indexed ...string) (seconds float64, err error) {
	s, lake := b.cairn(), b.lake()
	statements := []string{"DROP TABLE IF EXISTS " + lake.Table, "VACUUM", lake.CreateTable()}
	for i, column := range indexed {
		statements = append(statements, b.lakeIndex(i, column))
	}
	if err := s.exec(ctx, statements...); err != nil {
		return 0, err
	}
	return timed(func() error { return s.copyFile(ctx, lake.CopyFrom(), b.dataPath(), b.rows) })
}

// lakeIndex is refreshed only by hand, so that no refresh falls in another measure.
func (b *bench) lakeIndex(number int, column string) string {
	return fmt.Sprintf("CREATE INDEX lake_%d ON %s (%s) WITH (refresh = 'manual')", number, b.lake().Table, column)
}

// lakeLoad measures what scheduled indexes cost a load.
func (b *bench) lakeLoad(ctx context.Context, m *measure) error {
	return b.withAndWithout(m, func(with bool, _ int) (float64, error) {
		if !with {
			return b.fillLake(ctx)
		}
		return b.fillLake(ctx, b.shape.ColumnNames()[len(b.shape.Columns)-lakeIndexes:]...)
	})
}

// lakeRefresh compares a build with the refresh after a hundredth of the rows change.
func (b *bench) lakeRefresh(ctx context.Context, m *measure) error {
	if _, err := b.fillLake(ctx); err != nil {
		return err
	}
	s, rows := b.cairn(), b.rows/100
	return b.withAndWithout(m, func(refresh bool, round int) (float64, error) {
		if !refresh {
			if err := s.exec(ctx, "DROP INDEX IF EXISTS lake_0", "VACUUM"); err != nil {
				return 0, err
			}
			return timed(func() error { return s.exec(ctx, b.lakeIndex(0, b.shape.Indexed)) })
		}
		changes, err := b.changes(rows, 1, round)
		if err == nil {
			err = s.copyIn(ctx, b.lake().CopyFrom(), bytes.NewReader(changes), rows)
		}
		if err != nil {
			return 0, err
		}
		return timed(func() error { return s.exec(ctx, "CALL cairn.refresh_index('lake_0')") })
	})
}

// lakeMatch compares a filter on the bare indexed field with one on a function of it.
func (b *bench) lakeMatch(ctx context.Context, m *measure) error {
	s, lake := b.cairn(), b.lake()
	if _, err := b.fillLake(ctx); err != nil {
		return err
	}
	if err := s.exec(ctx, b.lakeIndex(0, lake.Indexed), "VACUUM"); err != nil {
		return err
	}
	some, err := s.query(ctx, fmt.Sprintf("SELECT quote_literal(%s) FROM %s WHERE %[1]s IS NOT NULL ORDER BY %[3]s LIMIT 1", lake.Indexed, lake.Table, lake.Key))
	if err != nil {
		return err
	}
	queries := map[bool]string{
		true:  fmt.Sprintf("SELECT * FROM %s WHERE %s = %s", lake.Table, lake.Indexed, some.Rows[0][0]),
		false: fmt.Sprintf("SELECT * FROM %s WHERE coalesce(%s, NULL) = %s", lake.Table, lake.Indexed, some.Rows[0][0]),
	}
	if err := checkAlike(ctx, [sides]question{{s, queries[false]}, {s, queries[true]}}); err != nil {
		return err
	}
	return b.withAndWithout(m, func(direct bool, _ int) (float64, error) {
		return timed(func() error { return s.exec(ctx, queries[direct]) })
	})
}
