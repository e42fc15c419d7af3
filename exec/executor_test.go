package exec_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"cairn/exec"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// The table has enough rows for several rounds of read-ahead, in pages, under a
// layer of recent changes.
var largeTable = []string{
	`CREATE TABLE t (id int PRIMARY KEY, few text, flag bool, many text, spread bigint, amount numeric(10, 2))`,
	`INSERT INTO t SELECT g, CASE WHEN g % 13 > 0 THEN 'kind ' || g % 7 END, g % 3 = 0, 'name ' || g * 7919::bigint % 20011,
		nullif(g * 104729::bigint % 50021, 5), g % 1000 FROM generate_series(1, 420000) g`,
	`VACUUM t`,
	`UPDATE t SET few = 'changed', spread = -id WHERE id % 9973 = 0`,
	`DELETE FROM t WHERE id % 7001 = 0`,
}

func TestLargeTable(t *testing.T) {
	f := newFixture(t, largeTable...)
	t.Run("WorkersAndMemoryChangeNoAnswer", f.testConfigurationsAgree)
	t.Run("TopRowsAreThoseOfTheWholeSort", f.testTopRows)
	t.Run("Failures", f.testFailures)
	t.Run("Cancel", f.testCancel)
	t.Run("PanicInWorker", f.testPanic)
	t.Run("Stats", f.testStats)
	t.Run("IdleExecutorIsSmall", f.testIdleSize)
	t.Run("OneRowAllocatesLittle", f.testAllocations)
}

func expectRows(t *testing.T, label string, got, want []string) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: got %d rows, want %d and at least one", label, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d is %.200s, want %.200s", label, i, got[i], want[i])
		}
	}
}

