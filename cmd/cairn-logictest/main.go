// Command cairn-logictest runs files of SQLite's sqllogictest corpus on Cairn, and
// if asked on a real PostgreSQL, and prints how many records pass in what time.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

type options struct {
	// runOnCairn runs the records of a file on an empty database.
	runOnCairn    func(context.Context, []record) ([]outcome, error)
	postgresURL   string
	shownFailures int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	failed := newCommand().ExecuteContext(ctx) != nil
	if stop(); failed {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var program string
	o := options{runOnCairn: func(ctx context.Context, records []record) ([]outcome, error) {
		return runOnNewCairn(ctx, program, records)
	}}
	command := &cobra.Command{
		Use:   "cairn-logictest PATH...",
		Short: "Run sqllogictest files on Cairn",
		Long: "Runs the .test and .test.gz files at or below each path as the engine postgresql, each on an\n" +
			"empty database. With --postgres, a record counts only if that server passes it.",
		Args:         cobra.MinimumNArgs(1),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, paths []string) error {
			files, err := findFiles(paths)
			if err != nil {
				return err
			}
			return o.run(command.Context(), files, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.postgresURL, "postgres", "", "the `URL` of a PostgreSQL server, on which scratch databases are made")
	flags.StringVar(&program, "cairn", "bin/cairn", "the cairn `binary`, which is started anew for each file")
	flags.IntVar(&o.shownFailures, "failures", 5, "how many failures to show for each file")
	return command
}

func findFiles(paths []string) (files []string, err error) {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".test") {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(files) == 0 {
		return nil, errors.New("found no .test or .test.gz file")
	}
	return files, nil
}

// score sums up the records that count.
type score struct {
	counted, failed int
	cairn, postgres time.Duration
}

func (s *score) add(other score) {
	*s = score{s.counted + other.counted, s.failed + other.failed, s.cairn + other.cairn, s.postgres + other.postgres}
}

const scoreLine = "%8v %7v %9v %11v  %s\n"

func (s *score) line(name string) string {
	postgres := "-"
	if s.postgres > 0 {
		postgres = fmt.Sprintf("%.2f s", s.postgres.Seconds())
	}
	return fmt.Sprintf(scoreLine, s.counted-s.failed, s.failed, fmt.Sprintf("%.2f s", s.cairn.Seconds()), postgres, name)
}

func (o options) run(ctx context.Context, files []string, out io.Writer) error {
	var total score
	_, _ = fmt.Fprintf(out, scoreLine, "passed", "failed", "Cairn", "PostgreSQL", "file")
	for _, file := range files {
		s, err := o.runFile(ctx, file, out)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		_, _ = io.WriteString(out, s.line(file))
		total.add(s)
	}
	_, _ = io.WriteString(out, total.line("in all"))
	if total.failed > 0 {
		return fmt.Errorf("%d of %d records failed", total.failed, total.counted)
	}
	return nil
}

func (o options) runFile(ctx context.Context, file string, out io.Writer) (s score, err error) {
	records, err := readFile(file)
	if err != nil {
		return s, err
	}
	reference := make([]outcome, len(records))
	if o.postgresURL != "" {
		if reference, err = runOnServer(ctx, o.postgresURL, records); err != nil {
			return s, fmt.Errorf("on PostgreSQL: %w", err)
		}
	}
	outcomes, err := o.runOnCairn(ctx, records)
	for i, result := range outcomes {
		if reference[i].failure != nil {
			continue
		}
		s.add(score{counted: 1, cairn: result.took, postgres: reference[i].took})
		if result.failure == nil {
			continue
		}
		if s.failed++; s.failed <= o.shownFailures {
			_, _ = fmt.Fprintf(out, "%s:%d: %v\n%s\n", file, records[i].line, result.failure, records[i].sql)
		}
	}
	return s, err
}
