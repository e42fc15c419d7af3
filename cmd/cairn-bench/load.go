package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

var (
	load        = work{name: "load", run: (*bench).load}
	loadThenKey = work{name: "load-then-key", run: (*bench).loadThenKey}
	loadBinary  = work{name: "load-binary", run: (*bench).loadBinary}
	merge       = work{name: "merge", run: (*bench).merge}
	disk        = work{name: "disk", unit: megabytes, run: (*bench).disk}
)

// load fills the table on both servers, afresh in each round. The next state compares the rows.
func (b *bench) load(ctx context.Context, m *measure) error {
	err := b.inTurns(ctx, m, func(s *server, _ int) (float64, error) { return b.loadCSV(ctx, s) })
	b.condition = fresh
	return err
}

func (b *bench) loadCSV(ctx context.Context, s *server) (seconds float64, err error) {
	return b.fill(ctx, s, b.shape.CreateTable(), func() error { return s.copyFile(ctx, b.shape.CopyFrom(), b.dataPath(), b.rows) })
}

// fill creates the table anew, and times what loads it.
func (b *bench) fill(ctx context.Context, s *server, create string, write func() error) (seconds float64, err error) {
	b.condition, b.indexed, b.taken[s] = spoiled, false, 0
	if err := s.exec(ctx, "DROP TABLE IF EXISTS "+b.shape.Table, create); err != nil {
		return 0, err
	}
	if err := s.settle(ctx); err != nil {
		return 0, err
	}
	if seconds, err = timed(write); err != nil {
		return 0, err
	}
	return seconds, s.rest(ctx)
}

// loadThenKey lets PostgreSQL add the key afterwards, which is its fastest way.
func (b *bench) loadThenKey(ctx context.Context, m *measure) error {
	return b.inTurns(ctx, m, func(s *server, _ int) (float64, error) {
		if s == b.cairn() {
			return b.loadCSV(ctx, s)
		}
		return b.fill(ctx, s, b.shape.CreateUnkeyed(), func() error {
			if err := s.copyFile(ctx, b.shape.CopyFrom(), b.dataPath(), b.rows); err != nil {
				return err
			}
			return s.exec(ctx, b.shape.AddKey())
		})
	})
}

// loadBinary has PostgreSQL write the file, with the rows in the order in which they arrived.
func (b *bench) loadBinary(ctx context.Context, m *measure) error {
	path, postgres := filepath.Join(b.dir, "data.bin"), b.postgres()
	_, err := b.fill(ctx, postgres, b.shape.CreateUnkeyed(), func() error { return postgres.copyFile(ctx, b.shape.CopyFrom(), b.dataPath(), b.rows) })
	if err != nil {
		return err
	}
	err = writeFile(path, func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 1<<20)
		_, err := postgres.conn.CopyTo(ctx, buffered, "COPY "+b.shape.Table+" TO STDOUT (FORMAT binary)")
		return errors.Join(err, buffered.Flush())
	})
	if err != nil {
		return err
	}
	err = b.inTurns(ctx, m, func(s *server, _ int) (float64, error) {
		return b.fill(ctx, s, b.shape.CreateTable(), func() error {
			return s.copyFile(ctx, "COPY "+b.shape.Table+" FROM STDIN (FORMAT binary)", path, b.rows)
		})
	})
	if err != nil {
		return err
	}
	return b.checkRows(ctx)
}

// loadInParts fills the indexed table by a hundred loads, one after another.
func (b *bench) loadInParts(ctx context.Context) error {
	const count = 100
	var parts [count][]byte
	size := func(part int) int { return b.rows*(part+1)/count - b.rows*part/count }
	reader := b.shape.NewReader(b.rows, b.seed)
	for i := range parts {
		parts[i], _ = io.ReadAll(reader.Next(size(i))) // a generator does not fail
	}
	err := b.onBoth(func(s *server) (err error) {
		b.writeSeconds[s], err = b.fill(ctx, s, b.shape.CreateTable()+"; "+b.indexStatement(), func() (err error) {
			for i := 0; i < count && err == nil; i++ {
				err = s.copyIn(ctx, b.shape.CopyFrom(), bytes.NewReader(parts[i]), size(i))
			}
			return err
		})
		return err
	})
	if err != nil {
		return err
	}
	b.indexed = true
	return b.warm(ctx)
}

// merge loads a tenth as many rows again into the filled and indexed table. A tenth
// of those have keys that exist.
func (b *bench) merge(ctx context.Context, m *measure) error {
	if err := b.setIndexed(ctx, true); err != nil {
		return err
	}
	rows, files := b.rows/10, make([][]byte, b.rounds)
	for round := range files {
		var err error
		if files[round], err = b.changes(rows, 10, round); err != nil {
			return err
		}
	}
	return b.timeWrites(ctx, m, func(s *server, round int) (float64, error) {
		return timed(func() error { return b.mergeRows(ctx, s, bytes.NewReader(files[round]), rows) })
	})
}

// mergeRows is COPY on Cairn. PostgreSQL needs a staging table to do the same.
func (b *bench) mergeRows(ctx context.Context, s *server, data io.Reader, rows int) error {
	if s == b.cairn() {
		return s.copyIn(ctx, b.shape.CopyFrom(), data, rows)
	}
	if err := s.exec(ctx, "CREATE TEMPORARY TABLE staging (LIKE "+b.shape.Table+")"); err != nil {
		return err
	}
	if err := s.copyIn(ctx, b.shape.As("staging").CopyFrom(), data, rows); err != nil {
		return err
	}
	return s.exec(ctx, fmt.Sprintf("INSERT INTO %s AS stored SELECT * FROM staging ORDER BY %s %s",
		b.shape.Table, b.shape.Key, b.onConflict("coalesce(excluded.%[1]s, stored.%[1]s)")), "DROP TABLE staging")
}

// onConflict is the clause that sets each field outside the key to a value, which is a format of the field's name.
func (b *bench) onConflict(value string) string {
	var assignments []string
	for _, name := range b.shape.ColumnNames()[b.shape.KeyColumns():] {
		assignments = append(assignments, name+" = "+fmt.Sprintf(value, name))
	}
	return fmt.Sprintf("ON CONFLICT (%s) DO UPDATE SET %s", b.shape.Key, strings.Join(assignments, ", "))
}

func (b *bench) disk(ctx context.Context, m *measure) error {
	return b.once(m, func(s *server) (float64, error) { return b.diskBytes(ctx, s) })
}

// diskBytes is the size of PostgreSQL's table and its indexes, or of Cairn's whole folder. Neither counts its log.
func (b *bench) diskBytes(ctx context.Context, s *server) (float64, error) {
	if s == b.cairn() {
		return s.folderBytes()
	}
	size, err := s.query(ctx, "SELECT pg_total_relation_size('"+b.shape.Table+"')")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(string(size.Rows[0][0]), 64)
}
