package workload

import "math/rand/v2"

// Records is archived cases under random record ids, which share no prefix and
// compress badly. One in fifty has a long text of several lines.
var Records = &Shape{
	Name:  "records",
	Table: "case_archive__b",
	Columns: []string{
		"id__c          varchar(18) NOT NULL",
		"contact__c     varchar(18)",
		"owner__c       varchar(18)",
		"stage__c       varchar(40)",
		"opened_on__c   date",
		"escalated__c   boolean",
		"cost__c        numeric(18, 2)",
		"description__c text",
	},
	Key: "id__c",
	Reports: []Report{
		{"by stage", `SELECT stage__c, count(*), sum(cost__c) FROM case_archive__b GROUP BY 1 ORDER BY 1`, 20},
		{"by day", `SELECT opened_on__c, count(*), avg(cost__c) FROM case_archive__b WHERE escalated__c GROUP BY 1 ORDER BY 1`, 10},
		{"top owners", `SELECT owner__c, sum(cost__c) FROM case_archive__b GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`, 10},
	},
	Indexed: "contact__c", Grouped: "stage__c", Summed: "cost__c",
	Secondary: `SELECT * FROM case_archive__b WHERE contact__c >= '003' || :id ORDER BY contact__c LIMIT 5`,
	Latest:    `SELECT * FROM case_archive__b WHERE id__c <= '500' || :id ORDER BY id__c DESC LIMIT 1`,
	Prefix:    `SELECT * FROM case_archive__b WHERE id__c >= '500' || :id ORDER BY id__c LIMIT 100`,
	Upsert: `INSERT INTO case_archive__b (id__c, stage__c, cost__c) VALUES ('500' || :id || 'Upsert', 'Proposal', 12.50)
		ON CONFLICT (id__c) DO UPDATE SET cost__c = excluded.cost__c`,
	Variables: func(int) []Variable { return []Variable{between("id", lowestSerial, lowestSerial+serials-1)} },
	generator: generateRecords,
}

// An id starts with a serial of nine digits, so that pgbench can aim between
// two. Steps that share no factor with their number reach each serial once.
const (
	lowestSerial = 100_000_000
	serials      = 900_000_000
	serialStep   = 556_230_587
)

func generateRecords(_ int, random *rand.Rand) func([]byte) []byte {
	serial := random.IntN(serials)
	return lines(random, func(r *row) {
		serial = (serial + serialStep) % serials
		r.text("500").number(lowestSerial + serial).base62(6).next().text("003").base62(15)
		r.next().user().next().stage().next().date()
		r.next().oneOf([]string{"true", "false", "false", "false"}).next().amount(5000).next()
		if random.IntN(50) == 0 {
			r.longText()
		} else {
			r.remark()
		}
	})
}

func (r *row) base62(length int) *row {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for range length {
		r.buf = append(r.buf, alphabet[r.random.IntN(len(alphabet))])
	}
	return r
}

// longText writes up to about 5 KB, with line breaks and quotes.
func (r *row) longText() {
	separators := []string{" ", " ", " ", " ", " ", ", ", ".\n", ` ""`}
	r.text(`"`)
	for range 50 + r.random.IntN(550) {
		r.oneOf(words).oneOf(separators)
	}
	r.text(`"`)
}
