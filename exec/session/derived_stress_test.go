package session

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/exec/ddl"
	"cairn/sql/pgerr"
	"cairn/storage/kv/crashtest"
	"cairn/storage/txn"
)

var stressSeeds = flag.Int("stress-seeds", 1, "how many seeds TestDerivedDataNeverDrifts tries")

const stressSchema = `
	CREATE TABLE plain (k int PRIMARY KEY, a int, b text, n numeric, u int UNIQUE);
	CREATE INDEX ON plain (a DESC NULLS LAST, b) INCLUDE (n);
	CREATE INDEX ON plain (lower(b)) WHERE a > 3;
	CREATE TABLE heap (k int, a int, b text, n numeric);
	CREATE INDEX ON heap (n);
	CREATE TABLE big__b (k int, a int, b text, n numeric, s text DEFAULT '', PRIMARY KEY (k, s DESC));
	CREATE INDEX ON big__b (a);
	CREATE INDEX ON big__b ((k), b DESC);
	CREATE TABLE blind__b (k int, a int, b text, n numeric, PRIMARY KEY (k, a));
	CREATE INDEX ON blind__b (a);
	CREATE TABLE lake__dll (k int PRIMARY KEY, a int, b text, n numeric);
	CREATE INDEX ON lake__dll (a) WITH (refresh = 'immediate');
	CREATE INDEX lagging ON lake__dll (b);`

var (
	stressTables = []string{"plain", "heap", "big__b", "blind__b", "lake__dll"}
	// stressViews has the query and the key of each keyed view.
	stressViews = map[string][2]string{
		"plain_by_b":   {"SELECT b, k, a + 1 AS next FROM plain WHERE a <> 2", "b, k"},
		"big_by_n":     {"SELECT n, k, s, b FROM big__b", "n DESC, k, s"},
		"big_totals":   {"SELECT a, count(*) AS c, sum(n) AS total, min(b) AS low, max(k) AS high FROM big__b GROUP BY a", "a"},
		"plain_totals": {"SELECT b, count(a) AS c, avg(a) AS mean FROM plain GROUP BY b", "b"},
	}
)

// In these, {t} is a table, {rows} a query of a few rows or of a load, {k} a key, and
// {a}, {b} and {n} values of those columns.
var (
	stressWrites = []string{
		"INSERT INTO {t} (k, a, b, n) {rows}",
		"INSERT INTO {t} (k, a, b, n) {rows}",
		"INSERT INTO {t} (k, a, b, n) {rows} ON CONFLICT DO NOTHING",
		"INSERT INTO plain (k, a, b, n) {rows} ON CONFLICT (k) DO UPDATE SET a = excluded.a, n = plain.n + 1",
		"INSERT INTO plain VALUES ({k}, {a}, {b}, {n}, {a}) ON CONFLICT (u) DO UPDATE SET b = excluded.b",
		"INSERT INTO big__b (k, s, b) VALUES ({k}, {b}, {b}), ({k}, '', {b})",
		"UPDATE {t} SET b = {b}, n = {n} WHERE k % 7 = {a}",
		"UPDATE {t} SET n = NULL WHERE a = {a}",
		"UPDATE plain SET k = {k}, u = {k} WHERE k = {k}",
		"UPDATE big__b SET a = {a} WHERE k = {k}",
		"DELETE FROM {t} WHERE k = {k}",
		"DELETE FROM {t} WHERE k > {k}",
		"DELETE FROM {t} WHERE b = {b}",
		"DELETE FROM heap",
		"WITH merged AS (INSERT INTO big__b (k, a, b, n) {rows} RETURNING k) UPDATE big__b SET a = {a} WHERE k IN (SELECT k FROM merged)",
		"MERGE INTO plain p USING ({rows}) r (k, a, b, n) ON p.k = r.k WHEN MATCHED AND r.a > 4 THEN DELETE " +
			"WHEN MATCHED THEN UPDATE SET b = r.b WHEN NOT MATCHED THEN INSERT VALUES (r.k, r.a, r.b, r.n)",
	}
	stressChanges = []string{
		"CREATE INDEX CONCURRENTLY {t}_extra ON {t} (b, n DESC)",
		"CREATE INDEX CONCURRENTLY {t}_extra ON {t} ((a * 2)) INCLUDE (b) WHERE b > 'b'",
		"CREATE UNIQUE INDEX CONCURRENTLY heap_extra ON heap (k, b, n)",
		"CREATE INDEX {t}_extra ON {t} (n NULLS FIRST)",
		"DROP INDEX CONCURRENTLY IF EXISTS {t}_extra",
		"DROP INDEX CONCURRENTLY IF EXISTS {t}_extra",
		"DROP INDEX IF EXISTS {t}_extra",
		"REINDEX TABLE {t}",
		"REINDEX TABLE CONCURRENTLY {t}",
		"CALL cairn.refresh_index('lagging')",
		"TRUNCATE {t}",
		"VACUUM {t}",
	}
	stressFilters = []string{"a = {a}", "a IS NULL", "b = {b} AND k < {k}", "n = {n}", "lower(b) = {b} AND a > 3", "b = {b} AND n < {n}"}
	placeholder   = regexp.MustCompile(`\{\w+\}`)
)

