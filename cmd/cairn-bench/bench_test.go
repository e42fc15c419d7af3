package main

import (
	"bytes"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/cmd/internal/workload"
)

func TestRatiosFavorTheBetterSide(t *testing.T) {
	for _, test := range []struct {
		measure measure
		want    []string
	}{
		{
			measure{name: "time", target: 4, figures: [sides][]float64{{2, 4, 3}, {0.5, 0.5, 0.5}}, reference: []float64{0.0002}},
			[]string{"time", "3.00 s", "500 ms", "6.00x", "4.00 to 8.00", "4x", "DuckDB 200 µs"},
		},
		{
			measure{name: "rate", unit: perSecond, target: 1.5, figures: [sides][]float64{{100, 100}, {110, 130}}, reference: []float64{2000}},
			[]string{"rate", "100/s", "120/s", "1.20x", "1.10 to 1.30", "1.5x, **missed**", "no-op 2,000/s"},
		},
		{
			measure{name: "disk", unit: megabytes, figures: [sides][]float64{{30 << 20}, {60 << 20}}},
			[]string{"disk", "30.0 MB", "60.0 MB", "**0.50x, worse**", "", "", ""},
		},
	} {
		if got := test.measure.cells(); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func exampleResults() results {
	return results{
		{name: "a<b", figures: [sides][]float64{{1}, {2}}},
		{name: "report", analyst: true, figures: [sides][]float64{{32}, {4}}, reference: []float64{2}},
	}
}

func TestTableAndSummary(t *testing.T) {
	const want = `| Work   | PostgreSQL | Cairn  | Ratio            | Beside        |
| ------ | ---------- | ------ | ---------------- | ------------- |
| a<b    | 1.00 s     | 2.00 s | **0.50x, worse** |               |
| report | 32.0 s     | 4.00 s | 8.00x            | DuckDB 2.00 s |
- The geometric mean of all 2 ratios is 2.00x.
- Without the analyst's reports it is 0.50x.
- That of the analyst's 1 reports is 8.00x. They take 2.00 times as long as on DuckDB.
- Cairn is worse, or misses its target, in 1 of the rows.
  - a<b: 0.50x
`
	if got := exampleResults().table(serverSides) + exampleResults().summary(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestChartNamesEachRow(t *testing.T) {
	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(exampleResults().chart(serverSides, "R&D.")), &chart); err != nil {
		t.Fatal(err)
	}
	if want := []string{"0.5x", "1x", "2x", "4x", "8x", "a<b", "0.50x", "report", "8.00x"}; !slices.Equal(chart.Texts[2:], want) {
		t.Errorf("the chart says %q", chart.Texts)
	}
}

func TestEachRowCanBePickedByItsName(t *testing.T) {
	for _, build := range []func(*workload.Shape, int) suite{targetSuite, wideSuite, featureSuite} {
		all := build(workload.History, smallRows)
		for _, name := range all.rowNames() {
			if picked, err := all.only([]string{name}); err != nil || !slices.Equal(picked.rowNames(), []string{name}) {
				t.Errorf("%s picks %q: %v", name, picked.rowNames(), err)
			}
		}
	}
	picked, err := wideSuite(workload.History, smallRows).only([]string{"paging", "latest/cold"})
	if want := []string{"history/packed/paging", "history/cold/latest", "history/clustered/paging"}; !slices.Equal(picked.rowNames(), want) {
		t.Errorf("got %q: %v", picked.rowNames(), err)
	}
}

func TestChangesTakeOtherKeysInEachRound(t *testing.T) {
	b := &bench{dataset: dataset{shape: workload.History, rows: smallRows}}
	loaded, _ := io.ReadAll(b.shape.NewReader(b.rows, b.seed))
	seen := map[string]bool{}
	for round, existingEvery := range []int{1, 1, 10} {
		data, err := b.changes(100, existingEvery, round)
		rows, parseErr := parameters(data)
		if len(rows) != 100 {
			t.Fatalf("%d rows: %v, %v", len(rows), err, parseErr)
		}
		before := len(seen)
		for _, row := range rows {
			if key := bytes.Join(row[:b.shape.KeyColumns()], []byte(",")); bytes.Contains(loaded, key) {
				seen[string(key)] = true
			}
		}
		if got := len(seen) - before; got != 100/existingEvery {
			t.Errorf("round %d has %d loaded keys of its own", round, got)
		}
	}
}

func TestNoOpServerRepeatsItsAnswer(t *testing.T) {
	want := &pgconn.Result{
		FieldDescriptions: []pgconn.FieldDescription{{Name: "n", DataTypeOID: 23}},
		Rows:              [][][]byte{{[]byte("1")}, {nil}}, CommandTag: pgconn.NewCommandTag("SELECT 2"),
	}
	address, stop, err := startNoOp(want)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	conn, err := pgconn.Connect(t.Context(), "postgres://nobody@"+address+"?sslmode=disable")
	if err != nil {
		t.Fatal(err)
	}
	s := &server{conn: conn}
	defer s.disconnect()
	bySimple, err := s.query(t.Context(), "anything")
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range []*pgconn.Result{bySimple, conn.ExecParams(t.Context(), "anything", nil, nil, nil, nil).Read()} {
		if err := compareAnswers([sides][]string{answerLines(want), answerLines(got)}); err != nil {
			t.Error(err)
		}
	}
}

func TestDuckDBMayDifferOnlyInAFloatsLastDigits(t *testing.T) {
	expected := [][][]byte{{[]byte("a,b"), nil, []byte("0.33333333333333333333")}}
	for answer, same := range map[string]bool{
		`"a,b",(null),0.3333333333333333`: true,
		`"a,b",(null),0.3333`:             false,
		`"a,b",,0.3333333333333333`:       false,
		`"a,b",(null)`:                    false,
		``:                                false,
	} {
		if err := compareWithDuckDB(expected, answer); (err == nil) != same {
			t.Errorf("%s: %v", answer, err)
		}
	}
}

func TestPercentiles(t *testing.T) {
	var taken []float64
	for n := 200; n > 0; n-- {
		taken = append(taken, float64(n))
	}
	if got := latencyOf(taken); got != (latency{100.5, 198}) {
		t.Errorf("got %v", got)
	}
}

func TestScaleChecksTheDiskFirst(t *testing.T) {
	if err := checkFreeDisk(t.TempDir(), workload.History, smallRows); err != nil {
		t.Error(err)
	}
	if checkFreeDisk(t.TempDir(), workload.Notes, 1e15) == nil {
		t.Error("exabytes were found free")
	}
}

func TestDigestIgnoresOnlyOrderAndChunking(t *testing.T) {
	of := func(pieces ...string) string {
		var d digest
		for _, piece := range pieces {
			if _, err := d.Write([]byte(piece)); err != nil {
				t.Fatal(err)
			}
		}
		return d.String()
	}
	want := of("a,1\nb,2\n")
	if got := of("b,", "", "2\na", ",1\n"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, other := range []string{"a,2\nb,1\n", "a,1\n", "a,1\nb,2\nb,2\n", "a,1\nb,2\nc"} {
		if of(other) == want {
			t.Errorf("%q has the same digest", other)
		}
	}
}

func TestDifferentAnswersAreCaught(t *testing.T) {
	answers := [][][][]byte{{}, {{nil}}, {{{}}}, {{[]byte("NULL")}}, {{nil}, {nil}}}
	for i, postgres := range answers {
		for j, cairn := range answers {
			err := compareAnswers([sides][]string{answerLines(&pgconn.Result{Rows: postgres}), answerLines(&pgconn.Result{Rows: cairn})})
			if (err == nil) != (i == j) {
				t.Errorf("%q against %q: %v", postgres, cairn, err)
			}
		}
	}
}

func TestParseRate(t *testing.T) {
	if rate, err := parseRate("latency average = 0.2 ms\ntps = 36800.5 (without initial connection time)\n"); rate != 36800.5 {
		t.Errorf("got %v, %v", rate, err)
	}
	if _, err := parseRate("number of clients: 8\n"); err == nil {
		t.Error("a summary without a rate was accepted")
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--rows 0":                 "--rows must be",
		"wide --rounds 0":          "--rounds at least 1",
		"--duration 1500ms":        "whole number of seconds",
		"--only load,nothing":      "nothing matches no row",
		"features --shape nothing": "no shape is named",
		"scale --rows 1000000,5":   "--rows must be",
	} {
		command := newCommand()
		command.SetArgs(strings.Fields(args))
		command.SetErr(io.Discard)
		if err := command.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", args, err)
		}
	}
}
