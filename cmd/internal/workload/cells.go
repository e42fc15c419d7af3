package workload

import (
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	// idBase plus n, after "00", spells the id of account n. It lets pgbench,
	// which knows only numbers, name an account.
	idBase    = 1_000_000_000_000_000
	userCount = 500
)

var (
	epoch = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

	stages = []string{"Prospecting", "Qualification", "Needs Analysis", "Proposal", "Negotiation", "Closed Won", "Closed Lost"}
	words  = []string{"call", "renewal", "pricing", "legal", "review", "demo", "budget", "approved", "pending", "quarter", "Zürich", "follow-up"}
)

// row builds one line of CSV. Each method adds a cell, or part of one.
type row struct {
	buf    []byte
	random *rand.Rand
}

// lines turns a function that fills a row into one that appends a line.
func lines(random *rand.Rand, fill func(r *row)) func([]byte) []byte {
	r := &row{random: random}
	return func(buf []byte) []byte {
		r.buf = buf
		fill(r)
		return r.buf
	}
}

// next moves on to the next cell.
func (r *row) next() *row { return r.text(",") }

func (r *row) text(s string) *row {
	r.buf = append(r.buf, s...)
	return r
}

func (r *row) oneOf(choices []string) *row { return r.text(choices[r.random.IntN(len(choices))]) }

func (r *row) number(n int) *row {
	r.buf = strconv.AppendInt(r.buf, int64(n), 10)
	return r
}

// digits writes n with zeros in front.
func (r *row) digits(n, width int) *row {
	r.text("000000000000000"[:width])
	for i := len(r.buf) - 1; n > 0; i, n = i-1, n/10 {
		r.buf[i] = byte('0' + n%10)
	}
	return r
}

// id writes the 18-character id of one of so many records.
func (r *row) id(prefix string, count int) *row {
	return r.text(prefix).digits(1+r.random.IntN(count), 15)
}

func (r *row) user() *row { return r.id("005", userCount) }

// amount writes a number below limit, with two decimals.
func (r *row) amount(limit int) *row {
	return r.number(r.random.IntN(limit)).text(".").digits(r.random.IntN(100), 2)
}

func (r *row) date() *row {
	return r.number(epoch.Year()+r.random.IntN(6)).text("-").digits(1+r.random.IntN(12), 2).text("-").digits(1+r.random.IntN(28), 2)
}

// instant writes the time so many milliseconds after the epoch, in ISO 8601.
func (r *row) instant(millis int64) *row {
	r.buf = time.UnixMilli(epoch.UnixMilli()+millis).UTC().AppendFormat(r.buf, time.RFC3339)
	r.buf = r.buf[:len(r.buf)-len("Z")]
	return r.text(".").digits(int(millis%1000), 3).text("Z")
}

// clock gives rising times at uneven steps, which cover about five years.
type clock struct{ millis, maxStep int64 }

const fiveYearsMillis = 5 * 365 * 24 * 3600 * 1000

func newClock(rows int) clock { return clock{maxStep: max(2*fiveYearsMillis/int64(rows), 1)} }

func (c *clock) tick(random *rand.Rand) int64 {
	c.millis += 1 + random.Int64N(c.maxStep)
	return c.millis
}

// accountsIn is the number of accounts that gives each about a hundred rows.
func accountsIn(rows int) int { return max(rows/100, 1) }

func accountVariable(rows int) Variable {
	return between("id", idBase+1, idBase+int64(accountsIn(rows)))
}
