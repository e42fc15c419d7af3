package main

import (
	"context"
	"fmt"
)

const dropIndex = "DROP INDEX IF EXISTS secondary"

var createIndex = work{name: "index", run: (*bench).createIndex}

func (b *bench) indexStatement() string {
	return fmt.Sprintf("CREATE INDEX secondary ON %s (%s)", b.shape.Table, b.shape.Indexed)
}

func (b *bench) createIndex(ctx context.Context, m *measure) error {
	err := b.inTurns(ctx, m, func(s *server, _ int) (float64, error) {
		if err := s.exec(ctx, dropIndex); err != nil {
			return 0, err
		}
		if err := s.settle(ctx); err != nil {
			return 0, err
		}
		seconds, err := timed(func() error { return s.exec(ctx, b.indexStatement()) })
		if err != nil {
			return 0, err
		}
		return seconds, s.settle(ctx)
	})
	if err != nil {
		return err
	}
	b.indexed = true
	return prewarm(ctx, b.postgres(), b.shape.Table)
}

// setIndexed leaves both servers with the secondary index or without it. A change settles them.
func (b *bench) setIndexed(ctx context.Context, indexed bool) error {
	if b.indexed == indexed {
		return nil
	}
	change := dropIndex
	if b.indexed = indexed; indexed {
		change = b.indexStatement()
	}
	if err := b.execOnBoth(ctx, change); err != nil {
		return err
	}
	if err := b.onBoth(func(s *server) error { return s.settle(ctx) }); err != nil {
		return err
	}
	return prewarm(ctx, b.postgres(), b.shape.Table)
}
