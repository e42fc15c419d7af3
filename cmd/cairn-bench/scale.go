package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"cairn/cmd/internal/workload"
)

const (
	billionRows = 1_000_000_000
	// repeatedLoadRows is the largest load that is run in every round.
	repeatedLoadRows = 10_000_000

	// cachedKeys is few enough for their pages to fit the cache at any size.
	cachedKeys = 5000
	// lookUps is how many look-ups make a round.
	lookUps = 50_000
	// diskLookUps is few enough that most find their page on disk, even in the smallest table.
	diskLookUps = 200

	// scaleTarget is how much a figure may grow from the smallest table to the largest.
	scaleTarget = 1.5
)

const scaleLegend = `One client asks for the latest row of a random key, by a prepared statement. *Cached* repeats 5,000 keys.
*Any key* draws from the whole table, whether or not it fits the cache. *From disk* is the first 200 look-ups after a restart,
with the files dropped from the system's cache. A load's time includes generating its rows on the same cores.
`

type scaleOptions struct {
	sizes   []int
	memory  string
	billion bool
}

func newScaleCommand() *cobra.Command {
	o, scale := options{shapeName: workload.History.Name}, scaleOptions{}
	command := &cobra.Command{
		Use:          "scale",
		Short:        "Measure Cairn's look-ups and loads as a table grows, under a fixed memory budget",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if len(scale.sizes) == 0 || slices.Min(scale.sizes) < smallRows || o.rounds < 1 {
				return fmt.Errorf("--rows must be at least %d, and --rounds at least 1", smallRows)
			}
			shape, err := workload.Named(o.shapeName)
			if err = errors.Join(err, o.findCairn()); err != nil {
				return err
			}
			return runBench(command, o, func(b *bench, ctx context.Context) (string, error) { return b.scale(ctx, shape, scale) })
		},
	}
	o.addCommonFlags(command)
	flags := command.Flags()
	flags.IntSliceVar(&scale.sizes, "rows", []int{1_000_000, 10_000_000, 100_000_000}, "the sizes of the table")
	flags.StringVar(&scale.memory, "memory", "8GB", "the server's memory budget")
	flags.BoolVar(&scale.billion, "billion", false, "afterwards, load a billion rows of the shape narrow")
	return command
}

// scaleRow is what was measured on a table of one size.
type scaleRow struct {
	shape *workload.Shape
	rows  int

	loadSeconds, vacuumSeconds float64
	diskBytes, peakBytes       float64
	cached, anyKey, fromDisk   latency
}

// latency is a median and a 99th percentile, in seconds.
type latency struct{ p50, p99 float64 }

func (b *bench) scale(ctx context.Context, shape *workload.Shape, o scaleOptions) (report string, err error) {
	var planned, measured []*scaleRow
	for _, rows := range slices.Sorted(slices.Values(o.sizes)) {
		planned = append(planned, &scaleRow{shape: shape, rows: rows})
	}
	if o.billion {
		planned = append(planned, &scaleRow{shape: workload.Narrow, rows: billionRows})
	}
	for _, row := range planned {
		if err := checkFreeDisk(b.dir, row.shape, row.rows); err != nil {
			return "", err
		}
	}
	b.servers[cairnSide] = newCairn(b.options, b.dir, "--memory", o.memory)
	for _, row := range planned {
		b.shape, b.rows = row.shape, row.rows
		if err = b.scaleLoad(ctx, row); err == nil {
			err = b.scaleLookUps(ctx, row)
		}
		if err != nil {
			break
		}
		measured = append(measured, row)
	}
	if len(measured) == 0 {
		return "", err
	}
	return fmt.Sprintf("\nSeed %d, %d rounds, %d cores, a budget of %s.\n\n%s\n%s",
		b.seed, b.rounds, runtime.NumCPU(), o.memory, scaleTable(measured), scaleLegend), err
}

// checkFreeDisk wants twice the size of the rows as CSV, since a load holds both its sorted runs and its pages.
func checkFreeDisk(dir string, shape *workload.Shape, rows int) error {
	var system unix.Statfs_t
	if err := unix.Statfs(dir, &system); err != nil {
		return err
	}
	sample, _ := io.Copy(io.Discard, shape.NewReader(rows, 1).Next(smallRows)) // neither fails
	needed, free := 2*float64(sample)/smallRows*float64(rows), float64(system.Bavail)*float64(system.Bsize)
	if needed > free {
		return fmt.Errorf("%s rows of %s need about %s, and only %s are free; set TMPDIR to a larger disk",
			grouped(float64(rows)), shape.Name, megabytes.format(needed), megabytes.format(free))
	}
	return nil
}

// scaleLoad streams the rows into a new server.
func (b *bench) scaleLoad(ctx context.Context, row *scaleRow) (err error) {
	s := b.cairn()
	var loads []float64
	for len(loads) == 0 || len(loads) < b.rounds && b.rows <= repeatedLoadRows {
		s.stop()
		if err := os.RemoveAll(s.dataDir); err != nil {
			return err
		}
		if err := s.start(ctx); err != nil {
			return err
		}
		if err := s.exec(ctx, b.shape.CreateTable()); err != nil {
			return err
		}
		b.announce("loading %s rows of %s", grouped(float64(b.rows)), b.shape.Name)
		taken, err := timed(func() error { return s.copyIn(ctx, b.shape.CopyFrom(), b.shape.NewReader(b.rows, b.seed), b.rows) })
		if err != nil {
			return err
		}
		loads = append(loads, taken)
	}
	row.loadSeconds = median(loads)
	b.announce("loaded in %s", seconds.format(row.loadSeconds))
	if row.vacuumSeconds, err = timed(func() error { return s.settle(ctx) }); err != nil {
		return err
	}
	row.diskBytes, err = s.folderBytes()
	return err
}

