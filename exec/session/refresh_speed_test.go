package session

import (
	"fmt"
	"testing"
)

const benchedLakeRows = 1_000_000

// lakeOfHistory returns a session with an empty data lake object, and rows for it in history__b.
func lakeOfHistory(b *testing.B, indexed ...string) testSession {
	s := fieldHistory(b, benchedLakeRows)
	s.must(s.Query("SET cairn.rules = off; CREATE TABLE lake__dll (LIKE history__b INCLUDING ALL)"))
	for _, column := range indexed {
		s.must(s.Query(fmt.Sprintf("CREATE INDEX %s ON lake__dll (%[1]s) WITH (refresh = 'manual')", column)))
	}
	return s
}

func BenchmarkLoadLake(b *testing.B) {
	for _, indexed := range [][]string{nil, {"old", "amount", "email"}} {
		b.Run(fmt.Sprint("indexes=", len(indexed)), func(b *testing.B) {
			s := lakeOfHistory(b, indexed...)
			for b.Loop() {
				s.must(s.Query("BEGIN; INSERT INTO lake__dll SELECT * FROM history__b; ROLLBACK"))
			}
		})
	}
}

func BenchmarkRefreshIndex(b *testing.B) {
	s := lakeOfHistory(b, "email")
	for _, sql := range []string{
		"INSERT INTO lake__dll SELECT * FROM history__b", "REINDEX INDEX email", "VACUUM",
		"UPDATE lake__dll SET email = 'x' || email WHERE extract(epoch FROM at) % 100 = 0",
	} {
		s.must(s.Query(sql))
	}
	for name, sql := range map[string]string{"build": "REINDEX INDEX email", "hundredth": "CALL cairn.refresh_index('email')"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.must(s.Query("BEGIN; " + sql + "; ROLLBACK"))
			}
		})
	}
}
