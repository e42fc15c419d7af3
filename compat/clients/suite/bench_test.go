//go:build clients

package suite

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"cairn/compat/clients/cairntest"
	"cairn/compat/clients/postgres"
)

// The scripts in testdata use the same numbers.
const (
	fetchedRows  = 1_000_000
	insertedRows = 100_000
)

// timer does some work and returns how long that took, without starting up and connecting.
type timer func(*testing.B, *database) time.Duration

// rivals are a database of Cairn and one of PostgreSQL 18, which syncs its commits too.
type rivals [2]*database

func startRivals(b *testing.B, scripts ...string) rivals {
	other := &server{t: b, name: "postgres", address: cairntest.StartPostgresFrom(b, postgresHome(b, 18), postgres.TunedSettings...)}
	return rivals{startCairn(b).newDatabase(scripts...), other.newDatabase(scripts...)}
}

// compare reports each server's best time, taking them in turns.
func (r rivals) compare(b *testing.B, name string, work timer) {
	b.Run(name, func(b *testing.B) {
		best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
		for b.Loop() {
			for i, db := range r {
				best[i] = min(best[i], work(b, db))
			}
		}
		b.ReportMetric(0, "ns/op")
		for i, db := range r {
			b.ReportMetric(best[i].Seconds()*1000, db.server.name+"-ms")
		}
	})
}

// timer runs a part of a script, which prints its seconds.
func (d driver) timer(script, part string) timer {
	return func(b *testing.B, db *database) time.Duration {
		seconds, err := strconv.ParseFloat(strings.TrimSpace(d.run(db, script, part)), 64)
		check(b, err)
		return time.Duration(seconds * float64(time.Second))
	}
}

func BenchmarkDrivers(b *testing.B) {
	servers := startRivals(b, `
		CREATE TABLE source (id int8 PRIMARY KEY, name text, amount numeric(12, 2), at timestamptz, score float8);
		CREATE TABLE target (LIKE source INCLUDING ALL)`, fmt.Sprintf(`
		INSERT INTO source SELECT i, 'customer ' || i, i %% 100000 / 100.0, timestamptz '2024-01-01' + i * interval '1 s', i / 7.0
		FROM generate_series(1, %d) i`, fetchedRows), "VACUUM ANALYZE")
	for _, client := range []struct {
		name          string
		fetch, insert timer
	}{
		{"pgx", fetchThroughPgx, insertThroughPgx},
		{"psycopg", python.timer("bench.py", "fetch"), python.timer("bench.py", "insert")},
		{"pgjdbc", jdbc.timer("Bench.java", "fetch"), jdbc.timer("Bench.java", "insert")},
		{"node-postgres", node.timer("bench.js", "fetch"), node.timer("bench.js", "insert")},
	} {
		servers.compare(b, "fetch/"+client.name, client.fetch)
		servers.compare(b, "insert/"+client.name, func(b *testing.B, db *database) time.Duration {
			db.exec("TRUNCATE target")
			defer db.exec(fmt.Sprintf("SELECT 1 / (count(*) = %d)::int FROM target", insertedRows))
			return client.insert(b, db)
		})
	}
}

func fetchThroughPgx(b *testing.B, db *database) time.Duration {
	conn := connectPgx(b, db.url())
	var (
		id            int64
		name          string
		amount, score float64
		at            time.Time
	)
	start := time.Now()
	rows, _ := conn.Query(b.Context(), "SELECT * FROM source") // the rows carry any error
	tag, err := pgx.ForEachRow(rows, []any{&id, &name, &amount, &at, &score}, func() error { return nil })
	if err != nil || tag.RowsAffected() != fetchedRows {
		b.Fatalf("fetched %d rows: %v", tag.RowsAffected(), err)
	}
	return time.Since(start)
}

func insertThroughPgx(b *testing.B, db *database) time.Duration {
	conn, start := connectPgx(b, db.url()), time.Now()
	var batch pgx.Batch
	for i := range insertedRows {
		batch.Queue("INSERT INTO target VALUES ($1, $2, $3, $4, $5)", i, "customer "+strconv.Itoa(i), "12.34", start, float64(i)/7)
	}
	check(b, conn.SendBatch(b.Context(), &batch).Close())
	return time.Since(start)
}

func BenchmarkManyTables(b *testing.B) {
	scripts := make([]string, 20)
	for i := range 2000 {
		scripts[i/100] += fmt.Sprintf(`
			CREATE TABLE t%[1]d (id serial PRIMARY KEY, parent int REFERENCES t%[2]d, code varchar(20) NOT NULL UNIQUE,
				amount numeric(12, 2) DEFAULT 0 CHECK (amount >= 0), at timestamptz DEFAULT now(), notes text);
			CREATE INDEX ON t%[1]d (parent, at);`, i, i/2)
	}
	servers := startRivals(b, append(scripts, "VACUUM ANALYZE")...)
	servers.compare(b, "describe", driver{"psql", "postgres18", "sh"}.timer("describe.sh", "t500"))
	servers.compare(b, "reflect", python.timer("bench.py", "reflect"))
}
