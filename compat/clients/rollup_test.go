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

const (
	salesByShop = "SELECT shop, count(*), sum(amount), avg(id), min(amount::int), max(id) FROM sales GROUP BY shop"
	largeSales  = "SELECT shop, id, amount FROM sales WHERE amount > 3"
	salesSchema = `CREATE TABLE sales (id int PRIMARY KEY, shop int, amount numeric);
		CREATE MATERIALIZED VIEW by_shop AS ` + salesByShop + ` PRIMARY KEY (shop);
		CREATE MATERIALIZED VIEW large AS ` + largeSales + ` PRIMARY KEY (shop, id)`
)

// checkViews compares each view with its query, in one snapshot.
func (c schemaClient) checkViews() {
	c.t.Helper()
	for view, query := range map[string]string{"by_shop": salesByShop, "large": largeSales} {
		differences := valueOf(c.t, c.conn, `SELECT coalesce(string_agg(coalesce('view ' || v, 'query ' || q), ' '), '')
			FROM (SELECT v::text FROM `+view+` v) a FULL JOIN (SELECT q::text FROM (`+query+`) q) b ON v = q WHERE v IS NULL OR q IS NULL`)
		if differences != "" {
			c.t.Errorf("%s differs from its query: %.300s", view, differences)
		}
	}
}

func (c schemaClient) expectValue(want, sql string) {
	c.t.Helper()
	if got := valueOf(c.t, c.conn, sql); got != want {
		c.t.Errorf("%s gives %s, want %s", sql, got, want)
	}
}

// expectLanes counts the stored rows of a shop, as a scan reads them.
func (c schemaClient) expectLanes(want, shop int) {
	c.t.Helper()
	explained := valueOf(c.t, c.conn, fmt.Sprintf("EXPLAIN (ANALYZE, FORMAT JSON) SELECT count FROM by_shop WHERE shop = %d", shop))
	if _, read, _ := strings.Cut(explained, `"Rows Read": `); !strings.HasPrefix(read, fmt.Sprint(want)) {
		c.t.Errorf("want %d lanes: %s", want, explained)
	}
}

// A writer that waited here would hang the test.
func TestWritersOfOneGroupDoNotWait(t *testing.T) {
	t.Parallel()
	clients := schemaClients(t, 3)
	a, b, reader := clients[0], clients[1], clients[2]
	a.expect("", salesSchema+"; INSERT INTO sales VALUES (1, 1, 1), (2, 2, 2)")
	a.expect("", "BEGIN; INSERT INTO sales VALUES (3, 1, 10)")
	b.expect("", "BEGIN; INSERT INTO sales VALUES (4, 2, 20.5)")
	a.expect("", "INSERT INTO sales VALUES (5, 2, 30)")
	b.expect("", "INSERT INTO sales VALUES (6, 1, 40)")
	a.expectValue("43", "SELECT sum(sum) FROM by_shop")
	b.expect("", "COMMIT")
	a.checkViews()
	reader.checkViews()
	a.expect("", "COMMIT")
	reader.expectLanes(2, 1)

	// The last to leave a group takes all of its lanes along.
	a.expect("", "DELETE FROM sales WHERE shop = 1")
	reader.expectLanes(0, 1)

	// Those who leave together cannot know that they are the last, and VACUUM tidies up.
	a.expect("", "BEGIN; DELETE FROM sales WHERE id IN (2, 4)")
	b.expect("", "DELETE FROM sales WHERE id = 5")
	a.expect("", "COMMIT")
	reader.checkViews()
	reader.expectLanes(2, 2)
	a.expect("", "VACUUM sales")
	reader.expectLanes(0, 2)
}

