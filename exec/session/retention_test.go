package session

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"cairn/exec/ddl"
	"cairn/storage/txn"
)

func (l *lake) expectSound() {
	l.t.Helper()
	err := l.engine.Check(context.Background(), func(_ string, finding ddl.Finding) {
		if finding.Fault != nil {
			l.t.Errorf("%+v", finding)
		}
	})
	if err != nil {
		l.t.Fatal(err)
	}
}

func TestRowsExpireDailyAndOverACrash(t *testing.T) {
	l := openLake(t, txn.Options{})
	s := connect(t, l.engine)
	l.clock.pass(29 * 24 * time.Hour)
	s.must(s.Query(`CREATE TABLE t__b (at timestamptz PRIMARY KEY) WITH (retain = '1 month', retain_by = 'at');
		CREATE TABLE t__dll (id int PRIMARY KEY, day date) WITH (retain = '36 hours', retain_by = 'day');
		SET cairn.mixed_transactions = on; INSERT INTO t__dll VALUES (1, '2030-03-28'), (2, '2030-03-29');
		INSERT INTO t__b VALUES ('2030-02-27 23:59:59+00'), ('2030-02-28 00:00+00'), ('2030-03-01 00:00+00')`))
	l.clock.pass(23 * time.Hour)
	l.expectNothingDue()
	l.clock.pass(time.Hour)
	// A month before the 31st of March is the 28th of February.
	s.await("SELECT count(*) FROM t__b", "2")
	s.await("SELECT sum(id) FROM t__dll", "2")
	s.await("SELECT min(next_refresh)::date FROM cairn.objects", "2030-04-01")

	l.crash()
	s = connect(t, l.engine)
	l.expectNothingDue()
	l.clock.pass(24 * time.Hour)
	s.await("SELECT count(*) FROM t__b", "1")
	s.await("SELECT count(*) FROM t__dll", "0")
}

func TestExpiryAgreesWithAFilter(t *testing.T) {
	for name, c := range map[string]struct{ kind, key, age, derived string }{
		"by time":       {"b", "at, id", "id", ""},
		"long runs":     {"b", "part, at DESC, id", "id", "CREATE MATERIALIZED VIEW v AS SELECT part, max(id) FROM t__b GROUP BY 1 PRIMARY KEY (part)"},
		"whole pages":   {"b", "id", "id / 64 % 2 * 20000", ""},
		"short runs":    {"b", "id", "id % 7 * 3000", "CREATE INDEX ON t__b (part)"},
		"lagging":       {"dll", "id", "id % 3000 * 7", "CREATE INDEX ON t__dll (part)"},
		"middling runs": {"b", "id", "id % 100 * 200", ""},
		"single rows":   {"dll", "id", "id % 2 * 20000", ""},
		"all too old":   {"b", "id DESC", "20000", ""},
	} {
		t.Run(name, func(t *testing.T) {
			l := openLake(t, txn.Options{PageRows: 64, GenerationBytes: 256 << 10})
			s, table := connect(t, l.engine), "t__"+c.kind
			insert := fmt.Sprintf(`INSERT INTO %s SELECT id, id %% 5, timestamptz '2030-03-01 00:00+00' - (%s) * interval '1 minute'
				FROM generate_series(1, 20000) id`, table, c.age)
			s.must(s.Query(fmt.Sprintf(`SET cairn.rules = off; CREATE TABLE %s (id int, part int, at timestamptz) WITH (key = '%s');
				%s WHERE id %% 1500 <> 0; %s`, table, c.key, insert, c.derived)))
			s.must(s.Query("VACUUM " + table))
			s.must(s.Query(insert + " WHERE id % 1500 = 0; DELETE FROM " + table + " WHERE id % 999 = 0"))
			// These become pages that are too new to be read, over older versions of their rows.
			s.must(s.Query("INSERT INTO " + table + " SELECT id, id % 5, '2030-03-01' FROM generate_series(15001, 17000) id"))
			summary := "SELECT (count(*), sum(id)) FROM " + table
			s.must(s.Query(summary + " WHERE at >= '2030-02-22 00:00+00'"))
			want := string(s.client.text)
			s.must(s.Query("ALTER TABLE " + table + " SET (retain = '1 week', retain_by = 'at')"))
			s.must(s.Query("VACUUM " + table))
			s.expect(summary, want)
			l.expectSound()
		})
	}
}

