package workload

import "math/rand/v2"

// Notes is comments on accounts, each a long text of several lines.
var Notes = &Shape{
	Name:  "notes",
	Table: "note__b",
	Columns: []string{
		"account__c    varchar(18) NOT NULL",
		"written_at__c timestamptz NOT NULL",
		"author__c     varchar(18)",
		"stage__c      varchar(40)",
		"ticket__c     integer",
		"minutes__c    integer",
		"body__c       text",
	},
	Key: "account__c, written_at__c",
	Reports: []Report{
		{"by stage", `SELECT stage__c, count(*), sum(minutes__c) FROM note__b GROUP BY 1 ORDER BY 1`, 20},
		{"search", `SELECT stage__c, count(*) FROM note__b WHERE body__c LIKE '%legal review pending%' GROUP BY 1 ORDER BY 1`, 10},
		{"top authors", `SELECT author__c, sum(length(body__c)) FROM note__b GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`, 10},
	},
	Indexed: "ticket__c", Grouped: "stage__c", Summed: "minutes__c",
	Secondary: `SELECT * FROM note__b WHERE ticket__c = :n`,
	Latest:    `SELECT * FROM note__b WHERE account__c = '00' || :id ORDER BY account__c DESC, written_at__c DESC LIMIT 1`,
	Prefix:    `SELECT * FROM note__b WHERE account__c = '00' || :id ORDER BY account__c, written_at__c`,
	Upsert: `INSERT INTO note__b VALUES ('00' || :id, now(), '005000000000000001', 'Proposal', :n, 15, repeat('call about renewal, ', 130))
		ON CONFLICT (account__c, written_at__c) DO UPDATE SET body__c = excluded.body__c`,
	Variables: accountAndAddress,
	generator: generateNotes,
}

func generateNotes(rows int, random *rand.Rand) func([]byte) []byte {
	writtenAt := newClock(rows)
	return lines(random, func(r *row) {
		r.id("001", accountsIn(rows)).next().instant(writtenAt.tick(random)).next().user().next().stage()
		r.next().number(1 + random.IntN(addressesIn(rows))).next().number(random.IntN(120)).next().longText()
	})
}
