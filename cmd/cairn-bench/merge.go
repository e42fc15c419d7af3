package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// merge loads a tenth as many rows again into the filled and indexed table. A tenth
// of those have keys that exist.
func (b *bench) merge(ctx context.Context) error {
	if err := b.ensureIndex(ctx); err != nil {
		return err
	}
	m, rows := b.results.add("load into the filled and indexed table", seconds, 3), max(b.rows/10, 1)
	for round := range b.rounds {
		path, err := b.writeChanges(rows, 10, round)
		if err != nil {
			return err
		}
		for turn := range sides {
			s := b.servers[(round+turn)%sides]
			if err := b.time(m, s, func() error { return b.mergeFile(ctx, s, path, rows) }); err != nil {
				return err
			}
			if err := s.exec(ctx, s.settle...); err != nil {
				return err
			}
		}
	}
	return b.checkRows(ctx)
}

// mergeFile is COPY on Cairn. PostgreSQL needs a staging table to do the same.
func (b *bench) mergeFile(ctx context.Context, s *server, path string, rows int) error {
	if s == b.servers[cairnSide] {
		return copyFile(ctx, s, b.shape, path, rows)
	}
	if err := s.exec(ctx, "CREATE TEMPORARY TABLE staging (LIKE "+b.shape.Table+")"); err != nil {
		return err
	}
	if err := copyFile(ctx, s, b.shape.As("staging"), path, rows); err != nil {
		return err
	}
	var merges []string
	for _, name := range b.shape.ColumnNames()[b.shape.KeyColumns():] {
		merges = append(merges, fmt.Sprintf("%[1]s = coalesce(excluded.%[1]s, stored.%[1]s)", name))
	}
	return s.exec(ctx, fmt.Sprintf("INSERT INTO %s AS stored SELECT * FROM staging ORDER BY %s ON CONFLICT (%[2]s) DO UPDATE SET %s",
		b.shape.Table, b.shape.Key, strings.Join(merges, ", ")), "DROP TABLE staging")
}

// writeChanges makes a file of new rows, different in each round. One in every so
// many takes its key from the loaded rows, at even steps through them.
func (b *bench) writeChanges(rows, existingEvery, round int) (path string, err error) {
	file, err := os.Create(filepath.Join(b.dir, "changes.csv"))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Sync(), file.Close()) }()
	// A shape draws from as many accounts as suit its size, so the new rows are a
	// sample of another table as large.
	loaded, other := csv.NewReader(b.shape.NewReader(b.rows, b.seed)), csv.NewReader(b.shape.NewReader(b.rows, b.seed+1+uint64(round)))
	loaded.ReuseRecord, other.ReuseRecord = true, true
	out, step := csv.NewWriter(file), b.rows/rows
	for line := 0; line <= rows*step; line++ {
		old, oldErr := loaded.Read()
		row, err := other.Read()
		if err = errors.Join(oldErr, err); err != nil {
			return "", err
		}
		if line%(step*existingEvery) == 0 {
			copy(row, old[:b.shape.KeyColumns()])
		}
		if line%step == 0 {
			if err := out.Write(row); err != nil {
				return "", err
			}
		}
	}
	out.Flush()
	return file.Name(), out.Error()
}