func TestKeyedViewsKeepToASnapshot(t *testing.T) {
	t.Parallel()
	clients := schemaClients(t, 2)
	a, b := clients[0], clients[1]
	a.expect("", salesSchema+"; INSERT INTO sales VALUES (1, 1, 1), (2, 1, 2)")
	a.expect("", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	b.expect("", "INSERT INTO sales VALUES (3, 1, 100)")
	a.expect("", "INSERT INTO sales VALUES (4, 1, 10); DELETE FROM sales WHERE id = 1")
	a.expectValue("12", "SELECT sum FROM by_shop")
	a.checkViews()
	a.expect("", "COMMIT")
	a.expectValue("112", "SELECT sum FROM by_shop")

	for _, view := range []string{"by_shop", "large"} {
		a.expect("", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
		b.expect("", "REFRESH MATERIALIZED VIEW "+view)
		a.expect("40001", "TABLE "+view)
		a.expect("", "ROLLBACK")

		// This one finds nothing to repair.
		a.expect("", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
		b.expect("", "REFRESH MATERIALIZED VIEW CONCURRENTLY "+view)
		a.checkViews()
		a.expect("", "ROLLBACK")
	}

	a.expect("", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	b.expect("", "DELETE FROM sales WHERE id = 2")
	a.expect("40001", "INSERT INTO sales VALUES (2, 2, 2)")
	a.expect("", "ROLLBACK")

	// Each reads a total that the other changes.
	a.expect("", "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT max FROM by_shop WHERE shop = 1; INSERT INTO sales VALUES (5, 1, 1)")
	b.expect("", "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum FROM by_shop WHERE shop = 1; INSERT INTO sales VALUES (6, 1, 1)")
	a.expect("", "COMMIT")
	b.expect("40001", "COMMIT")
}

// Each writer has ids of its own, from $a to $b, so that they meet only in the groups.
var salesWrites = []string{
	"INSERT INTO sales SELECT g, g % $n, round(g % 9 / 1.0, g % 3) FROM generate_series($a, $b) g ON CONFLICT DO NOTHING",
	"INSERT INTO sales SELECT g, nullif(g % $n, 1), g % 7 FROM generate_series($a, $b) g ON CONFLICT (id) DO UPDATE SET shop = excluded.shop",
	"UPDATE sales SET amount = amount + 1, shop = id % $n WHERE id BETWEEN $a AND $b",
	"DELETE FROM sales WHERE id BETWEEN $a AND $b",
	"SAVEPOINT s; DELETE FROM sales WHERE id BETWEEN $a AND $b; ROLLBACK TO s",
}

func TestRacingWritersKeepViews(t *testing.T) {
	t.Parallel()
	const writers, ids = 4, 600
	server := cairntest.Start(t, inMemory, func(config *cairntest.Config) {
		config.Engine.Storage = txn.Options{GenerationBytes: 64 << 10, PageRows: 64, RowLocks: 100}
	})
	owner := schemaClient{t, dialScript(t, server.URL, "")}
	owner.expect("", salesSchema)
	var running sync.WaitGroup
	for w := range writers {
		c := schemaClient{t, dialScript(t, server.URL, "")}
		running.Go(func() {
			random := rand.New(rand.NewPCG(uint64(w), 1))
			c.expect("", "SET work_mem = '64kB'")
			for range 12 {
				c.expect("", "BEGIN ISOLATION LEVEL "+[]string{"READ COMMITTED", "REPEATABLE READ"}[w%2])
				for range 3 {
					bounds := []int{w*ids + random.IntN(ids), w*ids + random.IntN(ids)}
					c.expect("", strings.NewReplacer("$a", fmt.Sprint(slices.Min(bounds)), "$b", fmt.Sprint(slices.Max(bounds)),
						"$n", []string{"3", "1000"}[random.IntN(2)]).Replace(salesWrites[random.IntN(len(salesWrites))]))
				}
				c.checkViews()
				c.expect("", []string{"COMMIT", "COMMIT", "ROLLBACK"}[random.IntN(3)])
				if random.IntN(6) == 0 {
					c.expect("", "VACUUM by_shop")
				}
			}
		})
	}
	running.Wait()
	server.Restart()
	schemaClient{t, dialScript(t, server.URL, "")}.checkViews()
}
