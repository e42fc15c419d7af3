package session

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/storage/txn"
)

// No other value starts or ends as these do, so no page stores them in pieces. They are short
// enough to be a page's least or greatest value.
const secret, innocent = "~Zq9-secret-7xK~", "!Jw3-harmless-2m!"

// copiesOf lists the files that hold text, as it is or as a descending key has it. It looks at
// what is there now, and at what a power cut would bring back.
func (l *lake) copiesOf(text string) (paths []string) {
	inverted := []byte(text)
	for i := range inverted {
		inverted[i] = ^inverted[i]
	}
	for _, unsynced := range []int{100, 0} {
		fs := l.fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: unsynced, RNG: rand.New(rand.NewPCG(1, 1))})
		for _, folder := range []string{"data/store/", "data/temp/"} {
			names, _ := fs.List(folder) // the second need not outlast a power cut
			for _, name := range names {
				if content := l.unpacked(fs, folder+name); bytes.Contains(content, []byte(text)) || bytes.Contains(content, inverted) {
					paths = append(paths, folder+name)
				}
			}
		}
	}
	return paths
}

// unpacked returns a file's bytes and, if it is a table of Pebble's, every key and value in it, live or not.
func (l *lake) unpacked(fs vfs.FS, path string) []byte {
	file, err := fs.Open(path)
	if err != nil {
		l.t.Fatal(err)
	}
	content, err := io.ReadAll(file)
	if err = cmp.Or(err, file.Close()); err != nil {
		l.t.Fatal(err)
	}
	var options pebble.Options
	options.EnsureDefaults()
	reader, err := sstable.NewMemReader(slices.Clone(content), options.MakeReaderOptions())
	if err != nil {
		return content // of another kind, or being written
	}
	entries, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		l.t.Fatal(err)
	}
	for entry := entries.First(); entry != nil; entry = entries.Next() {
		value, _, err := entry.Value(nil)
		if err != nil {
			l.t.Fatal(err)
		}
		content = append(append(content, entry.K.UserKey...), value...)
	}
	if err := cmp.Or(entries.Close(), reader.Close()); err != nil {
		l.t.Fatal(err)
	}
	return content
}

func (s testSession) run(script string) {
	s.t.Helper()
	for statement := range strings.SplitSeq(strings.NewReplacer("SECRET", "'"+secret+"'", "INNOCENT", "'"+innocent+"'").Replace(script), ";") {
		if err := s.Query(statement); err != nil {
			s.t.Fatalf("%s: %v", statement, err)
		}
	}
}

func (l *lake) expectErased(s testSession, vacuum string) {
	l.t.Helper()
	if l.copiesOf(secret) == nil {
		l.t.Fatal("the search cannot find the value before it is erased")
	}
	s.client.notices = nil
	s.run(vacuum)
	if copies := l.copiesOf(secret); copies != nil || s.client.notices != nil {
		l.t.Errorf("the value is still in %v, with the notices %q", copies, s.client.notices)
	}
	if l.copiesOf(innocent) == nil {
		l.t.Error("the search cannot find a value that was kept")
	}
}

const (
	erasureTables = `SET cairn.rules = off; CREATE TABLE kept AS SELECT INNOCENT;
		CREATE TABLE t__dll (k text, n int, v text, at date, long text) WITH (key = 'k DESC, n');
		INSERT INTO t__dll SELECT 'k' || i, i, 'v' || i, '2030-01-01' FROM generate_series(1, 600) i`
	erasureDerived = `; CREATE INDEX ON t__dll (v) WITH (refresh = 'manual');
		CREATE INDEX ON t__dll (v DESC) INCLUDE (k) WITH (refresh = 'immediate');
		CREATE MATERIALIZED VIEW by_v AS SELECT k, n, v FROM t__dll PRIMARY KEY (v, k, n); CREATE INDEX ON by_v (n, v);
		CREATE MATERIALIZED VIEW groups AS SELECT v, count(*), max(k) FROM t__dll GROUP BY v PRIMARY KEY (v)`
	secretKey   = "; INSERT INTO t__dll SELECT SECRET, i, SECRET, '2000-01-01', repeat('x', 5000) || SECRET FROM generate_series(1, 300) i"
	secretValue = "; INSERT INTO t__dll VALUES ('k300', 0, SECRET, '2030-01-01')"
)

