package main

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestRatiosFavorTheBetterSide(t *testing.T) {
	for _, test := range []struct {
		measure measure
		want    []string
	}{
		{
			measure{"time", seconds, 4, [sides][]float64{{2, 4, 3}, {0.5, 0.5, 0.5}}},
			[]string{"time", "3.00 s", "500.0 ms", "6.00x", "4.00 to 8.00", "4x, met"},
		},
		{
			measure{"rate", perSecond, 1.5, [sides][]float64{{100, 100}, {110, 130}}},
			[]string{"rate", "100/s", "120/s", "1.20x", "1.10 to 1.30", "1.5x, MISSED"},
		},
		{
			measure{"memory", megabytes, 0, [sides][]float64{nil, {3 << 20}}},
			[]string{"memory", "", "3.0 MB", "", "", ""},
		},
	} {
		if got := test.measure.cells(); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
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
	for _, o := range []options{
		{rows: 0, rounds: 1, duration: time.Second},
		{rows: 1, rounds: 0, duration: time.Second},
		{rows: 1, rounds: 1, duration: 1500 * time.Millisecond},
		{rows: 1, rounds: 1, duration: time.Second, only: []string{"load", "nothing"}},
	} {
		if o.check() == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}
