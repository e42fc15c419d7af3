package session

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/exec/ddl"
	"cairn/exec/derive"
	"cairn/sql/pgerr"
	"cairn/storage/kv/crashtest"
)

// buildScene is a table whose concurrent build of an index waits for a writer.
type buildScene struct {
	t               *testing.T
	disk            *crashtest.FS
	builder, writer testSession
	index           uint32
	outcome         chan error
}

func openOn(t *testing.T, disk vfs.FS) *Engine {
	engine, err := Open("data", Options{FS: disk, Password: "test", Cores: 4})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

func startBuild(t *testing.T) *buildScene {
	s := &buildScene{t: t, disk: crashtest.New(), outcome: make(chan error, 1)}
	engine := openOn(t, s.disk)
	s.builder, s.writer = connect(t, engine), connect(t, engine)
	s.builder.must(s.builder.Query("SET default_transaction_isolation = serializable"))
	s.writer.must(s.writer.Query("CREATE TABLE t (id int PRIMARY KEY, a int); INSERT INTO t VALUES (1, 1), (2, 2)"))
	s.writer.must(s.writer.Query("BEGIN; INSERT INTO t VALUES (3, 3)"))
	go func() { s.outcome <- s.builder.Query("CREATE UNIQUE INDEX CONCURRENTLY t_a ON t (a)") }()
	s.awaitPhase(derive.WaitingToBuild)
	return s
}

func (s *buildScene) awaitPhase(phase derive.Phase) {
	for s.builder.progress.Report().Phase != phase {
		if runtime.Gosched(); len(s.outcome) > 0 {
			s.t.Fatalf("the build ended before %q, with %v", phase, <-s.outcome)
		}
	}
	s.index = s.builder.progress.Report().Index
}

func (s *buildScene) expectOutcome(code pgerr.Code) {
	s.t.Helper()
	if err := <-s.outcome; err == nil || pgerr.From(err).Code != code {
		s.t.Fatalf("the build gave %v, want %s", err, code)
	}
	s.builder.expect("SELECT to_regclass('t_a') IS NULL", "t")
	s.builder.expect("SELECT count(*) FROM pg_stat_progress_create_index", "0")
}

func (s *buildScene) expectNoStorage(in testSession) {
	s.t.Helper()
	view := in.txn.Newest()
	defer view.Release()
	if view.Table(s.index) != nil {
		s.t.Error("the index still has its storage")
	}
}

func TestCanceledBuildLeavesNothing(t *testing.T) {
	s := startBuild(t)
	s.writer.must(s.writer.Query("INSERT INTO t VALUES (4, 4)")) // which keeps the index
	s.builder.Cancel()
	s.expectOutcome(pgerr.QueryCanceled)
	s.writer.must(s.writer.Query("INSERT INTO t VALUES (5, 4); COMMIT"))
	s.builder.must(s.builder.Query("CREATE INDEX CONCURRENTLY t_a ON t (a)"))
	s.builder.expect("SELECT count(*) FROM t WHERE a = 4", "2")
	s.expectNoStorage(s.builder)
}

func TestCrashedBuildLeavesNothing(t *testing.T) {
	s := startBuild(t)
	restarted := connect(t, openOn(t, s.disk.CrashClone(vfs.CrashCloneCfg{RNG: rand.New(rand.NewPCG(1, 1))})))
	restarted.expect("SELECT to_regclass('t_a') IS NULL", "t")
	s.expectNoStorage(restarted)
	s.writer.must(s.writer.Query("COMMIT"))
	s.builder.must(<-s.outcome)
}

func TestBuildFindsADuplicateWrittenBesideIt(t *testing.T) {
	s := startBuild(t)
	late := connect(t, s.writer.engine)
	late.must(late.Query("BEGIN; INSERT INTO t VALUES (4, 1)"))
	s.writer.must(s.writer.Query("COMMIT"))
	s.awaitPhase(derive.WaitingToConfirm)
	if err := s.writer.Query("INSERT INTO t VALUES (5, 2)"); err == nil {
		t.Error("a duplicate got past the index once it had all rows")
	}
	late.must(late.Query("COMMIT"))
	s.expectOutcome(pgerr.UniqueViolation)
	s.expectNoStorage(s.builder)
}

func TestBuildOnSeveralCores(t *testing.T) {
	disk := vfs.NewMem()
	s := connect(t, openOn(t, disk))
	s.must(s.Query(`SET maintenance_work_mem = '1MB'; CREATE TABLE t (id int PRIMARY KEY, a text);
		INSERT INTO t SELECT g, repeat('-', 100) || g::bigint * 7919 % 100000 FROM generate_series(1, 100000) g`))
	s.must(s.Query("CREATE UNIQUE INDEX t_a ON t (a)"))
	s.must(s.Query("UPDATE t SET a = a || 'x' WHERE id % 2 = 0"))
	err := s.engine.Check(context.Background(), func(_ string, finding ddl.Finding) {
		if finding.Fault != nil {
			t.Error(finding.Fault, finding.Fault.Detail)
		}
	})
	s.must(err)

	s.must(s.Query("VACUUM")) // so that the packer has no files of its own
	// Nearly every entry has a key of its own, so only one part meets the clash.
	err = s.Query("CREATE UNIQUE INDEX ON t (replace(a, '-99999', '-99997'))")
	if failure := pgerr.From(err); failure.Code != pgerr.UniqueViolation || !strings.HasSuffix(failure.Detail, "-99997) is duplicated.") {
		t.Errorf("got %v: %s", err, failure.Detail)
	}
	if left, _ := disk.List("data/temp"); len(left) > 0 {
		t.Errorf("temporary files are left: %q", left)
	}
}
