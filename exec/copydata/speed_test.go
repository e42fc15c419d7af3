package copydata

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"cairn/sql/plan"
	"cairn/sql/types"
)

// historyRows returns csv rows of field history, of which some have quotes.
func historyRows(rows int) (dialect, string) {
	d := dialect{options: dialectNamed("csv").options}
	varchar, numeric := types.Varchar.WithMod(4+255), types.Numeric.WithMod(4+(18<<16|2))
	for _, t := range []types.Type{varchar, types.Timestamptz, varchar, varchar, varchar, numeric, varchar, varchar} {
		d.columns = append(d.columns, plan.Result{Name: "c", Type: t})
	}
	random := rand.New(rand.NewPCG(1, 0))
	changes := []string{"Amount,182100,8100", "Amount,,58600", "StageName,Proposal,Needs Analysis", "CloseDate,2023-10-17,2020-06-03",
		`Description,"call legal, Zürich demo","budget review, pending quarter"`}
	var data strings.Builder
	for range rows {
		fmt.Fprintf(&data, "001%015d,%s,%s,%d.%02d,005%015d,user%d@example.com\n", random.IntN(1e5),
			time.UnixMilli(1.6e12+random.Int64N(1e11)).UTC().Format("2006-01-02T15:04:05.000Z"),
			changes[random.IntN(len(changes))], random.IntN(5e4), random.IntN(100), random.IntN(500), random.IntN(2e6))
	}
	return d, data.String()
}

func (d dialect) chunks(data string) (chunks []Chunk) {
	s := NewSplitter(strings.NewReader(data), d.options, "t", d.columns)
	for chunk, err := s.Next(); err == nil; chunk, err = s.Next() {
		chunks = append(chunks, chunk)
	}
	return chunks
}

func parseAll(t testing.TB, p *Parser, chunks []Chunk) {
	for _, chunk := range chunks {
		p.Reset(chunk)
		for batch, err := p.Next(); batch != nil || err != nil; batch, err = p.Next() {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	d, data := historyRows(5000)
	p, chunks := NewParser(d.options, "t", d.columns, types.DefaultEnv()), d.chunks(data)
	if allocations := testing.AllocsPerRun(3, func() { parseAll(t, p, chunks) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkHistory(b *testing.B) {
	const rows = 50_000
	d, data := historyRows(rows)
	run := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
	run("split", func() { d.chunks(data) })

	p, chunks := NewParser(d.options, "t", d.columns, types.DefaultEnv()), d.chunks(data)
	run("parse", func() { parseAll(b, p, chunks) })

	batch, _, err := d.read(strings.NewReader(data), chunkBytes)
	if err != nil {
		b.Fatal(err)
	}
	w, buf := NewWriter(d.options, d.columns, types.DefaultEnv()), []byte(nil)
	run("write", func() {
		w.Start(batch)
		for row := range rows {
			buf = w.AppendRow(buf[:0], row)
		}
	})
}
