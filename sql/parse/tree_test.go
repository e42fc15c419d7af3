package parse

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
	"google.golang.org/protobuf/proto"

	"cairn/sql/pgerr"
)

// checkTree compares the tree that is read from JSON with the one from protobuf.
// It reports whether there was one.
func checkTree(t *testing.T, sql string) bool {
	t.Helper()
	if new(guard).check(sql) != nil {
		return false
	}
	want, err := pg.Parse(sql)
	if err != nil {
		return false
	}
	text, err := parser.ParseToJSON(sql)
	if err != nil {
		t.Fatalf("%q: %v", sql, err)
	}
	got, ok := readTree(text)
	if ok && !proto.Equal(got, want) {
		t.Errorf("%q: got %v, want %v", sql, got, want)
	}
	return ok
}

func TestTreesOfTheScriptsAreThoseOfProtobuf(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/sql/postgres/*.test")
	read := 0
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for record := range strings.SplitSeq(string(script), "\n\n") {
			if sql, _, _ := strings.Cut(record, "\n----"); len(sql) < 200 && checkTree(t, sql) {
				read++
			}
		}
	}
	if read < 1000 {
		t.Errorf("read only %d trees", read)
	}
}

func TestCopiesOfAnAssignedRowCount(t *testing.T) {
	assign := func(columns int) string {
		return "UPDATE t SET x = 1, (a" + strings.Repeat(", a", columns) + ") = (1" + strings.Repeat(", 1", columns) + ")"
	}
	if _, err := Parse(assign(50)); err != nil {
		t.Error(err)
	}
	if _, err := Parse(assign(5000)); err == nil || pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v", err)
	}
}

func FuzzTree(f *testing.F) {
	f.Add(`SELECT DISTINCT -1, 0, 1.5, '', E'\n\b\x01"\\<é>', B'1', true, false, NULL, $1 FROM a.b c`)
	f.Add(`CREATE TABLE t (a int[] REFERENCES u ON DELETE CASCADE); FETCH ALL c; DROP FUNCTION f()`)
	f.Fuzz(func(t *testing.T, sql string) { checkTree(t, sql) })
}
