package exec_test

import (
	"testing"

	"cairn/exec"
	"cairn/exec/eval"
	"cairn/sql/types"
)

// The queries hold ten times their budget. Their calls of abs, which they make
// while they read their inputs, are where the test looks at the heap.
func TestSpillingStaysWithinMemory(t *testing.T) {
	const (
		memoryBytes = 8 << 20
		rows        = `(SELECT g * 7919 % 42000 AS k, repeat(abs(g) % 10 || 'x', 1000) AS pad FROM generate_series(1, 42000) g OFFSET 0)`
		longRows    = `(SELECT repeat(abs(g) % 10 || 'x', 50000) AS pad, g AS k FROM generate_series(1, 840) g OFFSET 0)`
	)
	f := newFixture(t)
	for name, test := range map[string]struct {
		sql  string
		rows int
	}{
		"Sort":         {`SELECT * FROM ` + rows + ` a ORDER BY k`, 42000},
		"SortLongRows": {`SELECT * FROM ` + longRows + ` a ORDER BY -k`, 840},
		"Join":         {`SELECT * FROM ` + rows + ` a FULL JOIN ` + rows + ` b USING (k)`, 42000},
		"Window":       {`SELECT lag(pad, 20000) OVER () FROM ` + rows + ` a`, 42000},
	} {
		t.Run(name, func(t *testing.T) {
			var peak int64
			stmt := f.plan(t, test.sql)
			calls, yielded, before := 0, 0, liveBytes()
			sample := func() {
				if calls++; calls%11 == 0 {
					peak = max(peak, liveBytes()-before)
				}
			}
			executor := exec.New(intercept(stmt, sample))
			err := eachBatch(executor, f.run(t.Context(), 1, memoryBytes), func(batch *types.Batch) {
				yielded += batch.Rows
				sample()
			})
			if err != nil || yielded != test.rows {
				t.Fatalf("got %d rows and error %v, want %d rows", yielded, err, test.rows)
			}
			// A budget this small has no room for the batch that comes in and the one that goes out.
			if limit := int64(memoryBytes + 2*eval.BatchBytes); peak == 0 || peak > limit {
				t.Errorf("the heap grew by %d bytes, want at most %d", peak, limit)
			}
		})
	}
}
