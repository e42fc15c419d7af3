package workload

import (
	"crypto/md5"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
)

// Events is clicks under a uuid key. Row n has the MD5 of n, which is as scattered
// as a random uuid and lets pgbench, which knows only numbers, name a row.
var Events = &Shape{
	Name:  "events",
	Table: "event__b",
	Columns: []string{
		"id__c      uuid NOT NULL",
		"at__c      timestamptz",
		"visit__c   bigint",
		"page__c    varchar(40)",
		"user__c    varchar(18)",
		"revenue__c numeric(12, 2)",
	},
	Key: "id__c",
	Reports: []Report{
		{"by page", `SELECT page__c, count(*), sum(revenue__c) FROM event__b GROUP BY 1 ORDER BY 1`, 20},
		{"by month", `SELECT date_trunc('month', at__c), count(*), avg(revenue__c) FROM event__b
			WHERE page__c = 'pricing' GROUP BY 1 ORDER BY 1`, 10},
		{"top users", `SELECT user__c, sum(revenue__c) FROM event__b GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`, 10},
	},
	Indexed: "visit__c", Grouped: "page__c", Summed: "revenue__c",
	Secondary: `SELECT * FROM event__b WHERE visit__c = :n`,
	Latest:    `SELECT * FROM event__b WHERE id__c = md5(:row::text)::uuid`,
	Prefix:    `SELECT * FROM event__b WHERE id__c >= md5(:row::text)::uuid ORDER BY id__c LIMIT 100`,
	Upsert: `INSERT INTO event__b VALUES (md5(:row::text)::uuid, now(), :n, 'pricing', '005000000000000001', 12.50)
		ON CONFLICT (id__c) DO UPDATE SET page__c = excluded.page__c, revenue__c = excluded.revenue__c`,
	Variables: func(rows int) []Variable {
		return []Variable{between("row", 1, int64(rows)), between("n", 1, int64(addressesIn(rows)))}
	},
	generator: generateEvents,
}

func generateEvents(rows int, random *rand.Rand) func([]byte) []byte {
	at, made := newClock(rows), int64(0)
	return lines(random, func(r *row) {
		made++
		r.uuidOf(made).next().instant(at.tick(random)).next().number(1 + random.IntN(addressesIn(rows)))
		r.next().oneOf(words).next().user().next().amount(500)
	})
}

func (r *row) uuidOf(n int64) *row {
	var digits [20]byte
	sum, start := md5.Sum(strconv.AppendInt(digits[:0], n, 10)), 0
	for _, end := range []int{4, 6, 8, 10, 16} {
		if start > 0 {
			r.text("-")
		}
		r.buf, start = hex.AppendEncode(r.buf, sum[start:end]), end
	}
	return r
}