// TestDerivedDataNeverDrifts writes, changes indexes and samples snapshots all at once, and
// cuts the power in the midst of it. Each round goes on from what the last has left on disk.
func TestDerivedDataNeverDrifts(t *testing.T) {
	const rounds = 3
	for seed := range *stressSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			disk := crashtest.New()
			for round := 0; round < rounds && !t.Failed(); round++ {
				disk = stressRound(t, disk, uint64(seed), uint64(round))
			}
		})
	}
}

func stressRound(t *testing.T, disk *crashtest.FS, seed, round uint64) (afterCrash *crashtest.FS) {
	const writers, transactions = 3, 40
	storage := txn.Options{PageRows: 32, SegmentBytes: 16 << 10, FoldStepRows: 256, GenerationBytes: 32 << 10, RowLocks: 200}
	engine, err := Open("data", Options{FS: disk, Password: "test", Storage: storage})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	actors := make([]*actor, writers+2)
	for i := range actors {
		actors[i] = newActor(t, engine, rand.New(rand.NewPCG(seed, 100*round+uint64(i))))
		defer actors[i].Close()
	}
	changer, sampler := actors[writers], actors[writers+1]
	if round == 0 {
		changer.createSchema()
	}
	changer.expectNothingUnfinished()

	var writing, watching sync.WaitGroup
	var done atomic.Bool
	for i, a := range actors[:writers] {
		writing.Go(func() {
			for n := range transactions {
				if a.write(); i == 0 && n == transactions*3/4 {
					afterCrash = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: a.random})
				}
			}
		})
	}
	for _, step := range []func(){func() { changer.try(pick(changer.random, stressChanges)) }, sampler.sample} {
		watching.Go(func() {
			for step(); !done.Load() && !t.Failed(); {
				step()
			}
		})
	}
	writing.Wait()
	done.Store(true)
	watching.Wait()
	sampler.sample()
	if sampler.indexScans == 0 {
		t.Error("no query read an index")
	}
	return afterCrash
}

// actor is a session that takes its statements from a seed.
type actor struct {
	*Session
	t      *testing.T
	client *allValues
	random *rand.Rand
	table  string
	// indexScans counts the compared queries that read an index.
	indexScans int
}

// allValues is a client that keeps every row, as text.
type allValues struct {
	lastValue
	rows []string
}

func (c *allValues) Rows(rows Rows) error {
	for at := rows.First; at < rows.End; at++ {
		var text []byte
		for i, v := range rows.Batch.Columns {
			if text = append(text, '|'); !v.IsNull(at) {
				text = rows.Results[i].Type.AppendText(rows.Env, text, v, at)
			}
		}
		c.rows = append(c.rows, string(text[1:]))
	}
	return nil
}

func newActor(t *testing.T, engine *Engine, random *rand.Rand) *actor {
	settings := []Assignment{{"cairn.rules", "off"}, {"cairn.mixed_transactions", "on"}}
	a := &actor{t: t, client: &allValues{}, random: random}
	var err error
	if a.Session, err = engine.Connect(context.Background(), Login{User: "postgres", Database: "postgres", Settings: settings}, a.client); err != nil {
		t.Fatal(err)
	}
	return a
}

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

