package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// statementRows is how many rows one statement inserts or deletes.
const statementRows = 500

var (
	insertLiterals   = work{name: "insert-literals", run: (*bench).insertLiterals}
	insertParameters = work{name: "insert-parameters", run: (*bench).insertParameters}
	batchDelete      = work{name: "delete", run: (*bench).batchDelete}
)

// timeWrites settles each server after its turn, and compares the rows at the end.
func (b *bench) timeWrites(ctx context.Context, m *measure, write func(s *server, round int) (seconds float64, err error)) error {
	b.condition = spoiled
	err := b.inTurns(ctx, m, func(s *server, round int) (float64, error) {
		seconds, err := write(s, round)
		if err != nil {
			return 0, err
		}
		return seconds, s.settle(ctx)
	})
	if err != nil {
		return err
	}
	return b.checkRows(ctx)
}

// insertLiterals adds a batch of new rows to the filled table, by statements that spell them out.
func (b *bench) insertLiterals(ctx context.Context, m *measure) error {
	return b.timeInserts(ctx, m, func(s *server, chunks [][][][]byte) (float64, error) {
		var statements []string
		for _, rows := range chunks {
			statements = append(statements, b.insertStatement(len(rows), func(row, column int) string { return literal(rows[row][column]) }))
		}
		return timed(func() error { return s.exec(ctx, statements...) })
	})
}

// insertParameters adds a batch of new rows to the filled table, by a prepared statement.
func (b *bench) insertParameters(ctx context.Context, m *measure) error {
	return b.timeInserts(ctx, m, func(s *server, chunks [][][][]byte) (float64, error) {
		var runs [][][]byte
		for _, rows := range chunks {
			runs = append(runs, slices.Concat(rows...))
		}
		size := len(chunks[0])
		return timed(func() error { return s.runEach(ctx, b.insertStatement(size, b.placeholder), runs, size) })
	})
}

// timeInserts hands insert the next batch in chunks of one size.
func (b *bench) timeInserts(ctx context.Context, m *measure, insert func(s *server, chunks [][][][]byte) (float64, error)) error {
	if err := b.setIndexed(ctx, false); err != nil {
		return err
	}
	return b.timeWrites(ctx, m, func(s *server, _ int) (float64, error) {
		rows, err := parameters(b.nextBatch(s))
		if err != nil {
			return 0, err
		}
		return insert(s, evenChunks(rows))
	})
}

// evenChunks divides rows among statements, and leaves out any that would make a shorter one.
func evenChunks(rows [][][]byte) [][][][]byte {
	size := min(statementRows, len(rows))
	return slices.Collect(slices.Chunk(rows[:len(rows)/size*size], size))
}

func (b *bench) insertStatement(rows int, value func(row, column int) string) string {
	tuples, values := make([]string, rows), make([]string, len(b.shape.Columns))
	for row := range tuples {
		for column := range values {
			values[column] = value(row, column)
		}
		tuples[row] = "(" + strings.Join(values, ", ") + ")"
	}
	return "INSERT INTO " + b.shape.Table + " VALUES " + strings.Join(tuples, ", ")
}

func (b *bench) placeholder(row, column int) string {
	return "$" + strconv.Itoa(row*len(b.shape.Columns)+column+1)
}

func literal(value []byte) string {
	if value == nil {
		return "NULL"
	}
	return "'" + strings.ReplaceAll(string(value), "'", "''") + "'"
}

// batchDelete removes a batch of rows from all over the table, by arrays of whole keys.
func (b *bench) batchDelete(ctx context.Context, m *measure) error {
	if err := b.setIndexed(ctx, false); err != nil {
		return err
	}
	arrays := make([]string, b.shape.KeyColumns())
	for i := range arrays {
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+1, b.shape.ColumnType(i))
	}
	sql := fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT * FROM unnest(%s))", b.shape.Table, b.shape.Key, strings.Join(arrays, ", "))
	return b.timeWrites(ctx, m, func(s *server, round int) (float64, error) {
		// Each round must find rows that the others left.
		rows, err := b.existingRows(min(b.batchRows(), max(b.rows/b.rounds, 1)), round)
		if err != nil {
			return 0, err
		}
		chunks := evenChunks(rows)
		runs := make([][][]byte, len(chunks))
		for i, chunk := range chunks {
			for column := range arrays {
				runs[i] = append(runs[i], arrayOf(chunk, column))
			}
		}
		return timed(func() error { return s.runEach(ctx, sql, runs, len(chunks[0])) })
	})
}

// arrayOf spells a column of keys, in which no character needs an escape.
func arrayOf(rows [][][]byte, column int) []byte {
	elements := make([][]byte, len(rows))
	for i, row := range rows {
		elements[i] = row[column]
	}
	return fmt.Appendf(nil, `{"%s"}`, bytes.Join(elements, []byte(`","`)))
}

// existingRows returns other values for so many of the loaded keys.
func (b *bench) existingRows(rows, round int) ([][][]byte, error) {
	data, err := b.changes(rows, 1, round)
	if err != nil {
		return nil, err
	}
	return parameters(data)
}

// overwrite replaces a tenth of the indexed table's rows, each in a commit of its own.
func (b *bench) overwrite(ctx context.Context) error {
	if err := b.ensureIndexed(ctx); err != nil {
		return err
	}
	rows, err := b.existingRows(b.rows/10, 0)
	if err != nil {
		return err
	}
	b.condition = spoiled
	sql := b.insertStatement(1, b.placeholder) + " " + b.onConflict("excluded.%s")
	err = b.onBoth(func(s *server) (err error) {
		if b.writeSeconds[s], err = s.runShared(ctx, sql, rows); err != nil {
			return err
		}
		return s.rest(ctx)
	})
	if err != nil {
		return err
	}
	return b.warm(ctx)
}

// runShared divides the runs of a one-row write among the clients, and times them all.
func (s *server) runShared(ctx context.Context, sql string, runs [][][]byte) (seconds float64, err error) {
	var sessions [clients]*server
	for i := range sessions {
		if sessions[i], err = s.session(ctx); err != nil {
			return 0, err
		}
		defer sessions[i].disconnect()
	}
	return timed(func() error {
		var group errgroup.Group
		for i, session := range sessions {
			group.Go(func() error { return session.runEach(ctx, sql, runs[len(runs)*i/clients:len(runs)*(i+1)/clients], 1) })
		}
		return group.Wait()
	})
}

// runEach prepares a statement and runs it with each list of values, which must write so many rows.
func (s *server) runEach(ctx context.Context, sql string, runs [][][]byte, rows int) error {
	return s.withPrepared(ctx, sql, func(run runner) error {
		for _, values := range runs {
			tag, err := run(values).Close()
			if err != nil {
				return err
			}
			if err := s.checkCount(tag.RowsAffected(), rows); err != nil {
				return err
			}
		}
		return nil
	})
}
