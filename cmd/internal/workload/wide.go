package workload

import (
	"fmt"
	"math/rand/v2"
)

// Wide is snapshots of accounts with 140 custom fields, most of them empty.
var Wide = &Shape{
	Name:  "wide",
	Table: "snapshot__b",
	Columns: append([]string{
		"account__c  varchar(18) NOT NULL",
		"taken_at__c timestamptz NOT NULL",
	}, customColumns()...),
	Key: "account__c, taken_at__c",
	Reports: []Report{
		{"by stage", `SELECT custom0__c, count(*), sum(custom1__c) FROM snapshot__b GROUP BY 1 ORDER BY 1`, 20},
		{"by month", `SELECT date_trunc('month', taken_at__c), count(custom138__c), avg(custom137__c) FROM snapshot__b
			WHERE custom0__c = 'Proposal' GROUP BY 1 ORDER BY 1`, 10},
		{"top users", `SELECT custom3__c, sum(custom1__c) FROM snapshot__b GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`, 10},
	},
	Indexed: "custom1__c", Grouped: "custom0__c", Summed: "custom1__c",
	Secondary: `SELECT * FROM snapshot__b WHERE custom1__c = :id::bigint % 50000`,
	Latest:    `SELECT * FROM snapshot__b WHERE account__c = '00' || :id ORDER BY account__c DESC, taken_at__c DESC LIMIT 1`,
	Prefix:    `SELECT * FROM snapshot__b WHERE account__c = '00' || :id ORDER BY account__c, taken_at__c`,
	Upsert: `INSERT INTO snapshot__b (account__c, taken_at__c, custom0__c, custom1__c) VALUES ('00' || :id, now(), 'Proposal', 12.50)
		ON CONFLICT (account__c, taken_at__c) DO UPDATE SET custom1__c = excluded.custom1__c`,
	Variables: func(rows int) []Variable { return []Variable{accountVariable(rows)} },
	generator: generateWide,
}

const customFieldCount = 140

// The custom fields take these kinds in turn.
var customKinds = []struct {
	sqlType string
	value   func(r *row) *row
}{
	{"varchar(40)", (*row).stage},
	{"numeric(18, 2)", func(r *row) *row { return r.amount(50_000) }},
	{"date", (*row).date},
	{"varchar(18)", (*row).user},
}

func customColumns() (columns []string) {
	for i := range customFieldCount {
		columns = append(columns, fmt.Sprintf("custom%d__c %s", i, customKinds[i%len(customKinds)].sqlType))
	}
	return columns
}

func generateWide(rows int, random *rand.Rand) func([]byte) []byte {
	takenAt := newClock(rows)
	return lines(random, func(r *row) {
		r.id("001", accountsIn(rows)).next().instant(takenAt.tick(random))
		for i := range customFieldCount {
			// The first few are always filled, and later ones ever more rarely.
			if r.next(); random.IntN(i+1) < len(customKinds) {
				customKinds[i%len(customKinds)].value(r)
			}
		}
	})
}
