package dataloader

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// manyRows fills several of the scanner's buffers. Only its last row settles the order of dates.
func manyRows(rows int) string {
	var file strings.Builder
	file.WriteString("k,day,note\r\n")
	for k := range rows - 1 {
		fmt.Fprintf(&file, "%d,01/02/2024,\"a \"\"quoted\"\"\r\nnote\"\r\n", k)
	}
	return file.String() + "-1,13/02/2024,\r\n"
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // a Buffer takes every write
	_ = w.Close()
	return packed.Bytes()
}

func TestAStreamIsReadAgain(t *testing.T) {
	s := newSite(t)
	s.sql("CREATE TABLE t (k int PRIMARY KEY CHECK (k % 5000 <> 4999), day date, note text)")
	r, err := s.load("t", bytes.NewReader(gzipped(manyRows(20000))), Options{})
	if err != nil || r.Read != 20000 || r.Written != 19997 || r.Rejected != 3 || r.Examples[2].Line != 2*14999+2 {
		t.Fatalf("%+v, %v", r, err)
	}
	want := "2024-02-01 | 16 | 19996\n2024-02-13 | NULL | 1\n"
	if got := s.sql("SELECT day, length(note), count(*) FROM t GROUP BY 1, 2 ORDER BY 1"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAFailedLoadLeavesNothing(t *testing.T) {
	s := newSite(t)
	s.sql("CREATE TABLE t (k int, day date, note text)")
	file, lost := manyRows(20000), errors.New("lost")
	packed := gzipped(file)
	for want, in := range map[string]io.Reader{
		"unexpected EOF": bytes.NewReader(packed[:len(packed)-100]),
		"lost":           io.MultiReader(strings.NewReader(file), iotest.ErrReader(lost)),
		"--date-order":   strings.NewReader(strings.Replace(file, "13/02", "12/02", 1)),
		"--encoding":     strings.NewReader(file + "1,,\xe9"),
	} {
		if _, err := s.load("t", in, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if got := s.sql("SELECT count(*) FROM t"); got != "0\n" {
		t.Errorf("%s rows were committed", got)
	}
}

func TestAnInterruptedLoadRunsAgain(t *testing.T) {
	s := newSite(t)
	s.sql("CREATE TABLE t (k int, day date, note text)")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := Options{Errors: &s.errors, DateOrder: "dmy", Progress: func(p Progress) {
		if p.Rows > 10000 {
			interrupt()
		}
	}}
	if _, err := Load(ctx, connect(t, s.conn.Config().ConnString()), "t", strings.NewReader(manyRows(20000)), options); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if _, err := s.load("t", strings.NewReader(manyRows(20000)), Options{}); err != nil {
		t.Fatal(err)
	}
	if got := s.sql("SELECT count(*) FROM t"); got != "20000\n" {
		t.Errorf("the table has %s rows", got)
	}
}

func TestRepeatsAreCountedAfterSpilling(t *testing.T) {
	var c repeatCounter
	defer c.close()
	for i := range uint64(30000) {
		// Every other key is one of three, whose buckets spill.
		key := max(i%2*i, i%3)
		if err := c.add(binary.BigEndian.AppendUint64(nil, key)); err != nil {
			t.Fatal(err)
		}
	}
	if repeats, err := c.count(); repeats != 30000-15002 || c.blocks == 0 || err != nil {
		t.Errorf("%d repeats in %d blocks, %v", repeats, c.blocks, err)
	}
}
