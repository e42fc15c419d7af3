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
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cairn/cmd/internal/workload"
	"cairn/compat/clients/postgres"
)

type options struct {
	postgresDir, cairnPath, duckDBPath string
	shapeName                          string
	baseRows, rounds                   int
	seed                               uint64
	duration                           time.Duration
	only                               []string
	list                               bool
	chartPath                          string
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
	root := newSuiteCommand("cairn-bench", "Measure Cairn beside a real PostgreSQL", targetSuite,
		options{shapeName: workload.History.Name, baseRows: 10_000_000, duration: 3 * time.Second})
	root.Long = "Starts Cairn and PostgreSQL in a folder under $TMPDIR, gives them the same work in turns,\n" +
		"checks that their answers are equal, and prints how they compare as a Markdown table.\n" +
		"Without a subcommand, it measures the work that has a target."
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(
		newSuiteCommand("wide", "Measure many shapes of data, states of a table and kinds of work", wideSuite,
			options{baseRows: 1_000_000, duration: time.Second}),
		newSuiteCommand("features", "Measure Cairn with and without features that PostgreSQL lacks", featureSuite,
			options{shapeName: workload.History.Name, baseRows: 10_000_000, duration: 3 * time.Second}),
		newScaleCommand(),
	)
	return root
}

// newSuiteCommand takes the defaults of its flags from o.
func newSuiteCommand(name, summary string, build func(*workload.Shape, int) suite, o options) *cobra.Command {
	command := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, SilenceUsage: true}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := o.check(); err != nil {
			return err
		}
		picked, err := o.pick(build)
		if err != nil {
			return err
		}
		if o.list {
			_, err := fmt.Fprintln(command.OutOrStdout(), strings.Join(picked.rowNames(), "\n"))
			return err
		}
		if err := errors.Join(o.findCairn(), o.findPostgres()); err != nil {
			return err
		}
		if err := o.findDuckDB(); err != nil {
			return err
		}
		return runBench(command, o, func(b *bench, ctx context.Context) (string, error) { return b.compare(ctx, picked) })
	}
	o.addCommonFlags(command)
	flags := command.Flags()
	flags.StringVar(&o.postgresDir, "postgres", "", "PostgreSQL's folder, which holds bin/postgres (default: ask pg_config)")
	flags.StringVar(&o.duckDBPath, "duckdb", "", "DuckDB's shell, to run beside the reports (default: duckdb beside postgres or on the PATH, if there is one)")
	flags.IntVar(&o.baseRows, "rows", o.baseRows, "rows to generate")
	flags.DurationVar(&o.duration, "duration", o.duration, "length of each pgbench run, in whole seconds")
	flags.StringSliceVar(&o.only, "only", nil, "measure only the rows whose names have these parts, such as upsert,cold/latest")
	flags.BoolVar(&o.list, "list", false, "print the names of the rows, and measure nothing")
	flags.StringVar(&o.chartPath, "chart", "", "also draw the ratios in this SVG `file`")
	return command
}

func (o *options) addCommonFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.cairnPath, "cairn", "", "the cairn binary (default: the one beside this program)")
	flags.Uint64Var(&o.seed, "seed", 1, "seed of the data and the requests")
	flags.IntVar(&o.rounds, "rounds", 3, "how often each piece of work is measured")
	if o.shapeName != "" {
		flags.StringVar(&o.shapeName, "shape", o.shapeName, "the data set: "+strings.Join(workload.Names(), ", "))
	}
}

func (o *options) check() error {
	if o.baseRows < smallRows || o.rounds < 1 {
		return fmt.Errorf("--rows must be at least %d, and --rounds at least 1", smallRows)
	}
	if o.duration < time.Second || o.duration%time.Second != 0 {
		return errors.New("--duration must be a whole number of seconds, such as 10s")
	}
	return nil
}

// pick returns the part of a suite that the flags ask for.
func (o *options) pick(build func(*workload.Shape, int) suite) (_ suite, err error) {
	shape := workload.History
	if o.shapeName != "" {
		if shape, err = workload.Named(o.shapeName); err != nil {
			return suite{}, err
		}
	}
	return build(shape, o.baseRows).only(o.only)
}

func (o *options) findPostgres() (err error) {
	if o.postgresDir, err = postgres.Home(o.postgresDir); err != nil {
		return fmt.Errorf("name PostgreSQL's folder with --postgres: %w", err)
	}
	for _, name := range []string{"initdb", "postgres", "pgbench"} {
		if _, err := exec.LookPath(o.postgresProgram(name)); err != nil {
			return fmt.Errorf("--postgres must name the folder that holds bin/%s: %w", name, err)
		}
	}
	return nil
}

func (o *options) findCairn() error {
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

// findDuckDB leaves the path empty if none was named and none is found.
func (o *options) findDuckDB() error {
	if o.duckDBPath != "" {
		_, err := exec.LookPath(o.duckDBPath)
		return err
	}
	for _, path := range []string{o.postgresProgram("duckdb"), "duckdb"} {
		if _, err := exec.LookPath(path); err == nil {
			o.duckDBPath = path
			break
		}
	}
	return nil
}

func (o *options) postgresProgram(name string) string {
	return filepath.Join(o.postgresDir, "bin", name)
}