func (b *bench) scaleLookUps(ctx context.Context, row *scaleRow) (err error) {
	s := b.cairn()
	sql, variables := b.shape.Latest.Prepared(b.shape.Variables(b.rows))
	keys := rand.New(rand.NewPCG(b.seed, 1))
	draw := func(count int) [][][]byte {
		runs := make([][][]byte, count)
		for i := range runs {
			for _, v := range variables {
				runs[i] = append(runs[i], strconv.AppendInt(nil, v.Draw(keys), 10))
			}
		}
		return runs
	}
	repeated := slices.Repeat(draw(cachedKeys), lookUps/cachedKeys)
	if row.cached, err = b.warmLatency(ctx, sql, func() [][][]byte { return repeated }); err != nil {
		return err
	}
	if row.anyKey, err = b.warmLatency(ctx, sql, func() [][][]byte { return draw(lookUps) }); err != nil {
		return err
	}
	row.peakBytes, _ = s.peakMemoryBytes()
	var all []float64
	for range b.rounds {
		if err := s.restartCold(ctx); err != nil {
			return err
		}
		taken, err := s.timeEach(ctx, sql, draw(diskLookUps))
		if err != nil {
			return err
		}
		all = append(all, taken...)
	}
	row.fromDisk = latencyOf(all)
	b.announce("looked up in %s cached, %s for any key and %s from disk", row.cached, row.anyKey, row.fromDisk)
	return nil
}

// warmLatency gives the medians of the rounds' figures, after one round that is not counted.
func (b *bench) warmLatency(ctx context.Context, sql string, runs func() [][][]byte) (latency, error) {
	var p50, p99 []float64
	for range 1 + b.rounds {
		taken, err := b.cairn().timeEach(ctx, sql, runs())
		if err != nil {
			return latency{}, err
		}
		round := latencyOf(taken)
		p50, p99 = append(p50, round.p50), append(p99, round.p99)
	}
	return latency{median(p50[1:]), median(p99[1:])}, nil
}

// timeEach times a look-up for each list of values. A few may find no row, as a random key can.
func (s *server) timeEach(ctx context.Context, sql string, runs [][][]byte) (taken []float64, err error) {
	taken = make([]float64, len(runs))
	err = s.withPrepared(ctx, sql, func(run runner) (err error) {
		var found int64
		for i := 0; i < len(runs) && err == nil; i++ {
			taken[i], err = timed(func() error {
				tag, err := run(runs[i]).Close()
				found += tag.RowsAffected()
				return err
			})
		}
		if err == nil && found < int64(len(runs))*9/10 {
			return fmt.Errorf("only %d of %d look-ups found a row", found, len(runs))
		}
		return err
	})
	return taken, err
}

func latencyOf(taken []float64) latency {
	sorted := slices.Sorted(slices.Values(taken))
	return latency{median(sorted), sorted[(len(sorted)*99+99)/100-1]}
}

// String implements fmt.Stringer.
func (l latency) String() string {
	return seconds.format(l.p50) + " (p99 " + seconds.format(l.p99) + ")"
}

// scaleTable has a column for each size, and the growth from the first size to the last of the same shape.
func scaleTable(sizes []*scaleRow) string {
	header, first, last := []string{"Rows"}, sizes[0], sizes[0]
	for _, size := range sizes {
		header = append(header, grouped(float64(size.rows))+" of "+size.shape.Name)
		if size.shape == first.shape {
			last = size
		}
	}
	rows := [][]string{append(header, "Growth", "Target")}
	add := func(name string, u unit, target float64, figure func(*scaleRow) float64) {
		cells := []string{name}
		for _, size := range sizes {
			cells = append(cells, u.format(figure(size)))
		}
		var growth, verdict string
		if ratio := figure(last) / figure(first); last != first && figure(first) > 0 {
			if growth = times(ratio); target > 0 {
				if verdict = fmt.Sprintf("at most %gx", target); ratio > target {
					verdict += ", **missed**"
				}
			}
		}
		rows = append(rows, append(cells, growth, verdict))
	}
	add("Look-up, cached, median", seconds, scaleTarget, func(r *scaleRow) float64 { return r.cached.p50 })
	add("Look-up, cached, p99", seconds, scaleTarget, func(r *scaleRow) float64 { return r.cached.p99 })
	add("Look-up, any key, median", seconds, 0, func(r *scaleRow) float64 { return r.anyKey.p50 })
	add("Look-up, any key, p99", seconds, 0, func(r *scaleRow) float64 { return r.anyKey.p99 })
	add("Look-up, from disk, median", seconds, 0, func(r *scaleRow) float64 { return r.fromDisk.p50 })
	add("Look-up, from disk, p99", seconds, 0, func(r *scaleRow) float64 { return r.fromDisk.p99 })
	add("Load, for each row", seconds, scaleTarget, func(r *scaleRow) float64 { return r.loadSeconds / float64(r.rows) })
	add("Load", seconds, 0, func(r *scaleRow) float64 { return r.loadSeconds })
	add("VACUUM afterwards", seconds, 0, func(r *scaleRow) float64 { return r.vacuumSeconds })
	add("Disk", megabytes, 0, func(r *scaleRow) float64 { return r.diskBytes })
	add("Peak memory", megabytes, 0, func(r *scaleRow) float64 { return r.peakBytes })
	return markdownTable(rows)
}