func (a *actor) fill(template string) string {
	r := a.random
	return placeholder.ReplaceAllStringFunc(template, func(name string) string {
		switch name {
		case "{t}":
			return a.table
		case "{k}":
			return strconv.Itoa(r.IntN(700))
		case "{a}":
			return strconv.Itoa(r.IntN(7))
		case "{b}":
			return pick(r, []string{"''", "'a'", "'A'", "'b'", "'bb'", "'c'"})
		case "{n}":
			return pick(r, []string{"1.0", "1.00", "2", "-3.5"})
		}
		first, count := r.IntN(400), []int{1, 3, 20, 400}[r.IntN(4)]
		return fmt.Sprintf("SELECT g, g * %[1]d %% 41, nullif(chr(97 + g * %[1]d %% 23), 'd'), nullif(g %% %[1]d, 0) FROM generate_series(%[2]d, %[3]d) g",
			2+r.IntN(30), first, first+count-1)
	})
}

// run returns the rows of a statement, sorted. It reports false for the errors that
// racing sessions and arbitrary values cause.
func (a *actor) run(sql string) (rows []string, ok bool) {
	a.client.rows = nil
	err := a.Query(sql)
	likely := []pgerr.Code{pgerr.UniqueViolation, pgerr.DeadlockDetected, pgerr.SerializationFailure, pgerr.DuplicateTable, pgerr.InFailedSQLTransaction}
	if err != nil && !slices.Contains(likely, pgerr.From(err).Code) {
		a.t.Errorf("%s: %v", sql, err)
	}
	slices.Sort(a.client.rows)
	return a.client.rows, err == nil
}

func (a *actor) try(template string) {
	a.table = pick(a.random, stressTables)
	a.run(a.fill(template))
}

func (a *actor) createSchema() {
	a.run(stressSchema)
	for name, view := range stressViews {
		a.run(fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS %s PRIMARY KEY (%s)", name, view[0], view[1]))
	}
	a.run("CREATE INDEX ON plain_by_b (next)")
}

func (a *actor) write() {
	a.run("BEGIN ISOLATION LEVEL " + pick(a.random, []string{"READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}))
	for range 1 + a.random.IntN(3) {
		a.run("SAVEPOINT s")
		if a.try(pick(a.random, stressWrites)); a.Status() == 'E' || a.random.IntN(8) == 0 {
			a.run("ROLLBACK TO s")
		}
	}
	if a.tx.modes.isolation != "read committed" && a.random.IntN(4) == 0 {
		a.compareQueries() // with the transaction's own writes
	}
	a.run(pick(a.random, []string{"COMMIT", "COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}))
}

// sample compares everything with a rebuild, and then queries within one snapshot.
func (a *actor) sample() {
	err := a.engine.Check(context.Background(), func(_ string, finding ddl.Finding) {
		if fault := finding.Fault; fault != nil && fault.Code != pgerr.DeadlockDetected {
			a.t.Errorf("%s %s: %s. %s", finding.Noun, finding.Name, fault.Message, fault.Detail)
		}
	})
	if err != nil && pgerr.From(err).Code != pgerr.DeadlockDetected {
		a.t.Error(err)
	}
	a.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
	a.compareQueries()
	a.run("COMMIT")
}

func (a *actor) compareQueries() {
	a.table = pick(a.random, stressTables)
	for _, filter := range stressFilters {
		query := a.fill("SELECT k, a, b, n FROM {t} WHERE " + filter)
		if plan, _ := a.run("EXPLAIN " + query); strings.Contains(strings.Join(plan, ""), "_idx on ") {
			a.indexScans++
		}
		a.expectSame("SET enable_indexscan = off; "+query, "SET enable_indexscan = on; "+query)
	}
	for name, view := range stressViews {
		a.expectSame(view[0], "TABLE "+name)
	}
}

func (a *actor) expectSame(first, second string) {
	want, ok := a.run(first)
	if got, also := a.run(second); ok && also && !slices.Equal(got, want) {
		a.t.Errorf("%s\nlacks %.200q and adds %.200q, against\n%s", second, without(want, got), without(got, want), first)
	}
}

func without(rows, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return slices.Contains(others, row) }), " ")
}

func (a *actor) expectNothingUnfinished() {
	objects, err := a.newestCatalog()
	if err != nil {
		a.t.Fatal(err)
	}
	for _, table := range objects.Tables() {
		for _, index := range table.Indexes {
			if index.Building {
				a.t.Errorf("index %s is half built after a start", index.Name)
			}
		}
		if len(table.Retired) > 0 {
			a.t.Errorf("table %s keeps the storage of dropped indexes after a start", table.Name)
		}
	}
	a.sample()
}
