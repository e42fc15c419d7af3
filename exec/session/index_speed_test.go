package session

import (
	"fmt"
	"strconv"
	"testing"
)

// fieldHistory returns a session with a packed big object of so many rows.
func fieldHistory(b testing.TB, rows int) testSession {
	engine, err := Open(b.TempDir(), Options{Password: "test"})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = engine.Close() })
	s := connect(b, engine)
	s.must(s.Query(`CREATE TABLE history__b (account varchar(18), at timestamptz, field varchar(40), old varchar(255),
		amount numeric(18, 2), email varchar(80), PRIMARY KEY (account, at, field))`))
	s.must(s.Query("INSERT INTO history__b " + historyRows(1, rows, rows)))
	s.must(s.Query("VACUUM"))
	return s
}

// historyRows is a query of some rows of a history that has about total.
func historyRows(first, last, total int) string {
	return fmt.Sprintf(`SELECT '00' || 1000000000000000 + g::bigint * g %% 999983 %% %[3]d, to_timestamp(16e8 + g * 7), 'Field' || g %% 8,
		(g %% 5000)::text, g %% 50000 / 100.0, 'user' || g::bigint * g %% 1999993 %% %[4]d || '@example.com' FROM generate_series(%[1]d, %[2]d) g`,
		first, last, total/100+1, total/5+1)
}

func BenchmarkCreateIndex(b *testing.B) {
	s := fieldHistory(b, 1_000_000)
	for b.Loop() {
		s.must(s.Query("BEGIN; CREATE INDEX ON history__b (email); ROLLBACK"))
	}
}

func BenchmarkMergeIntoIndexedTable(b *testing.B) {
	s := fieldHistory(b, 900_000)
	s.must(s.Query("CREATE INDEX ON history__b (email)"))
	s.must(s.Query("CREATE TABLE incoming (account, at, field, old, amount, email) AS " + historyRows(890_001, 990_000, 900_000) + "; UPDATE incoming SET email = 'x' || email"))
	for b.Loop() {
		s.must(s.Query("BEGIN; INSERT INTO history__b SELECT * FROM incoming; ROLLBACK"))
	}
}

func BenchmarkUpsert(b *testing.B) {
	for _, setup := range []string{"", "CREATE INDEX ON history__b (email)"} {
		b.Run(fmt.Sprint("indexed=", setup != ""), func(b *testing.B) {
			s := fieldHistory(b, 50_000)
			s.must(s.Query(setup + "; SELECT 1"))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				n := strconv.Itoa(i * 7919 % 500)
				s.must(s.Query(`INSERT INTO history__b VALUES ('001000000000000` + n + `', now(), 'Amount', '100', 12.50, 'user` + n + `@example.com')
					ON CONFLICT (account, at, field) DO UPDATE SET old = excluded.old`))
			}
		})
	}
}
