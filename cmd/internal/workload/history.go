package workload

import "math/rand/v2"

// History is the changes to the fields of accounts. They arrive in time order,
// which is no order at all for the key.
var History = &Shape{
	Name:  "history",
	Table: "history__b",
	Columns: []string{
		"account__c    varchar(18) NOT NULL",
		"changed_at__c timestamptz NOT NULL",
		"field__c      varchar(40) NOT NULL",
		"old_value__c  varchar(255)",
		"new_value__c  varchar(255)",
		"amount__c     numeric(18, 2)",
		"changed_by__c varchar(18)",
		"email__c      varchar(80)",
	},
	Key: "account__c, changed_at__c, field__c",
	Reports: []Report{
		{"by field", `SELECT field__c, count(*), sum(amount__c) FROM history__b GROUP BY 1 ORDER BY 1`, 20},
		{"by month", `SELECT date_trunc('month', changed_at__c), count(*), avg(amount__c) FROM history__b
			WHERE field__c = 'Amount' GROUP BY 1 ORDER BY 1`, 10},
		{"top users", `SELECT changed_by__c, sum(amount__c) FROM history__b GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`, 10},
	},
	Indexed: "email__c", Grouped: "field__c", Summed: "amount__c",
	Secondary: `SELECT * FROM history__b WHERE email__c = 'user' || :n || '@example.com'`,
	Latest:    `SELECT * FROM history__b WHERE account__c = '00' || :id ORDER BY account__c DESC, changed_at__c DESC LIMIT 1`,
	Prefix:    `SELECT * FROM history__b WHERE account__c = '00' || :id ORDER BY account__c, changed_at__c`,
	Upsert: `INSERT INTO history__b
		VALUES ('00' || :id, now(), 'Amount', '100', '200', 12.50, '005000000000000001', 'user' || :n || '@example.com')
		ON CONFLICT (account__c, changed_at__c, field__c) DO UPDATE SET new_value__c = excluded.new_value__c`,
	Variables: accountAndAddress,
	generator: func(rows int, random *rand.Rand) func([]byte) []byte {
		return generateHistory(rows, random, func(r *row) *row { return r.id("001", accountsIn(rows)) })
	},
}

// trackedFields is in order of how often each changes.
var trackedFields = []struct {
	name  string
	value func(r *row) *row
}{
	{"Amount", func(r *row) *row { return r.number(100 * r.random.IntN(5000)) }},
	{"StageName", (*row).stage},
	{"CloseDate", (*row).date},
	{"OwnerId", (*row).user},
	{"Description", (*row).remark},
	{"Probability", func(r *row) *row { return r.number(10 * r.random.IntN(11)) }},
	{"NextStep", (*row).remark},
	{"Type", (*row).stage},
}

func generateHistory(rows int, random *rand.Rand, account func(*row) *row) func([]byte) []byte {
	changedAt := newClock(rows)
	return lines(random, func(r *row) {
		field := trackedFields[min(random.IntN(len(trackedFields)), random.IntN(len(trackedFields)))]
		account(r).next().instant(changedAt.tick(random)).next().text(field.name)
		for range 2 { // the old value and the new, one in ten NULL
			if r.next(); random.IntN(10) > 0 {
				field.value(r)
			}
		}
		r.next().amount(50_000).next().user()
		r.next().text("user").number(1 + random.IntN(addressesIn(rows))).text("@example.com")
	})
}

// addressesIn is the number of email addresses that gives each about five rows.
func addressesIn(rows int) int { return max(rows/5, 1) }

func accountAndAddress(rows int) []Variable {
	return []Variable{accountVariable(rows), between("n", 1, int64(addressesIn(rows)))}
}

func (r *row) stage() *row { return r.oneOf(stages) }

// remark writes four words with a comma, and so in quotes.
func (r *row) remark() *row {
	return r.text(`"`).oneOf(words).text(" ").oneOf(words).text(", ").oneOf(words).text(" ").oneOf(words).text(`"`)
}
