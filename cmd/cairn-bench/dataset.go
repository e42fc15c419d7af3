package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"cairn/cmd/internal/workload"
)

// maxBatchRows bounds a batch of new rows.
const maxBatchRows = 50_000

// dataset is the rows in the data file, and what the servers hold of them.
type dataset struct {
	shape *workload.Shape
	rows  int

	condition condition
	indexed   bool
	// joinable says that the tables which the analyst's reports join are there.
	joinable bool
	inDuckDB bool

	// more yields the rows that follow the file's, and batches keeps those that it has yielded.
	more    *workload.Reader
	batches [][]byte
	// taken is how many batches each server has had since its table was made.
	taken map[*server]int
	// writeSeconds is how long each server took over the writes that led to the state.
	writeSeconds map[*server]float64
}

// condition lets a state make use of the table that the last one left.
type condition int

const (
	// spoiled is a table that is absent, or no longer as a load would leave it.
	spoiled condition = iota
	fresh
	settled
)

func (b *bench) dataPath() string { return filepath.Join(b.dir, "data.csv") }

// use makes so many rows of a shape the data set, unless they are.
func (b *bench) use(ctx context.Context, shape *workload.Shape, rows int) error {
	if b.shape == shape && b.rows == rows {
		return nil
	}
	if b.shape != nil {
		if err := b.execOnBoth(ctx, "DROP TABLE IF EXISTS app_user, account, "+b.shape.Table); err != nil {
			return err
		}
	}
	b.announce("generating %s rows of %s", grouped(float64(rows)), shape.Name)
	b.dataset = dataset{
		shape: shape, rows: rows, more: shape.NewReader(rows, b.seed), taken: map[*server]int{}, writeSeconds: map[*server]float64{},
	}
	return writeFile(b.dataPath(), func(file io.Writer) error {
		for ctx.Err() == nil {
			if _, err := io.CopyN(file, b.more, 16<<20); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// writeFile syncs what it writes, or the system would do so during a measurement.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}

func (b *bench) batchRows() int { return min(b.rows/20, maxBatchRows) }

// nextBatch returns rows with new keys, as CSV. Each server gets the same batches in the same order.
func (b *bench) nextBatch(s *server) []byte {
	if b.taken[s] == len(b.batches) {
		batch, _ := io.ReadAll(b.more.Next(b.batchRows())) // a generator does not fail
		b.batches = append(b.batches, batch)
	}
	b.taken[s]++
	b.condition = spoiled
	return b.batches[b.taken[s]-1]
}

// changes returns new rows as CSV, different in each round. One in every so many takes
// its key from the loaded rows, at even steps through them and other ones in each round.
func (b *bench) changes(rows, existingEvery, round int) ([]byte, error) {
	// A shape draws from as many accounts as suit its size, so the new rows are a
	// sample of another table as large.
	loaded, other := csv.NewReader(b.shape.NewReader(b.rows, b.seed)), csv.NewReader(b.shape.NewReader(b.rows, b.seed+1+uint64(round)))
	loaded.ReuseRecord, other.ReuseRecord = true, true
	var data bytes.Buffer
	out, step := csv.NewWriter(&data), b.rows/rows
	for line := -1; line < rows*step; line++ {
		old, oldErr := loaded.Read()
		row, err := other.Read()
		if err = errors.Join(oldErr, err); err != nil {
			return nil, err
		}
		if header := line < 0; !header && line%step != round%step {
			continue
		}
		if line/step%existingEvery == 0 {
			copy(row, old[:b.shape.KeyColumns()])
		}
		if err := out.Write(row); err != nil {
			return nil, err
		}
	}
	out.Flush()
	return data.Bytes(), out.Error()
}

// parameters splits CSV under a header into the values of each row, with nil for NULL.
func parameters(data []byte) (rows [][][]byte, err error) {
	records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, record := range records[1:] {
		values := make([][]byte, len(record))
		for i, cell := range record {
			if cell != "" {
				values[i] = []byte(cell)
			}
		}
		rows = append(rows, values)
	}
	return rows, nil
}

// copyIn runs a COPY that must load so many rows.
func (s *server) copyIn(ctx context.Context, sql string, data io.Reader, rows int) error {
	tag, err := s.conn.CopyFrom(ctx, data, sql)
	if err != nil {
		return s.failed(sql, err)
	}
	return s.checkCount(tag.RowsAffected(), rows)
}

func (s *server) copyFile(ctx context.Context, sql, path string, rows int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return s.copyIn(ctx, sql, file, rows)
}

func (s *server) checkCount(written int64, rows int) error {
	if written != int64(rows) {
		return fmt.Errorf("%s wrote %d of %d rows", s.name, written, rows)
	}
	return nil
}
