package main

import (
	"context"
	"fmt"
)

const (
	tpcbScale = "--scale=10"
	// Every transaction adds the same amount to each of these.
	tpcbTotals = `SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
		(SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history)`
)

var tpcb = work{name: "tpcb", unit: perSecond, run: (*bench).tpcb}

// tpcb runs pgbench's own script on its own tables. The rounds follow on from
// each other, so the later ones show a server that has been running for a while.
func (b *bench) tpcb(ctx context.Context, m *measure) error {
	err := b.onBoth(func(s *server) error {
		if _, err := b.runPgbench(ctx, s, "--initialize", "--quiet", tpcbScale); err != nil {
			return err
		}
		return s.settle(ctx)
	})
	if err != nil {
		return err
	}
	if err := b.measureRate(ctx, m, traffic{flags: []string{"--builtin=tpcb-like", prepared}, writes: true}); err != nil {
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
		return s.exec(ctx, "DROP TABLE pgbench_accounts, pgbench_tellers, pgbench_branches, pgbench_history")
	})
}
