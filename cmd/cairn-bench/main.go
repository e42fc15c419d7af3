// Command cairn-bench measures Cairn beside a real PostgreSQL. It starts both,
// gives them the same work in turns, checks that their answers are equal, and
// prints how they compare.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cairn/cmd/internal/workload"
	"cairn/compat/clients/postgres"
)

type options struct {
	postgresDir, cairnPath string
	shape                  string
	rows, rounds           int
	seed                   uint64
	duration               time.Duration
	only                   []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "cairn-bench",
		Short: "Measure Cairn beside a real PostgreSQL",
		Long: "Starts Cairn and PostgreSQL in a folder under $TMPDIR, gives them the same work in turns,\n" +
			"checks that their answers are equal, and prints how they compare.",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			if err := o.findPrograms(); err != nil {
				return err
			}
			err := run(command.Context(), o, command.OutOrStdout(), command.ErrOrStderr())
			if command.Context().Err() != nil {
				return errors.New("interrupted")
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.postgresDir, "postgres", "", "PostgreSQL's folder, which holds bin/postgres (default: ask pg_config)")
	flags.StringVar(&o.cairnPath, "cairn", "", "the cairn binary (default: the one beside this program)")
	flags.StringVar(&o.shape, "shape", workload.History.Name, "the data set: "+strings.Join(workload.Names(), ", "))
	flags.IntVar(&o.rows, "rows", 10_000_000, "rows to generate")
	flags.Uint64Var(&o.seed, "seed", 1, "seed of the data and the requests")
	flags.IntVar(&o.rounds, "rounds", 3, "how often each piece of work is measured")
	flags.DurationVar(&o.duration, "duration", 10*time.Second, "length of each pgbench run, in whole seconds")
	flags.StringSliceVar(&o.only, "only", nil, "measure only some of: "+strings.Join(stageNames(), ", "))
	return command
}

func (o *options) check() error {
	if o.rows < 1 || o.rounds < 1 {
		return errors.New("--rows and --rounds must be at least 1")
	}
	if o.duration < time.Second || o.duration%time.Second != 0 {
		return errors.New("--duration must be a whole number of seconds, such as 10s")
	}
	for _, name := range o.only {
		if !slices.Contains(stageNames(), name) {
			return fmt.Errorf("--only takes %s, not %q", strings.Join(stageNames(), ", "), name)
		}
	}
	return nil
}

func (o *options) wants(stage string) bool { return len(o.only) == 0 || slices.Contains(o.only, stage) }

func (o *options) findPrograms() (err error) {
	if o.postgresDir, err = postgres.Home(o.postgresDir); err != nil {
		return fmt.Errorf("name PostgreSQL's folder with --postgres: %w", err)
	}
	for _, name := range []string{"initdb", "postgres", "pgbench"} {
		if _, err := exec.LookPath(o.postgresProgram(name)); err != nil {
			return fmt.Errorf("--postgres must name the folder that holds bin/%s: %w", name, err)
		}
	}
	if o.cairnPath == "" {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		o.cairnPath = filepath.Join(filepath.Dir(self), "cairn")
	}
	if _, err := exec.LookPath(o.cairnPath); err != nil {
		return fmt.Errorf("run make build, or name the binary with --cairn: %w", err)
	}
	return nil
}

func (o *options) postgresProgram(name string) string {
	return filepath.Join(o.postgresDir, "bin", name)
}