func (f *fixture) testConfigurationsAgree(t *testing.T) {
	for _, sql := range []string{
		`SELECT count(*), count(few), sum(amount), min(many), max(spread) FROM t`,
		`SELECT few, flag, count(*), avg(amount) FILTER (WHERE spread > 100) FROM t GROUP BY 1, 2 ORDER BY 1, 2`,
		`SELECT many, count(*), sum(amount), max(few) FROM t GROUP BY 1 ORDER BY 1`,
		`SELECT CASE WHEN id % 10 < 5 OR id < 40000 THEN spread END, count(*), count(DISTINCT few) FROM t WHERE flag GROUP BY 1 ORDER BY 1`,
		`SELECT DISTINCT amount, few FROM t WHERE flag ORDER BY 1, 2`,
		`SELECT count(DISTINCT many), sum(DISTINCT spread), string_agg(DISTINCT few, ',') FROM t`,
		`SELECT few, count(DISTINCT spread), string_agg(DISTINCT many, ',') FROM t WHERE id % 4 = 0 GROUP BY 1 ORDER BY 1`,
		`SELECT many, string_agg(few, ',') FROM t WHERE id % 5 = 0 GROUP BY 1 ORDER BY 1`,
		`SELECT count(*), sum(amount - (SELECT avg(amount) FROM t)) FROM t WHERE many IN (SELECT many FROM t WHERE id < 900)`,
		`SELECT id FROM t WHERE ((few, amount) IN (SELECT few, amount FROM t WHERE id < 20)) IS NOT FALSE AND id % 50 = 1`,
		`SELECT count(*) FROM t WHERE CASE WHEN id < 0 THEN id = (SELECT id FROM t) ELSE flag END`,
		`SELECT id, many FROM t WHERE id % 5 = 0 ORDER BY few DESC, amount`,
		`SELECT * FROM t ORDER BY amount DESC LIMIT 3000`,
		`SELECT * FROM t WHERE many = 'name 7' OR id BETWEEN 200000 AND 230000`,
		`SELECT id, few FROM t WHERE spread < 500 OR id BETWEEN 100000 AND 130000 ORDER BY id DESC`,
		`SELECT b.few, count(*), sum(a.amount), count(b.id) FROM t a LEFT JOIN (SELECT * FROM t WHERE id < 9000) b
			ON a.many = b.many AND a.id % 3 < b.id % 5 WHERE a.id % 16 = 0 GROUP BY 1 ORDER BY 1`,
		`SELECT a.id, b.id FROM t a JOIN (SELECT * FROM t WHERE id < 99) b USING (spread) ORDER BY a.amount, 1, 2 LIMIT 50`,
		`SELECT few, many, count(*), variance(spread), bit_xor(id) FROM t WHERE id % 16 = 0 GROUP BY ROLLUP (1, 2) ORDER BY 1, 2, 3`,
		`SELECT * FROM (SELECT few, id FROM t WHERE id % 999 = 0 UNION ALL SELECT few, 0 FROM t WHERE id < 9
			UNION ALL SELECT b.few, -a.id FROM t a JOIN t b ON a.spread = b.id WHERE b.id < 50) u ORDER BY few`,
		`SELECT amount FROM t WHERE id % 16 = 0 EXCEPT ALL SELECT amount FROM t WHERE id % 17 = 0 ORDER BY 1`,
		`SELECT count(*), sum(n * total), sum(kinds) FROM (SELECT id * 7919::bigint % 150001, count(*) n, sum(amount) total,
			count(DISTINCT flag) kinds FROM t WHERE id < 250000 GROUP BY 1) g`,
		`SELECT flag, count(DISTINCT id * 7919::bigint % 150001) FROM t WHERE id < 250000 GROUP BY 1 ORDER BY 1`,
		`SELECT few, sum(running), sum(place * id) FROM (SELECT few, id, sum(amount) OVER w running, row_number() OVER w place
			FROM t WHERE id % 8 = 0 WINDOW w AS (PARTITION BY few, flag ORDER BY amount)) w GROUP BY 1 ORDER BY 1`,
		`SELECT c.few, count(*), count(b.id) FROM t a LEFT JOIN (SELECT * FROM t WHERE id % 6 = 0) b ON a.spread = b.spread AND a.flag = b.flag
			JOIN (SELECT * FROM t WHERE id < 99) c ON c.id = a.id % 50 WHERE a.id % 16 = 0 GROUP BY 1 ORDER BY 1`,
		`SELECT sum(id) FROM (SELECT DISTINCT ON (many) id FROM t WHERE id % 8 = 0 ORDER BY many, flag) d`,
		`SELECT id FROM t WHERE 1 / (id - 400000) = 0 AND id % 1000 = 0 LIMIT 390`,
	} {
		executor := exec.New(f.plan(t, sql))
		want := must(textRows(executor, f.run(t.Context(), 1, ampleMemory)))(t)
		for _, config := range []struct{ workers, memoryBytes int }{{3, ampleMemory}, {2, 256 << 10}} {
			got := must(textRows(executor, f.run(t.Context(), config.workers, config.memoryBytes)))(t)
			expectRows(t, fmt.Sprintf("%s with %+v", sql, config), got, want)
		}
	}
}

func (f *fixture) testTopRows(t *testing.T) {
	for _, order := range []string{"spread", "spread DESC", "spread DESC NULLS LAST, many", "few NULLS FIRST", "amount, many DESC", "-id", "flag"} {
		sql := `SELECT * FROM t WHERE id % 16 = 0 ORDER BY ` + order
		all := must(textRows(exec.New(f.plan(t, sql)), f.run(t.Context(), 1, ampleMemory)))(t)
		for _, count := range []int{1, 10, 2500} {
			limited := fmt.Sprint(sql, " LIMIT ", count)
			got := must(textRows(exec.New(f.plan(t, limited)), f.run(t.Context(), 3, ampleMemory)))(t)
			expectRows(t, limited, got, all[:count])
		}
	}
}

