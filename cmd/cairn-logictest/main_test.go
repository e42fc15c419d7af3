package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cairn/compat/clients/cairntest"
)

// Each record that is marked "wrong" must be reported, and no other.
const sample = `hash-threshold 8

statement ok
CREATE TABLE t (a int, b text)

statement ok
INSERT INTO t VALUES (10, ''), (9, NULL)

statement error
SELECT nothing

statement error # wrong
SELECT 1

query IT rowsort
SELECT * FROM t
----
10
(empty)
9
NULL

query IRI valuesort label-1
SELECT -2.9, 1.5, true
----
3 values hashing to HASH

query I nosort label-1 # wrong
SELECT 1
----
1

query I nosort
SELECT a FROM t WHERE false
----

onlyif mysql # DIV is its own
query I nosort
SELECT 4 DIV 2
----
2

skipif postgresql
halt

skipif mysql
query I nosort label-2 # wrong
SELECT 4 / 2
----
3

halt

statement ok
SELECT nothing
`

func TestReportsExactlyTheWrongRecords(t *testing.T) {
	dir := t.TempDir()
	hash := hashOf([]string{"-2", "1", "1.500"})
	text := strings.Replace(sample, "3 values hashing to HASH", hash, 1)
	if err := os.WriteFile(filepath.Join(dir, "sample.test"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	o := options{shownFailures: 9, runOnCairn: func(ctx context.Context, records []record) ([]outcome, error) {
		return runOnServer(ctx, cairntest.Start(t).URL, records)
	}}
	files, _ := findFiles([]string{dir})
	if err := o.run(t.Context(), files, &out); err == nil || err.Error() != "3 of 9 records failed" {
		t.Errorf("got %v after\n%s", err, &out)
	}
	want := []string{"test:12:", "test:28:", "test:47:"}
	if got := regexp.MustCompile(`test:\d+:`).FindAllString(out.String(), -1); !slices.Equal(got, want) {
		t.Errorf("got failures at %v, want %v", got, want)
	}
}

func FuzzParseRecords(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		records, _ := parseRecords(text)
		if !slices.IsSortedFunc(records, func(a, b record) int { return a.line - b.line }) {
			t.Error("the records are out of order")
		}
	})
}
