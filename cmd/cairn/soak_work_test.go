//go:build soak && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const archiveRows = 12000

var soakSchema = `
CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL);
INSERT INTO accounts SELECT g, 0 FROM generate_series(1, 100000) g;
CREATE TABLE events (id int PRIMARY KEY, account int, body text);
INSERT INTO events SELECT g, g % 1000, repeat(md5(g::text), 4) FROM generate_series(1, 100000) g;
CREATE TABLE documents (id int PRIMARY KEY, body text);
INSERT INTO documents VALUES (1, repeat('long ', 2000000));
CREATE TABLE archive (id int PRIMARY KEY, body text);
INSERT INTO archive SELECT g, repeat(md5(g::text), 900) FROM generate_series(1, ` + strconv.Itoa(archiveRows) + `) g;
CREATE TABLE notes (client int, id bigint, body text, PRIMARY KEY (client, id));
CREATE INDEX ON notes (id)`

// work is one kind of thing that clients do. outcomes are the ways that it may end, of
// which the first must be seen.
type work struct {
	name     string
	weight   int
	outcomes []string
	run      func(*soakClient) error
}

var (
	alwaysDone    = []string{"ok"}
	doneOrRefused = []string{"ok", "53200"}
	alwaysRefused = []string{"53200"}
)

func soakWork() []work { return slices.Concat(smallWork(), largeWork(), oversizedWork()) }

func smallWork() []work {
	return []work{
		{"look-up", 400, alwaysDone, func(c *soakClient) error {
			id := strconv.Itoa(1 + c.random.IntN(100000))
			return c.expect("SELECT id FROM events WHERE id = "+id, id)
		}},
		// The archive is larger than the cache, and so keeps that full.
		{"cold look-up", 200, alwaysDone, func(c *soakClient) error { return c.readArchive(1 + c.random.IntN(archiveRows)) }},
		{"transfer", 200, alwaysDone, func(c *soakClient) error {
			from := 1 + c.random.IntN(50000)
			return c.exec(fmt.Sprintf(`BEGIN; UPDATE accounts SET balance = balance - 1 WHERE id = %d;
				UPDATE accounts SET balance = balance + 1 WHERE id = %d; COMMIT`, from, from+50000))
		}},
		{"new shape", 50, alwaysDone, func(c *soakClient) error {
			return c.expect(fmt.Sprintf("SELECT count(*) AS c%d FROM events WHERE id < 200", c.random.IntN(1000)), "199")
		}},
		{"pause", 40, alwaysDone, func(c *soakClient) error {
			c.pause()
			return nil
		}},
	}
}

func largeWork() []work {
	rows := strings.Repeat("note that goes on for some time, as they do\n", 20000)
	// A text of two statements is parsed every time.
	list := "SELECT count(*) FROM accounts WHERE id IN (1" + strings.Repeat(", 2", 20000) + "); SELECT"
	value := []byte(strings.Repeat("x", 4<<20))
	return []work{
		{"sort", 8, doneOrRefused, expecting("SELECT count(body) FROM (SELECT body FROM events ORDER BY body OFFSET 1) s", "99999")},
		{"group", 8, doneOrRefused, expecting("SELECT count(*) FROM (SELECT body, count(*) FROM events GROUP BY 1) s", "100000")},
		{"join", 4, doneOrRefused, expecting("SELECT count(*) FROM events a JOIN events b USING (body)", "100000")},
		{"distinct", 4, doneOrRefused, expecting("SELECT count(DISTINCT body) FROM events", "100000")},
		{"window", 4, doneOrRefused, expecting("SELECT count(b) FROM (SELECT lag(body, 50000) OVER () b FROM events) s", "50000")},
		{"string_agg", 4, doneOrRefused, expecting("SELECT length(string_agg(body, '')) FROM events", "12800000")},
		{"long list", 4, doneOrRefused, expecting(list, "2")},
		{"long value", 4, doneOrRefused, func(c *soakClient) error { return c.exec("SELECT body FROM documents") }},
		{"long parameter", 4, doneOrRefused, func(c *soakClient) error {
			_, err := c.conn.ExecParams(c.ctx, "SELECT length($1::text)", [][]byte{value}, nil, nil, nil).Close()
			return err
		}},
		{"copy", 4, doneOrRefused, func(c *soakClient) error {
			if err := c.exec("BEGIN; CREATE TEMP TABLE loaded (body text) ON COMMIT DROP"); err != nil {
				return err
			}
			return errors.Join(c.copy("loaded", strings.NewReader(rows)), c.exec("COMMIT"))
		}},
		{"write set", 6, doneOrRefused, func(c *soakClient) error {
			insert := fmt.Sprintf("INSERT INTO notes SELECT %d, (random() * 1e18)::bigint, body FROM events WHERE id <= 2000;", c.id)
			return c.hold(fmt.Sprintf("BEGIN; DELETE FROM notes WHERE client = %d;", c.id)+strings.Repeat(insert, 4), "COMMIT")
		}},
		{"cursor", 6, doneOrRefused, func(c *soakClient) error {
			return c.hold("BEGIN ISOLATION LEVEL REPEATABLE READ; DECLARE c SCROLL CURSOR FOR SELECT * FROM events ORDER BY account; MOVE 20000 c", "COMMIT")
		}},
		{"unread result", 6, alwaysDone, func(c *soakClient) error {
			c.conn.Frontend().Send(&pgproto3.Query{String: "SELECT * FROM events"})
			err := c.conn.Frontend().Flush()
			c.pause()
			return errors.Join(err, c.conn.Close(c.ctx))
		}},
	}
}