func TestExpiryKeepsNewPagesAmongOldOnes(t *testing.T) {
	l := openLake(t, txn.Options{GenerationBytes: 16 << 10})
	s := connect(t, l.engine)
	s.must(s.Query(`CREATE TABLE t__dll (id int PRIMARY KEY, at date) WITH (retain = '1 year', retain_by = 'at');
		INSERT INTO t__dll SELECT 2 * i, '2000-01-01' FROM generate_series(1, 10000) i`))
	// These become a run that is too small to be merged. Half of them renew a row, and half lie between two.
	s.must(s.Query("INSERT INTO t__dll SELECT 65 * i, '2030-01-01' FROM generate_series(1, 300) i"))
	s.must(s.Query("VACUUM t__dll"))
	s.expect("SELECT (count(*), min(at)) FROM t__dll", "(300,2030-01-01)")
}

func TestExpiryLeavesWhatAWriterHolds(t *testing.T) {
	l := openLake(t, txn.Options{})
	s, writer := connect(t, l.engine), connect(t, l.engine)
	s.must(s.Query(`CREATE TABLE t__b (id int PRIMARY KEY, at date) WITH (retain = '1 year', retain_by = 'at');
		INSERT INTO t__b SELECT 2 * i, '2000-01-01' FROM generate_series(1, 3000) i`))
	writer.must(writer.Query("BEGIN; UPDATE t__b SET at = '2030-01-01' WHERE id = 1000; INSERT INTO t__b VALUES (2001, '2030-01-01')"))
	s.must(s.Query("VACUUM t__b"))
	s.expect("SELECT array_agg(id) FROM t__b", "{1000}")
	writer.must(writer.Query("COMMIT"))
	s.must(s.Query("VACUUM t__b"))
	s.expect("SELECT array_agg(id ORDER BY id) FROM t__b", "{1000,2001}")
}

func TestExpiryLosesNoFreshWrite(t *testing.T) {
	const rounds, writes = 8, 40
	l := openLake(t, txn.Options{})
	s, writer := connect(t, l.engine), connect(t, l.engine)
	s.must(s.Query(`CREATE TABLE t__b (id int PRIMARY KEY, at date) WITH (retain = '1 year', retain_by = 'at'); CREATE INDEX ON t__b (at)`))
	for round := range rounds {
		s.must(s.Query(fmt.Sprintf("INSERT INTO t__b SELECT %d + 2 * i, '2000-01-01' FROM generate_series(1, 2000) i", 5000*round)))
		var writing sync.WaitGroup
		writing.Go(func() {
			for i := range writes {
				if err := writer.Query(fmt.Sprintf("INSERT INTO t__b VALUES (%d, '2030-01-01')", 5000*round+97*i)); err != nil {
					t.Error(err)
				}
			}
		})
		s.must(s.Query("VACUUM t__b"))
		writing.Wait()
	}
	s.expect("SELECT count(*) FROM t__b", strconv.Itoa(rounds*writes))
	l.expectSound()
}

func BenchmarkExpiry(b *testing.B) {
	for _, key := range []string{"at, id", "part, at DESC, id", "id"} {
		for _, statement := range []string{"VACUUM t__b", "DELETE FROM t__b WHERE at < now() - interval '500000 minutes'"} {
			b.Run(key+"/"+statement[:6], func(b *testing.B) {
				s := connect(b, openEngine(b))
				for range b.N {
					b.StopTimer()
					s.must(s.Query(`SET cairn.rules = off; DROP TABLE IF EXISTS t__b;
						CREATE TABLE t__b (id int, part int, at timestamptz) WITH (key = '` + key + `', retain = '500000 minutes', retain_by = 'at');
						INSERT INTO t__b SELECT i::bigint * 7919 % 1000003, i % 500, now() - i * interval '1 minute' FROM generate_series(1, 1000000) i`))
					b.StartTimer()
					s.must(s.Query(statement))
				}
			})
		}
	}
}
