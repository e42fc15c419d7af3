// Command cairn-compare makes up schemas, data and statements from a seed, runs
// them on Cairn and on a real PostgreSQL, and prints each difference.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"cairn/cmd/internal/scratch"
)

// statementsPerRound is how many statements run on one schema.
const statementsPerRound = 250

type comparison struct {
	seed                    uint64
	queries, maxDifferences int
	out                     io.Writer

	cairn, postgres              *pgconn.PgConn
	ran, rows, failed, different int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var c comparison
	var program string
	command := &cobra.Command{
		Use:          "cairn-compare POSTGRES_URL",
		Short:        "Run random statements on Cairn and on PostgreSQL, and print each difference",
		Args:         cobra.ExactArgs(1),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			c.out = command.OutOrStdout()
			return scratch.OnServer(ctx, args[0], func(postgres *pgconn.PgConn) error {
				return scratch.OnCairn(ctx, program, func(cairn *pgconn.PgConn) error {
					c.cairn, c.postgres = cairn, postgres
					return c.run(ctx)
				})
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&program, "cairn", "bin/cairn", "the cairn binary")
	flags.Uint64Var(&c.seed, "seed", 1, "seed of the first schema; each later one takes the next")
	flags.IntVar(&c.queries, "queries", 100_000, "how many statements to run, apart from those that set up")
	flags.IntVar(&c.maxDifferences, "max-differences", 10, "stop after so many")
	return command
}

func (c *comparison) run(ctx context.Context) error {
	if err := c.postgres.Exec(ctx, "SET jit = off").Close(); err != nil {
		return err
	}
	for ; c.ran < c.queries && c.different < c.maxDifferences; c.seed++ {
		if err := c.round(ctx); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(c.out, "%d statements gave %d rows; %d failed alike on both servers, and %d differed\n", c.ran, c.rows, c.failed, c.different)
	if c.different > 0 {
		return fmt.Errorf("the servers differ on %d statements", c.different)
	}
	return err
}

// round works on one schema. A difference is printed as a script that shows it.
func (c *comparison) round(ctx context.Context) error {
	g := newGenerator(c.seed)
	var history []string
	same := func(s statement) (bool, error) {
		got, want, err := c.ask(ctx, s)
		if err != nil {
			return false, err
		}
		if s.writes {
			history = append(history, s.sql)
		}
		difference := got.differenceFrom(want)
		if difference == "" {
			return true, nil
		}
		c.different++
		_, err = fmt.Fprintf(c.out, "-- seed %d\n%s;\n-- This differs: %s\n%s;\n\n", c.seed, strings.Join(history, ";\n"), difference, s.sql)
		return false, err
	}
	for _, sql := range g.setUp() {
		if ok, err := same(statement{sql: sql, writes: true}); !ok {
			return err
		}
	}
	for range min(statementsPerRound, c.queries-c.ran) {
		s := g.statement()
		c.ran++
		// After a write that differs, so do the tables.
		if ok, err := same(s); err != nil || !ok && (s.writes || c.different >= c.maxDifferences) {
			return err
		}
	}
	return nil
}

// ask runs a statement on both servers at once.
func (c *comparison) ask(ctx context.Context, s statement) (cairn, postgres answer, err error) {
	fromCairn, fromPostgres := c.cairn.Exec(context.Background(), s.sql), c.postgres.Exec(context.Background(), s.sql)
	cairn, postgres = readAnswer(fromCairn, s.ordered), readAnswer(fromPostgres, s.ordered)
	if c.cairn.IsClosed() || c.postgres.IsClosed() {
		return cairn, postgres, fmt.Errorf("a server closed the connection on: %s", s.sql)
	}
	if c.rows += len(postgres.rows); postgres.code != "" && postgres.code == cairn.code {
		c.failed++
	}
	return cairn, postgres, ctx.Err()
}
