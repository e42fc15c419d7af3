package main

import (
	"context"
	"fmt"

	"cairn/cmd/internal/workload"
)

// lakeIndexes is how many scheduled indexes the data lake object has.
const lakeIndexes = 3

// lake measures scheduled indexes on a data lake object, which PostgreSQL lacks.
func (b *bench) lake(ctx context.Context) error {
	s, lake := b.servers[cairnSide], b.shape.As("lake__dll")
	err := b.withAndWithout(b.own.add("three scheduled indexes: COPY into a DLO", seconds, 0.8), func(with bool) (float64, error) {
		if err := s.exec(ctx, lakeStatements(lake, with)...); err != nil {
			return 0, err
		}
		return timed(func() error { return copyFile(ctx, s, lake, b.dataPath(), b.rows) })
	})
	if err == nil {
		err = s.exec(ctx, "DROP INDEX IF EXISTS lake_0, lake_1, lake_2", "VACUUM")
	}
	if err == nil {
		err = b.lakeRefresh(ctx, s, lake)
	}
	if err == nil {
		err = b.lakeMatch(ctx, s, lake)
	}
	if err != nil {
		return err
	}
	return s.exec(ctx, "DROP TABLE "+lake.Table, "VACUUM")
}

func lakeStatements(lake *workload.Shape, indexed bool) []string {
	statements := []string{"DROP TABLE IF EXISTS " + lake.Table, "VACUUM", lake.CreateTable()}
	if indexed {
		for i, column := range lake.ColumnNames()[len(lake.Columns)-lakeIndexes:] {
			statements = append(statements, lakeIndex(lake, i, column))
		}
	}
	return statements
}

// lakeIndex is refreshed only by hand, so that no refresh falls in another measure.
func lakeIndex(lake *workload.Shape, number int, column string) string {
	return fmt.Sprintf("CREATE INDEX lake_%d ON %s (%s) WITH (refresh = 'manual')", number, lake.Table, column)
}

// lakeRefresh compares a build with the refresh after a hundredth of the rows change.
func (b *bench) lakeRefresh(ctx context.Context, s *server, lake *workload.Shape) error {
	m, rows := b.own.add("a refresh, not a build, after 1% of rows change", seconds, 10), max(b.rows/100, 1)
	return b.withAndWithout(m, func(refresh bool) (float64, error) {
		if !refresh {
			if err := s.exec(ctx, "DROP INDEX IF EXISTS lake_0", "VACUUM"); err != nil {
				return 0, err
			}
			return timed(func() error { return s.exec(ctx, lakeIndex(lake, 0, lake.Indexed)) })
		}
		path, err := b.writeChanges(rows, 1, len(m.figures[cairnSide]))
		if err == nil {
			err = copyFile(ctx, s, lake, path, rows)
		}
		if err != nil {
			return 0, err
		}
		return timed(func() error { return s.exec(ctx, "CALL cairn.refresh_index('lake_0')") })
	})
}

// lakeMatch compares a filter on the bare indexed field with one on a function of it.
func (b *bench) lakeMatch(ctx context.Context, s *server, lake *workload.Shape) error {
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
	return b.withAndWithout(b.own.add("a direct match, not a function of the field", seconds, 100), func(direct bool) (float64, error) {
		return timed(func() error { return s.exec(ctx, queries[direct]) })
	})
}
