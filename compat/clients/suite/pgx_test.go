//go:build clients

package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

func TestPgx(t *testing.T) {
	driverScenario(t, func(t *testing.T, db *database) string {
		conn := connectPgx(t, db.url())
		transcript := pgxEveryType(t, conn)
		pgxBatches(t, conn)
		pgxCursor(t, conn)
		pgxCancel(t, conn)
		pgxPoolReset(t, db.url())
		return transcript
	}, func(t *testing.T, db *database) {
		for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
			expectBigObjectThroughPgx(t, db.url()+"&default_query_exec_mode="+mode)
		}
	})
}

func expectBigObjectThroughPgx(t *testing.T, url string) {
	config, err := pgx.ParseConfig(url)
	check(t, err)
	pool := stdlib.OpenDB(*config)
	defer func() { check(t, pool.Close()) }()
	expectBigObject(t, pool)
}

func connectPgx(t testing.TB, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// pgxRows returns the values of a query's rows, as the driver decodes them.
func pgxRows(t testing.TB, conn *pgx.Conn, query string, args ...any) [][]any {
	t.Helper()
	rows, _ := conn.Query(t.Context(), query, args...) // the rows carry any error
	values, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
	check(t, err)
	return values
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func expectState(t *testing.T, err error, want string) {
	t.Helper()
	var report interface{ SQLState() string }
	if !errors.As(err, &report) || report.SQLState() != want {
		t.Errorf("got %v, want the error %s", err, want)
	}
}

func insertEcho(width int) string {
	marks := make([]string, width)
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
	}
	return "INSERT INTO echo VALUES (" + strings.Join(marks, ", ") + ")"
}

func pgxEveryType(t *testing.T, conn *pgx.Conn) string {
	own, err := conn.LoadTypes(t.Context(), []string{"mood", "_mood", "positive", "pair"})
	check(t, err)
	conn.TypeMap().RegisterTypes(own)
	rows := pgxRows(t, conn, "SELECT * FROM every ORDER BY id")
	transcript := fmt.Sprintln(rows)
	var columns []string
	check(t, conn.QueryRow(t.Context(), "SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'echo'::regclass AND attnum > 0").Scan(&columns))
	for _, row := range rows {
		// The driver decodes a composite to a map, and encodes one only from its fields.
		for i, value := range row {
			if pair, ok := value.(map[string]any); ok && columns[i] == "pair" {
				row[i] = pgtype.CompositeFields{pair["n"], pair["label"]}
			}
		}
		pgxRows(t, conn, insertEcho(len(row)), row...)
	}
	expect(t, pgxRows(t, conn, "TABLE mismatch"), "[]")
	return transcript
}

func pgxBatches(t *testing.T, conn *pgx.Conn) {
	copied, err := conn.CopyFrom(t.Context(), pgx.Identifier{"item"}, []string{"id", "label"},
		pgx.CopyFromSlice(500, func(id int) ([]any, error) { return []any{id, "copied"}, nil }))
	check(t, err)
	expect(t, copied, "500")
	insert := func(first, end int) error {
		var batch pgx.Batch
		for id := first; id < end; id++ {
			batch.Queue("INSERT INTO item VALUES ($1, $2)", id, "sent")
		}
		return conn.SendBatch(t.Context(), &batch).Close()
	}
	check(t, insert(500, 1000))
	expectState(t, insert(-3, 1), "23505")
	expect(t, pgxRows(t, conn, "SELECT count(*) FROM item"), "[[1000]]")
}

func pgxCursor(t *testing.T, conn *pgx.Conn) {
	check(t, pgx.BeginTxFunc(t.Context(), conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(pgx.Tx) error {
		pgxRows(t, conn, "DECLARE items CURSOR FOR SELECT id FROM item WHERE id >= $1 ORDER BY id", 997)
		for _, want := range []string{"[[997] [998]]", "[[999]]", "[]"} {
			expect(t, pgxRows(t, conn, "FETCH 2 FROM items"), want)
		}
		return nil
	}))
}

func pgxCancel(t *testing.T, conn *pgx.Conn) {
	reader := conn.PgConn().Exec(t.Context(), "SELECT pg_sleep(60)")
	ended := make(chan error)
	go func() { ended <- reader.Close() }()
	// A request that comes before its statement is lost.
	for {
		select {
		case err := <-ended:
			expectState(t, err, "57014")
			return
		case <-time.After(100 * time.Millisecond):
			check(t, conn.PgConn().CancelRequest(t.Context()))
		}
	}
}

func pgxPoolReset(t *testing.T, url string) {
	config, err := pgxpool.ParseConfig(url + "&pool_max_conns=1")
	check(t, err)
	config.AfterRelease = func(conn *pgx.Conn) bool {
		return conn.PgConn().Exec(t.Context(), "DISCARD ALL").Close() == nil && conn.DeallocateAll(t.Context()) == nil
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	check(t, err)
	defer pool.Close()
	for range 2 {
		_, err := pool.Exec(t.Context(), "CREATE TEMP TABLE scratch (); PREPARE one AS SELECT 1")
		check(t, err)
	}
	expect(t, pool.Stat().NewConnsCount(), "1")
}
