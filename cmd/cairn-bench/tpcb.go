package main

import (
	"context"
	"fmt"
	"math/rand/v2"
)

const (
	tpcbScale = "--scale=10"
	// Every transaction adds the same amount to each of these.
	tpcbTotals = `SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
		(SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history)`
)

// tpcb runs pgbench's own script on its own tables. The rounds follow on from
// each other, so the later ones show a server that has been running for a while.
func (b *bench) tpcb(ctx context.Context) error {
	err := b.onBoth(func(s *server) error {
		if _, err := b.runPgbench(ctx, s, "--initialize", "--quiet", tpcbScale); err != nil {
			return err
		}
		return s.exec(ctx, s.settle...)
	})
	if err != nil {
		return err
	}
	load := requestLoad{name: "TPC-B", protocol: prepared, target: 1.5, writes: true}
	if err := b.measureRate(ctx, load, "--builtin=tpcb-like", rand.New(rand.NewPCG(b.seed, 0))); err != nil {
		return err
	}
	return b.onBoth(func(s *server) error {
		totals, err := s.query(ctx, tpcbTotals)
		if err != nil {
			return err
		}
		for _, total := range totals.Rows[0] {
			if string(total) != string(totals.Rows[0][0]) {
				return fmt.Errorf("the balances on %s do not add up: %s", s.name, totals.Rows[0])
			}
		}
		return nil
	})
}
