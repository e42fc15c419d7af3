package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// state is a condition of a table and its servers, in which work is measured.
type state struct {
	name         string
	enter, leave func(*bench, context.Context) error
	// around sets the scene for each turn.
	around func(b *bench, ctx context.Context, s *server, turn func() error) error
	// firstRuns measures only the start of a turn: one run of a query, or the first requests.
	firstRuns bool
	// referenced has DuckDB run the reports too, and the no-op server the reads.
	referenced bool
}

var (
	empty = state{name: "empty", enter: func(*bench, context.Context) error { return nil }}
	// justLoaded has had no VACUUM, and no read that would fill a cache.
	justLoaded   = state{name: "just-loaded", enter: (*bench).ensureFresh, leave: (*bench).checkRows}
	packed       = state{name: "packed", enter: (*bench).ensurePacked, referenced: true}
	cold         = state{name: "cold", enter: (*bench).ensureIndexed, around: (*bench).fromDisk, firstRuns: true}
	smallCache   = state{name: "small-cache", enter: (*bench).shrinkCaches, leave: (*bench).restoreCaches}
	throughDMO   = state{name: "dmo", enter: (*bench).createDMO, leave: (*bench).dropDMO}
	loading      = state{name: "loading", enter: (*bench).ensureIndexed, around: (*bench).duringLoad, leave: (*bench).checkRows}
	clustered    = state{name: "clustered", enter: (*bench).cluster}
	overwritten  = state{name: "overwritten", enter: (*bench).overwrite}
	hundredLoads = state{name: "100-loads", enter: (*bench).loadInParts}
)

// writes is the time taken by the writes that led to the state. They run once.
var writes = work{name: "writes", run: func(b *bench, _ context.Context, m *measure) error {
	return b.once(m, func(s *server) (float64, error) { return b.writeSeconds[s], nil })
}}

// ensureFresh leaves the table as a load does.
func (b *bench) ensureFresh(ctx context.Context) error {
	if b.condition == fresh {
		return nil
	}
	b.announce("loading %s", b.shape.Name)
	err := b.onBoth(func(s *server) error {
		_, err := b.loadCSV(ctx, s)
		return err
	})
	b.condition = fresh
	return err
}

// ensurePacked leaves the table vacuumed and cached, without its secondary index.
func (b *bench) ensurePacked(ctx context.Context) error { return b.pack(ctx, false) }

func (b *bench) ensureIndexed(ctx context.Context) error { return b.pack(ctx, true) }

func (b *bench) pack(ctx context.Context, indexed bool) error {
	if b.condition != settled {
		if err := b.ensureFresh(ctx); err != nil {
			return err
		}
		if err := b.onBoth(func(s *server) error { return s.settle(ctx) }); err != nil {
			return err
		}
		b.condition = settled
	}
	if err := b.setIndexed(ctx, indexed); err != nil {
		return err
	}
	return b.warm(ctx)
}

// warm fills the caches of both servers by reading every row, and checks that
// the rows are the same.
func (b *bench) warm(ctx context.Context) error {
	if err := prewarm(ctx, b.postgres(), b.shape.Table); err != nil {
		return err
	}
	return b.checkRows(ctx)
}

// fromDisk gives a turn to a server that has just started, with none of its files in the system's cache.
func (b *bench) fromDisk(ctx context.Context, s *server, turn func() error) error {
	if err := s.restartCold(ctx); err != nil {
		return err
	}
	return turn()
}

// shrinkCaches gives each server a cache of a tenth of what the table and its index take on its disk.
func (b *bench) shrinkCaches(ctx context.Context) error {
	if err := b.ensureIndexed(ctx); err != nil {
		return err
	}
	return b.onBoth(func(s *server) error {
		size, err := b.diskBytes(ctx, s)
		if err != nil {
			return err
		}
		s.cacheKB = max(int(size)/10>>10, 1<<10)
		b.announce("%-10s  has a cache of %d kB", s.name, s.cacheKB)
		return s.restart(ctx)
	})
}

func (b *bench) restoreCaches(ctx context.Context) error {
	return b.onBoth(func(s *server) error {
		s.cacheKB = 0
		return s.restart(ctx)
	})
}

// cluster has PostgreSQL put its rows in key order, as Cairn's always are.
func (b *bench) cluster(ctx context.Context) error {
	if err := b.ensurePacked(ctx); err != nil {
		return err
	}
	b.condition = spoiled
	if err := b.postgres().exec(ctx, fmt.Sprintf("CLUSTER %s USING %[1]s_pkey", b.shape.Table)); err != nil {
		return err
	}
	if err := b.postgres().settle(ctx); err != nil {
		return err
	}
	return b.warm(ctx)
}

// loadInterval is the time from one batch to the next while a table is loading.
const loadInterval = 500 * time.Millisecond

// duringLoad loads new rows into the table throughout a turn. Both servers get the same
// rows at the same pace, so that the faster loader is not given more to do.
func (b *bench) duringLoad(ctx context.Context, s *server, turn func() error) error {
	batches := make([][]byte, b.duration/loadInterval)
	for i := range batches {
		batches[i] = b.nextBatch(s)
	}
	loader, err := s.session(ctx)
	if err != nil {
		return err
	}
	defer loader.disconnect()
	loaded := make(chan error, 1)
	go func() {
		var err error
		for i, start := 0, time.Now(); i < len(batches) && err == nil; i++ {
			time.Sleep(time.Until(start.Add(time.Duration(i) * loadInterval)))
			err = loader.copyIn(ctx, b.shape.CopyFrom(), bytes.NewReader(batches[i]), b.batchRows())
		}
		loaded <- err
	}()
	return errors.Join(turn(), <-loaded)
}

// dmoView maps two data lake objects. To PostgreSQL they are a view and two tables.
const dmoView = "model__dlm"

// createDMO divides the rows between two indexed data lake objects, and has the work read the view of both.
func (b *bench) createDMO(ctx context.Context) error {
	if err := b.ensurePacked(ctx); err != nil {
		return err
	}
	var arms []string
	for half := range 2 {
		lake := b.shape.As(fmt.Sprintf("half%d__dll", half))
		arms = append(arms, fmt.Sprintf("SELECT %s FROM %s", strings.Join(lake.ColumnNames(), ", "), lake.Table))
		err := b.execOnBoth(ctx, lake.CreateTable(),
			fmt.Sprintf("INSERT INTO %s SELECT * FROM %s WHERE %s::bigint %% 2 = %d", lake.Table, b.shape.Table, lake.Summed, half),
			fmt.Sprintf("CREATE INDEX ON %s (%s)", lake.Table, lake.Indexed))
		if err != nil {
			return err
		}
	}
	if err := b.execOnBoth(ctx, "CREATE VIEW "+dmoView+" AS "+strings.Join(arms, " UNION ALL ")); err != nil {
		return err
	}
	b.beneathDMO = b.dataset
	b.shape, b.indexed = b.shape.As(dmoView), true
	if err := b.onBoth(func(s *server) error { return s.settle(ctx) }); err != nil {
		return err
	}
	return errors.Join(prewarm(ctx, b.postgres(), "half0__dll"), prewarm(ctx, b.postgres(), "half1__dll"))
}

func (b *bench) dropDMO(ctx context.Context) error {
	b.dataset = b.beneathDMO
	return b.execOnBoth(ctx, "DROP VIEW "+dmoView, "DROP TABLE half0__dll, half1__dll")
}