func oversizedWork() []work {
	refused := func(name, sql string, outcomes ...string) work {
		return work{name, 2, append(outcomes, "53200"), func(c *soakClient) error { return c.exec(sql) }}
	}
	return []work{
		refused("huge repeat", "SELECT repeat('x', 200000000)"),
		refused("many repeats", "SELECT 1"+strings.Repeat(", repeat('x', (5e6 + random())::int)", 200)),
		refused("repeated column", "SELECT 1"+strings.Repeat(", body", 100)+" FROM documents"),
		refused("huge string_agg", "SELECT string_agg(repeat(body, 10), '') FROM events"),
		refused("huge array_agg", "SELECT array_agg(repeat(body, 10)) FROM events"),
		refused("huge json_agg", "SELECT json_agg(repeat(body, 10)) FROM events"),
		refused("huge array_fill", "SELECT array_fill(1, ARRAY[25000000])"),
		refused("huge replacement", "SELECT regexp_replace(repeat('x', 20000), 'x', repeat('y', 10000), 'g')"),
		refused("huge tree", "SELECT 1 IN (1"+strings.Repeat(",1", 1000000)+")"),
		refused("deep tree", "SELECT 1"+strings.Repeat("+1", 30000), "54001"),
		{"huge message", 1, alwaysRefused, func(c *soakClient) error { return c.hugeQuery(100 << 20) }},
		{"huge row", 1, alwaysRefused, func(c *soakClient) error { return c.copy("documents", io.LimitReader(letters{}, 100<<20)) }},
		{"many statements", 1, alwaysRefused, func(c *soakClient) (err error) {
			for i := 0; err == nil; i++ {
				// The padding is part of the statement, and costs nothing to parse.
				_, err = c.conn.Prepare(c.ctx, strconv.Itoa(i), fmt.Sprintf("SELECT 1 AS a%d_%d%40000s", c.id, i, ""), nil)
			}
			return errors.Join(c.exec("DEALLOCATE ALL"), err)
		}},
		{"many cursors", 1, alwaysRefused, func(c *soakClient) error {
			err := c.exec("BEGIN")
			for i := 0; err == nil; i++ {
				err = c.exec(fmt.Sprintf("DECLARE c%d CURSOR FOR SELECT * FROM events%40000s", i, ""))
			}
			return err
		}},
	}
}

// soakClient is one connection.
type soakClient struct {
	ctx    context.Context
	conn   *pgconn.PgConn
	random *rand.Rand
	id     int
}

func (c *soakClient) exec(sql string) error { return c.conn.Exec(c.ctx, sql).Close() }

func expecting(sql, want string) func(*soakClient) error {
	return func(c *soakClient) error { return c.expect(sql, want) }
}

// expect checks the first value that some SQL returns.
func (c *soakClient) expect(sql, want string) error {
	results, err := c.conn.Exec(c.ctx, sql).ReadAll()
	if err == nil && (len(results[0].Rows) != 1 || string(results[0].Rows[0][0]) != want) {
		return fmt.Errorf("got %s, want %s", results[0].Rows, want)
	}
	return err
}

func (c *soakClient) readArchive(id int) error {
	return c.expect("SELECT body = repeat(md5(id::text), 900) FROM archive WHERE id = "+strconv.Itoa(id), "t")
}

func (c *soakClient) pause() {
	select {
	case <-c.ctx.Done():
	case <-time.After(time.Duration(c.random.Int64N(int64(3 * time.Second)))):
	}
}

// hold leaves a transaction idle between its two parts.
func (c *soakClient) hold(begin, end string) error {
	if err := c.exec(begin); err != nil {
		return err
	}
	c.pause()
	return c.exec(end)
}

func (c *soakClient) copy(table string, data io.Reader) error {
	_, err := c.conn.CopyFrom(c.ctx, data, "COPY "+table+" FROM STDIN")
	return err
}

// hugeQuery streams a query, so that the client never holds it.
func (c *soakClient) hugeQuery(bytes int) error {
	length := 4 + bytes + 1
	header := string([]byte{'Q', byte(length >> 24), byte(length >> 16), byte(length >> 8), byte(length)})
	_, err := io.Copy(c.conn.Conn(), io.MultiReader(strings.NewReader(header), io.LimitReader(letters{}, int64(bytes)), strings.NewReader("\x00")))
	for answer := error(nil); err == nil; {
		var message pgproto3.BackendMessage
		message, err = c.conn.ReceiveMessage(c.ctx)
		switch message := message.(type) {
		case *pgproto3.ErrorResponse:
			answer = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			return answer
		}
	}
	return err
}

// letters is text without end.
type letters struct{}

var manyLetters = strings.Repeat("x", 64<<10)

func (letters) Read(p []byte) (int, error) { return copy(p, manyLetters), nil }
