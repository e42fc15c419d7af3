package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/zeebo/xxh3"
)

// checkAnswer runs a statement on both servers, which must answer alike.
func (b *bench) checkAnswer(ctx context.Context, sql string) error {
	return checkAlike(ctx, [sides]question{{b.postgres(), sql}, {b.cairn(), sql}})
}

// question is a statement for a server.
type question struct {
	server *server
	sql    string
}

func checkAlike(ctx context.Context, questions [sides]question) error {
	var answers [sides][]string
	for side, q := range questions {
		result, err := q.server.query(ctx, q.sql)
		if err != nil {
			return err
		}
		if answers[side] = answerLines(result); !strings.Contains(q.sql, "ORDER BY") {
			slices.Sort(answers[side][headerLines:])
		}
	}
	if err := compareAnswers(answers); err != nil {
		return fmt.Errorf("the answers to %s differ: %w", questions[cairnSide].sql, err)
	}
	return nil
}

// headerLines is how many lines of an answer come before its rows.
const headerLines = 2

// answerLines renders a result: its tag, which counts the rows, then its
// columns, then each row.
func answerLines(result *pgconn.Result) []string {
	var columns []string
	for _, column := range result.FieldDescriptions {
		columns = append(columns, fmt.Sprintf("%s (type %d)", column.Name, column.DataTypeOID))
	}
	lines := []string{result.CommandTag.String(), strings.Join(columns, ", ")}
	for _, row := range result.Rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = "NULL"; value != nil {
				values[i] = fmt.Sprintf("%q", value)
			}
		}
		lines = append(lines, strings.Join(values, ", "))
	}
	return lines
}

func compareAnswers(answers [sides][]string) error {
	postgres, cairn := answers[postgresSide], answers[cairnSide]
	for i := range min(len(postgres), len(cairn)) {
		if postgres[i] != cairn[i] {
			return fmt.Errorf("\n  expected: %s\n  got:      %s", postgres[i], cairn[i])
		}
	}
	if len(postgres) != len(cairn) {
		return fmt.Errorf("expected %d lines, and got %d", len(postgres), len(cairn))
	}
	return nil
}

// checkRows makes sure that both servers hold the same rows.
func (b *bench) checkRows(ctx context.Context) error {
	return b.checkDigests(func(s *server, d *digest) error { return b.copyTo(ctx, s, d) })
}

// checkDigests makes sure that read gets the same lines from both servers.
func (b *bench) checkDigests(read func(*server, *digest) error) error {
	var digests [sides]digest
	for side, s := range b.servers {
		if err := read(s, &digests[side]); err != nil {
			return err
		}
	}
	if postgres, cairn := digests[postgresSide].String(), digests[cairnSide].String(); postgres != cairn {
		return fmt.Errorf("the rows differ: PostgreSQL has %s, and Cairn %s", postgres, cairn)
	}
	return nil
}

// digest sums the hashes of lines, so that their order does not matter.
type digest struct {
	lines, sum uint64
	unfinished []byte
}

func (d *digest) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		d.unfinished = append(d.unfinished, piece...)
		if piece[len(piece)-1] == '\n' {
			d.lines++
			d.sum += xxh3.Hash(d.unfinished)
			d.unfinished = d.unfinished[:0]
		}
	}
	return len(data), nil
}

func (d *digest) String() string {
	return fmt.Sprintf("%d lines with digest %016x", d.lines, d.sum+xxh3.Hash(d.unfinished))
}