func TestVacuumFullLeavesNoCopy(t *testing.T) {
	for name, c := range map[string]struct{ write, remove, vacuum string }{
		"delete rows":  {erasureDerived + secretKey, "DELETE FROM t__dll WHERE v = SECRET", "t__dll"},
		"delete range": {secretKey, "DELETE FROM t__dll WHERE k = SECRET", "t__dll"},
		"update":       {secretValue + erasureDerived, "UPDATE t__dll SET v = NULL WHERE n = 0", "t__dll"},
		"overwrite":    {secretValue, "INSERT INTO t__dll VALUES ('k300', 0)", ""},
		"drop column":  {secretValue + erasureDerived, "ALTER TABLE t__dll DROP v CASCADE", "t__dll"},
		"retype":       {secretValue, "ALTER TABLE t__dll ALTER v TYPE int USING 0", "t__dll"},
		"truncate":     {secretKey + erasureDerived, "TRUNCATE t__dll", "t__dll"},
		"drop table":   {secretKey + erasureDerived, "DROP TABLE t__dll CASCADE", ""},
		"expire":       {secretKey + erasureDerived, "ALTER TABLE t__dll SET (retain = '1 year', retain_by = 'at')", "t__dll"},
	} {
		for _, packed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/packed=", packed), func(t *testing.T) {
				l := openLake(t, txn.Options{PageRows: 100, SegmentBytes: 4 << 10, FoldStepRows: 400})
				s := connect(t, l.engine)
				if s.run(erasureTables + c.write); packed {
					s.run("VACUUM")
				}
				s.run(c.remove)
				l.expectErased(s, "VACUUM FULL "+c.vacuum)
				l.crash()
				l.expectSound()
			})
		}
	}
}

func TestVacuumFullClearsLogsThatAreReused(t *testing.T) {
	l := openLake(t, txn.Options{})
	s := connect(t, l.engine)
	s.run("CREATE TABLE kept AS SELECT INNOCENT; CREATE TABLE t (v text)")
	// Each VACUUM of so much turns to another log, and leaves the last to be written over.
	for range 4 {
		s.run("INSERT INTO t SELECT SECRET || repeat('x', 1000) FROM generate_series(1, 300); VACUUM t")
	}
	s.run("TRUNCATE t")
	l.expectErased(s, "VACUUM FULL t")
	for range 4 {
		s.run("INSERT INTO t SELECT repeat('y', 1000) FROM generate_series(1, 300); VACUUM t")
	}
	l.crash()
	connect(t, l.engine).expect("SELECT count(*) FROM t", "1200")
}

func TestVacuumFullSaysWhoHoldsACopy(t *testing.T) {
	for name, c := range map[string]struct{ schema, open, holder string }{
		"the open snapshot": {"; VACUUM", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", "the open snapshot"},
		"of recent rows":    {"", "BEGIN; DECLARE c CURSOR FOR TABLE t__dll; FETCH c", "the open snapshot"},
		"a held cursor":     {"", "DECLARE c CURSOR WITH HOLD FOR TABLE t__dll", "an open cursor"},
		"a writer":          {"; CREATE INDEX ON t__dll (v)", "BEGIN; INSERT INTO t__dll VALUES ('new', 1)", "the open transaction"},
	} {
		t.Run(name, func(t *testing.T) {
			l := openLake(t, txn.Options{})
			s, holder, idle := connect(t, l.engine), connect(t, l.engine), connect(t, l.engine)
			s.run(erasureTables + secretKey + c.schema)
			idle.run("BEGIN; SELECT count(*) FROM t__dll")
			holder.run(c.open)
			s.run("DELETE FROM t__dll WHERE k = SECRET; VACUUM FULL t__dll")
			if want := fmt.Sprintf("%s of process %d may still hold deleted rows", c.holder, holder.pid); !slices.Equal(s.client.notices, []string{want}) {
				t.Errorf("got %q, want %q", s.client.notices, want)
			}
			holder.run("COMMIT; CLOSE ALL")
			s.client.notices = nil
			if s.run("VACUUM FULL t__dll"); l.copiesOf(secret) != nil || s.client.notices != nil {
				t.Errorf("the value is still in %v, with the notices %q", l.copiesOf(secret), s.client.notices)
			}
		})
	}
}
