package main

import (
	"context"
	"fmt"
	"math/rand/v2"
)

const secondaryIndex = "secondary"

func (b *bench) indexStatement() string {
	return fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (%s)", secondaryIndex, b.shape.Table, b.shape.Indexed)
}

func (b *bench) createIndex(ctx context.Context) error {
	m := b.results.add("CREATE INDEX", seconds, 2)
	return b.inTurns(b.rounds, func(s *server) error {
		if err := s.exec(ctx, append([]string{"DROP INDEX IF EXISTS " + secondaryIndex}, s.settle...)...); err != nil {
			return err
		}
		if err := b.time(m, s, func() error { return s.exec(ctx, b.indexStatement()) }); err != nil {
			return err
		}
		return s.exec(ctx, s.settle...)
	})
}

// ensureIndex leaves both servers with the index, and with it in their caches.
func (b *bench) ensureIndex(ctx context.Context) error {
	if err := b.onBoth(func(s *server) error { return s.exec(ctx, append([]string{b.indexStatement()}, s.settle...)...) }); err != nil {
		return err
	}
	return prewarm(ctx, b.servers[postgresSide], b.shape.Table)
}

func (b *bench) secondary(ctx context.Context) error {
	if err := b.ensureIndex(ctx); err != nil {
		return err
	}
	return b.serve(ctx, requestLoad{name: "secondary", request: b.shape.Secondary, protocol: prepared, target: 1.25})
}

// rollUp measures what a roll-up costs writers that all feed one of its groups.
func (b *bench) rollUp(ctx context.Context) error {
	s, random := b.servers[cairnSide], rand.New(rand.NewPCG(b.seed, 1))
	query := fmt.Sprintf("SELECT %s, count(*), sum(%s) FROM %s GROUP BY 1", b.shape.Grouped, b.shape.Summed, b.shape.Table)
	script, err := b.writeScript(b.shape.Upsert)
	if err != nil {
		return err
	}
	load := requestLoad{protocol: prepared, writes: true}
	return b.withAndWithout(b.own.add("a roll-up: upserts into one group", perSecond, 0.7), func(with bool) (float64, error) {
		if !with {
			return b.rate(ctx, s, load, script, random)
		}
		if err := s.exec(ctx, fmt.Sprintf("CREATE MATERIALIZED VIEW totals WITH (key = '%s') AS %s", b.shape.Grouped, query)); err != nil {
			return 0, err
		}
		rate, err := b.rate(ctx, s, load, script, random)
		if err == nil {
			err = checkAlike(ctx, [sides]question{{s, query}, {s, "SELECT * FROM totals"}})
		}
		if err != nil {
			return 0, err
		}
		return rate, s.exec(ctx, "DROP MATERIALIZED VIEW totals")
	})
}
