package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	// endOfAnswer is printed after each statement. No row of a report looks like it.
	endOfAnswer = "-- end --\n"
	duckDBNull  = "(null)"
)

// duckDB is DuckDB's shell, which takes statements on one pipe and answers in CSV on another.
type duckDB struct {
	version string
	shell   *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	errors  strings.Builder
}

func startDuckDB(ctx context.Context, path, dir string) (*duckDB, error) {
	d := &duckDB{shell: exec.CommandContext(ctx, path, "-init", os.DevNull, "-batch", "-bail", "-csv", "-noheader",
		"-nullvalue", duckDBNull, filepath.Join(dir, "duckdb"))}
	d.shell.Stderr = &d.errors
	out, err := d.shell.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if d.in, err = d.shell.StdinPipe(); err != nil {
		return nil, err
	}
	if err := d.shell.Start(); err != nil {
		return nil, fmt.Errorf("could not start DuckDB: %w", err)
	}
	d.out = bufio.NewReader(out)
	version, err := d.query("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'; SELECT version()")
	d.version = strings.TrimPrefix(strings.TrimSpace(version), "v")
	return d, err
}

func (d *duckDB) stop() {
	_ = d.in.Close()
	_ = d.shell.Wait() // what it wrote to stderr says more than the status
}

// query returns what statements print. The shell ends at the first error.
func (d *duckDB) query(sql string) (string, error) {
	var answer strings.Builder
	_, err := fmt.Fprintf(d.in, "%s;\n.print '%s'\n", sql, strings.TrimSpace(endOfAnswer))
	for err == nil {
		var line string
		if line, err = d.out.ReadString('\n'); line == endOfAnswer {
			return answer.String(), nil
		}
		answer.WriteString(line)
	}
	d.stop()
	return "", fmt.Errorf("DuckDB failed on %s: %w\n%s", sql, err, &d.errors)
}

// ensureInDuckDB gives DuckDB the rows in key order, as Cairn has them, and no index, which no report would use.
func (b *bench) ensureInDuckDB() error {
	if b.inDuckDB {
		return nil
	}
	b.announce("loading %s into DuckDB", b.shape.Name)
	b.inDuckDB = true
	_, err := b.duckDB.query(fmt.Sprintf(`%s;
		INSERT INTO %s FROM read_csv(%s, header = true, all_varchar = true, delim = ',', quote = '"', escape = '"') ORDER BY %s;
		CHECKPOINT`, b.shape.CreateUnkeyed(), b.shape.Table, literal([]byte(b.dataPath())), b.keyInItsTypes()))
	return err
}

// keyInItsTypes casts the key's fields, which DuckDB reads as text.
func (b *bench) keyInItsTypes() string {
	fields := b.shape.ColumnNames()[:b.shape.KeyColumns()]
	for i := range fields {
		fields[i] += "::" + b.shape.ColumnType(i)
	}
	return strings.Join(fields, ", ")
}

// reportOnDuckDB compares DuckDB's answer with Cairn's, which also warms it, and then times it.
func (b *bench) reportOnDuckDB(ctx context.Context, m *measure, sql string) error {
	if err := b.ensureInDuckDB(); err != nil {
		return err
	}
	expected, err := b.cairn().query(ctx, sql)
	if err != nil {
		return err
	}
	answer, err := b.duckDB.query(sql)
	if err != nil {
		return err
	}
	if err := compareWithDuckDB(expected.Rows, answer); err != nil {
		return fmt.Errorf("DuckDB's answer to %s differs: %w", sql, err)
	}
	for range b.rounds {
		seconds, err := b.timeQuery(func() error {
			_, err := b.duckDB.query(sql)
			return err
		})
		if err != nil {
			return err
		}
		m.reference = append(m.reference, seconds)
		b.announce("%-10s  %s: %s", "DuckDB", m.name, m.unit.format(seconds))
	}
	return nil
}

func compareWithDuckDB(expected [][][]byte, answer string) error {
	rows, err := csv.NewReader(strings.NewReader(answer)).ReadAll()
	if err != nil {
		return err
	}
	if len(rows) != len(expected) {
		return fmt.Errorf("expected %d rows, and got %d", len(expected), len(rows))
	}
	for i, row := range rows {
		if !slices.EqualFunc(expected[i], row, sameValue) {
			return fmt.Errorf("expected %q, and got %q", expected[i], row)
		}
	}
	return nil
}

// sameValue lets a fraction differ in its last digits, since DuckDB's avg is a float.
func sameValue(expected []byte, got string) bool {
	if expected == nil {
		return got == duckDBNull
	}
	x, xErr := strconv.ParseFloat(string(expected), 64)
	y, yErr := strconv.ParseFloat(got, 64)
	return string(expected) == got || xErr == nil && yErr == nil && strings.Contains(got, ".") && math.Abs(x-y) <= 1e-12*math.Abs(x)
}
