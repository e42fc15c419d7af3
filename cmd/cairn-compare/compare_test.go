package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/cmd/internal/scratch"
	"cairn/compat/clients/cairntest"
)

// compareCairns runs a round on two Cairns, after one of them has run prelude.
func compareCairns(t *testing.T, prelude string) (*comparison, string) {
	var out bytes.Buffer
	c := &comparison{seed: 1, queries: 150, maxDifferences: 1, out: &out}
	err := scratch.OnServer(t.Context(), cairntest.Start(t).URL, func(first *pgconn.PgConn) error {
		return scratch.OnServer(t.Context(), cairntest.Start(t).URL, func(second *pgconn.PgConn) error {
			c.cairn, c.postgres = first, second
			if err := second.Exec(t.Context(), prelude).Close(); err != nil {
				return err
			}
			return c.round(t.Context())
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return c, out.String()
}

func TestStatementsRunAndHaveOneAnswer(t *testing.T) {
	if c, out := compareCairns(t, "SET work_mem = '64kB'"); c.different > 0 || c.failed > 0 || c.rows == 0 {
		t.Errorf("%d differed and %d failed, with %d rows:\n%s", c.different, c.failed, c.rows, out)
	}
}

func TestDifferenceIsReported(t *testing.T) {
	if c, out := compareCairns(t, "SET default_transaction_read_only = on"); c.different != 1 || !strings.Contains(out, "25006") {
		t.Errorf("%d differed:\n%s", c.different, out)
	}
}