func (f *fixture) testFailures(t *testing.T) {
	for sql, want := range map[string]pgerr.Code{
		`SELECT sum(1 / (id - 400000)) FROM t`:         pgerr.DivisionByZero,
		`SELECT id FROM t WHERE 1 / (id - 400000) = 5`: pgerr.DivisionByZero,
	} {
		_, err := textRows(exec.New(f.plan(t, sql)), f.run(t.Context(), 3, 64<<10))
		if err == nil || pgerr.From(err).Code != want {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

// intercept calls hook before each batch of the statement's calls of abs.
func intercept(stmt *plan.Statement, hook func()) *plan.Statement {
	plan.WalkNodes(stmt.Root, func(node plan.Node) {
		for _, e := range plan.Exprs(node) {
			plan.WalkExpr(e, func(e plan.Expr) bool {
				if call, ok := e.(*plan.Call); ok && call.Func.Name == "abs" {
					hooked, kernel := *call.Func, call.Func.Kernel
					hooked.Kernel = func(ctx *builtin.Context, args []*types.Vector, rows int, out *types.Vector) error {
						hook()
						return kernel(ctx, args, rows, out)
					}
					call.Func = &hooked
				}
				return true
			})
		}
	})
	return stmt
}

func (f *fixture) testCancel(t *testing.T) {
	reason := errors.New("stopped by the test")
	for _, sql := range []string{
		`SELECT sum(abs(id)) FROM t`,
		`SELECT id FROM t ORDER BY abs(spread)`,
		`SELECT id FROM t WHERE abs(id) < 0`,
		`SELECT count(*) FROM t a, t b WHERE abs(a.id + b.id) < 0`,
		`SELECT FROM generate_series(1, 1000000000000) g WHERE abs(g) < 0`,
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		stmt := intercept(f.plan(t, sql), func() { cancel(reason) })
		if _, err := textRows(exec.New(stmt), f.run(ctx, 3, ampleMemory)); !errors.Is(err, reason) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func (f *fixture) testPanic(t *testing.T) {
	stmt := intercept(f.plan(t, `SELECT sum(abs(id)) FROM t`), func() { panic("raised by the test") })
	_, err := textRows(exec.New(stmt), f.run(t.Context(), 2, ampleMemory))
	if err == nil || pgerr.From(err).Code != pgerr.InternalError {
		t.Errorf("got %v, want an internal error", err)
	}
}

func (f *fixture) testStats(t *testing.T) {
	counts := func(stmt *plan.Statement, workers int) (lines []string) {
		run := f.run(t.Context(), workers, ampleMemory)
		run.Stats = map[plan.Node]*plan.NodeStats{}
		must(textRows(exec.New(stmt), run))(t)
		plan.WalkNodes(stmt.Root, func(node plan.Node) {
			stats := run.Stats[node]
			lines = append(lines, fmt.Sprintf("%T %d %d %d", node, stats.Loops, stats.Rows, stats.RowsRead))
		})
		return lines
	}
	for _, sql := range []string{`SELECT few, count(*) FROM t WHERE id % 100 = 0 GROUP BY 1`, `SELECT few FROM t WHERE id % 100 = 0`} {
		stmt := f.plan(t, sql)
		want := counts(stmt, 1)
		if !slices.Contains(want, "*plan.Scan 1 4200 419941") {
			t.Errorf("%s: wrong counts for the scan in %q", sql, want)
		}
		expectRows(t, sql, counts(stmt, 3), want)
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func (f *fixture) testIdleSize(t *testing.T) {
	stmt := f.plan(t, `SELECT a.many || 'x', count(DISTINCT b.few) FROM t a JOIN t b ON a.spread = b.spread + 1
		WHERE a.id < 20000 AND b.id < 20000 AND a.many IN (SELECT many FROM t WHERE id < 9000) GROUP BY 1 ORDER BY 2`)
	executors := make([]*exec.Executor, 8)
	for i := range executors {
		executors[i] = exec.New(stmt)
		must(textRows(executors[i], f.run(t.Context(), 2, ampleMemory)))(t)
	}
	count, before := int64(len(executors)), liveBytes()
	clear(executors)
	if each := (before - liveBytes()) / count; each > 64<<10 {
		t.Errorf("an idle executor holds %d bytes", each)
	}
	runtime.KeepAlive(executors)
}

var smallQueries = []string{
	`SELECT 1`,
	`SELECT id, few, amount + 1 FROM t WHERE id = 77`,
	`SELECT id, few FROM t WHERE id < 5000 ORDER BY id DESC LIMIT 1`,
}

func (f *fixture) testAllocations(t *testing.T) {
	for _, sql := range smallQueries {
		executor, run := exec.New(f.plan(t, sql)), f.run(t.Context(), 2, ampleMemory)
		allocations := testing.AllocsPerRun(10, func() {
			if err := eachBatch(executor, run, func(*types.Batch) {}); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 4 {
			t.Errorf("%s: %v allocations", sql, allocations)
		}
	}
}

func BenchmarkQueries(b *testing.B) {
	f := newFixture(b, largeTable[:3]...)
	for _, sql := range slices.Concat(smallQueries, []string{
		`SELECT count(*), sum(amount) FROM t WHERE id BETWEEN 100 AND 200`,
		`SELECT few, count(*), sum(amount) FROM t GROUP BY 1 ORDER BY 1`,
		`SELECT many, sum(amount) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
		`SELECT * FROM t ORDER BY spread LIMIT 10`,
		`SELECT * FROM t WHERE spread = 77`,
		`SELECT count(*) FROM (SELECT id * 7919::bigint % 300007, sum(amount) FROM t GROUP BY 1) g`,
		`SELECT b.few, sum(a.amount) FROM t a JOIN t b ON a.spread = b.id WHERE b.id < 60000 GROUP BY 1`,
		`SELECT count(b.few) FROM t a, LATERAL (SELECT few FROM t WHERE id = a.spread LIMIT 1) b WHERE a.id < 50000`,
		`SELECT max(s) FROM (SELECT sum(amount) OVER (PARTITION BY few ORDER BY id) s FROM t) w`,
		`SELECT max(s) FROM (SELECT min(spread) OVER (ORDER BY id ROWS 100000 PRECEDING) s FROM t) w`,
	}) {
		b.Run(strings.TrimPrefix(sql, "SELECT "), func(b *testing.B) { f.benchmark(b, sql, ampleMemory) })
	}
	for name, sql := range map[string]string{
		"SpilledGroups": `SELECT count(*) FROM (SELECT id * 7919::bigint % 300007, sum(amount) FROM t GROUP BY 1) g`,
		"SpilledJoin":   `SELECT count(b.few) FROM t a FULL JOIN t b ON a.spread = b.id`,
	} {
		b.Run(name, func(b *testing.B) { f.benchmark(b, sql, 2<<20) })
	}
}

// BenchmarkFirstRun measures what a plan costs that runs only once, on a tiny table.
func BenchmarkFirstRun(b *testing.B) {
	f := newFixture(b, `CREATE TABLE t AS SELECT g AS a, g % 7 AS b, g % 3 AS c FROM generate_series(1, 30) g`)
	for name, sql := range map[string]string{
		"Subqueries": `SELECT a + b * 2, CASE WHEN c > (SELECT avg(c) FROM t) THEN a END, (SELECT count(*) FROM t x WHERE x.b < t.b)
			FROM t WHERE a > b OR c BETWEEN 1 AND 2 ORDER BY 1, 2`,
		"Sets":  `SELECT a FROM t WHERE b IN (1, 2, 3) UNION SELECT b FROM t WHERE a > 9 EXCEPT SELECT c FROM t`,
		"Joins": `SELECT w.a, z.c FROM t w, t x, t y, t z WHERE w.a = x.a AND x.b = y.a AND y.c = z.a AND w.b = 3`,
	} {
		b.Run(name, func(b *testing.B) {
			stmt, run := f.plan(b, sql), f.run(b.Context(), 2, ampleMemory)
			b.ReportAllocs()
			for b.Loop() {
				if err := eachBatch(exec.New(stmt), run, func(*types.Batch) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func (f *fixture) benchmark(b *testing.B, sql string, memoryBytes int) {
	executor, run := exec.New(f.plan(b, sql)), f.run(b.Context(), runtime.GOMAXPROCS(0), memoryBytes)
	b.ReportAllocs()
	for b.Loop() {
		if err := eachBatch(executor, run, func(*types.Batch) {}); err != nil {
			b.Fatal(err)
		}
	}
}
