//go:build clients

package suite

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	_ "github.com/lib/pq"
)

func TestLibPQ(t *testing.T) {
	driverScenario(t, func(t *testing.T, db *database) string {
		pool := openLibPQ(t, db.url())
		transcript := libPQEveryType(t, pool)
		libPQCopyAndCursor(t, pool)
		brief, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		_, err := pool.ExecContext(brief, "SELECT pg_sleep(60)")
		expectState(t, err, "57014")
		for range 2 {
			sqlRows(t, pool, "CREATE TEMP TABLE scratch (); PREPARE one AS SELECT 1")
			sqlRows(t, pool, "DISCARD ALL")
		}
		return transcript
	}, func(t *testing.T, db *database) {
		expectBigObject(t, openLibPQ(t, db.url()))
		expectBigObject(t, openLibPQ(t, db.url()+"&binary_parameters=yes"))
	})
}

func openLibPQ(t *testing.T, url string) *sql.DB {
	pool, err := sql.Open("postgres", url)
	check(t, err)
	t.Cleanup(func() { check(t, pool.Close()) })
	pool.SetMaxOpenConns(1)
	check(t, pool.PingContext(t.Context()))
	return pool
}

// sqlRows returns the values of a query's rows. It takes a pool or a transaction.
func sqlRows(t *testing.T, through interface {
	Query(string, ...any) (*sql.Rows, error)
}, query string, args ...any,
) (values [][]any) {
	t.Helper()
	rows, err := through.Query(query, args...)
	check(t, err)
	defer func() { check(t, rows.Close()) }()
	columns, err := rows.Columns()
	check(t, err)
	for rows.Next() {
		row, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		check(t, rows.Scan(targets...))
		values = append(values, row)
	}
	check(t, rows.Err())
	return values
}

func libPQEveryType(t *testing.T, pool *sql.DB) string {
	rows := sqlRows(t, pool, "SELECT * FROM every WHERE id > $1 ORDER BY id", 0)
	for _, row := range rows {
		sqlRows(t, pool, insertEcho(len(row)), row...)
	}
	expect(t, sqlRows(t, pool, "TABLE mismatch"), "[]")
	return fmt.Sprintln(rows)
}

func libPQCopyAndCursor(t *testing.T, pool *sql.DB) {
	tx, err := pool.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	check(t, err)
	for first, statement := range []string{"COPY item FROM STDIN", "INSERT INTO item VALUES ($1, $2)"} {
		load, err := tx.Prepare(statement)
		check(t, err)
		for id := first; id < 1000; id += 2 {
			_, err := load.Exec(id, "tab\tand\\")
			check(t, err)
		}
		check(t, load.Close())
	}
	sqlRows(t, tx, "DECLARE items CURSOR WITH HOLD FOR SELECT * FROM item WHERE id >= $1 ORDER BY id", 998)
	check(t, tx.Commit())
	expect(t, sqlRows(t, pool, "FETCH 5 FROM items"), "[[998 tab\tand\\] [999 tab\tand\\]]")
}

// expectBigObject merges into big_object.sql's object, pages through it and is refused.
func expectBigObject(t *testing.T, pool *sql.DB) {
	sqlRows(t, pool, "INSERT INTO event__b VALUES ($1, $2, $3, $4), ($1, $5, $6, $7)", "b", 25, "click", nil, 26, "buy", 0)
	const query = "SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = $1 AND seq__c < $2 ORDER BY seq__c DESC LIMIT $3"
	var sizes []int
	page := sqlRows(t, pool, query, "b", 100, 10)
	expect(t, page[:2], "[[26 buy 0] [25 click 25]]")
	for ; len(page) > 0; page = sqlRows(t, pool, query, "b", page[len(page)-1][0], 10) {
		sizes = append(sizes, len(page))
	}
	expect(t, sizes, "[10 10 6]")
	_, err := pool.Exec("SELECT * FROM event__b WHERE kind__c = $1", "buy")
	expectState(t, err, "0A000")
}
