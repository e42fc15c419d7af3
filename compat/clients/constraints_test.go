package clients

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"cairn/compat/clients/cairntest"
	"cairn/storage/txn"
)

const constrainedTables = `
	CREATE TABLE p (id int PRIMARY KEY, code text UNIQUE, n int NOT NULL DEFAULT 0);
	CREATE UNIQUE INDEX ON p ((id / 2)) WHERE n > 2;
	CREATE TABLE c (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE,
		code text REFERENCES p (code) ON DELETE SET NULL ON UPDATE CASCADE);
	CREATE TABLE g (c int UNIQUE REFERENCES c ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED)`

// Whether these fail, and what they leave, does not depend on the order of rows.
// They work on the numbers from $a to $b.
var constrainedWrites = []string{
	"INSERT INTO p SELECT g, 'k' || g FROM generate_series($a, $b) g",
	"INSERT INTO p SELECT g, 'k' || g FROM generate_series($a, $b) g ON CONFLICT DO NOTHING",
	"INSERT INTO p SELECT g, 'k' || g FROM generate_series($a, $b) g ON CONFLICT (id) DO NOTHING",
	"INSERT INTO p SELECT g, 'k' || g FROM generate_series($a, $b) g ON CONFLICT (id) DO UPDATE SET n = p.n + p.id % 2",
	"INSERT INTO p SELECT g, 'k' || g FROM generate_series($a, $b) g ON CONFLICT (code) DO UPDATE SET n = p.n + 1",
	"INSERT INTO c SELECT g, g, 'k' || g + 1 FROM generate_series($a, $b) g",
	"INSERT INTO c SELECT id, id, lag(code) OVER (ORDER BY id) FROM p WHERE id BETWEEN $a AND $b ON CONFLICT (id) DO UPDATE SET code = excluded.code",
	"INSERT INTO g SELECT id FROM c WHERE id BETWEEN $a AND $b ON CONFLICT DO NOTHING",
	"INSERT INTO g SELECT generate_series($a, $b)",
	"UPDATE p SET code = 'x$a-' || id WHERE id BETWEEN $a AND $b",
	"UPDATE p SET id = id + 1000000 + $a WHERE id BETWEEN $a AND $b AND id % 3 = 0",
	"UPDATE p SET n = 0 FROM generate_series(2 * $a, 2 * $b) g WHERE id = g / 2",
	"UPDATE c SET id = -id WHERE id BETWEEN $a AND $b",
	"DELETE FROM p WHERE id BETWEEN $a AND $b AND id % 2 = 0",
	"DELETE FROM p WHERE id BETWEEN $a AND $b",
	`MERGE INTO p USING generate_series($a, $b) g ON id = g WHEN MATCHED AND g % 5 = 0 THEN DELETE
		WHEN MATCHED THEN UPDATE SET code = 'm$b-' || g WHEN NOT MATCHED THEN INSERT VALUES (g, 'k' || g)`,
}

func drawWrite(random *rand.Rand, numbers, mostRows int) string {
	first := random.IntN(numbers)
	last := first + random.IntN(1+random.IntN(mostRows))
	return strings.NewReplacer("$a", fmt.Sprint(first), "$b", fmt.Sprint(last)).Replace(constrainedWrites[random.IntN(len(constrainedWrites))])
}

// checkConstrained looks for what the constraints forbid. It also shows that the index
// has an entry for each row, and that it has no others.
func (c schemaClient) checkConstrained(numbers int) {
	c.t.Helper()
	for _, faults := range []string{
		"SELECT count(code) - count(DISTINCT code) FROM p",
		"SELECT count(*) - count(DISTINCT id / 2) FROM p WHERE n > 2",
		"SELECT count(*) FROM c WHERE p NOT IN (SELECT id FROM p) OR code NOT IN (SELECT code FROM p)",
		"SELECT count(*) FROM g WHERE c NOT IN (SELECT id FROM c)",
		"WITH i AS (INSERT INTO p SELECT -1 - id, code FROM p ON CONFLICT (code) DO NOTHING RETURNING 1) SELECT count(*) FROM i",
	} {
		if count := valueOf(c.t, c.conn, faults); count != "0" {
			c.t.Errorf("%s gives %s", faults, count)
		}
	}
	c.expect("", fmt.Sprintf("INSERT INTO p SELECT -1 - g, 'k' || g FROM generate_series(0, %d) g WHERE 'k' || g NOT IN (SELECT code FROM p)", numbers))
}

// A server on which nearly every write is a large one, and spills, must agree with an
// ordinary one. Under -record that is PostgreSQL.
func TestLargeWritesKeepConstraints(t *testing.T) {
	t.Parallel()
	const numbers = 2000
	const digest = `SELECT (SELECT md5(string_agg(p::text, '' ORDER BY id)) FROM p), (SELECT md5(string_agg(c::text, '' ORDER BY id)) FROM c),
		(SELECT sum(c) FROM g)`
	cramped := schemaClient{t, dialScript(t, cairntest.Start(t, inMemory, func(config *cairntest.Config) {
		config.Engine.Storage = txn.Options{GenerationBytes: 32 << 10, PageRows: 64, RowLocks: 100}
	}).URL, "")}
	reference := schemaClients(t, 1)[0]
	if *recordFrom != "" {
		reference.conn = scratchDatabase(t, *recordFrom)
	}
	reference.expect("", constrainedTables)
	cramped.expect("", constrainedTables+"; SET work_mem = '64kB'")
	random := rand.New(rand.NewPCG(1, 0))
	for range 70 {
		sql := drawWrite(random, numbers, numbers)
		cramped.expect(reference.outcome(sql), sql)
		if summary := "SELECT d::text FROM (" + digest + ") d"; valueOf(t, cramped.conn, summary) != valueOf(t, reference.conn, summary) {
			t.Fatalf("the rows differ after %s", sql)
		}
	}
	cramped.checkConstrained(numbers)
}

func TestRacingWritersKeepConstraints(t *testing.T) {
	t.Parallel()
	const writers, numbers = 6, 12
	clients := schemaClients(t, writers)
	clients[0].expect("", constrainedTables)
	var group sync.WaitGroup
	for seed, client := range clients {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		level := []string{"READ COMMITTED", "READ COMMITTED", "REPEATABLE READ"}[seed%3]
		group.Go(func() {
			for range 150 {
				sql := fmt.Sprintf("BEGIN ISOLATION LEVEL %s; %s; %s; COMMIT", level, drawWrite(random, numbers, 3), drawWrite(random, numbers, 3))
				if code := client.outcome(sql); !slices.Contains([]string{"", "23503", "23505", "40001", "40P01"}, code) {
					t.Errorf("%s: %s", sql, code)
				}
				client.outcome("ROLLBACK")
			}
		})
	}
	group.Wait()
	clients[0].checkConstrained(numbers)
}
