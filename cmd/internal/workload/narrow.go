package workload

import "math/rand/v2"

// Narrow is three integers a row, of which a billion fit on a small disk. They
// arrive in the order of the key's second field.
var Narrow = &Shape{
	Name:  "narrow",
	Table: "tick__b",
	Columns: []string{
		"meter__c  integer NOT NULL",
		"serial__c bigint NOT NULL",
		"level__c  integer",
	},
	Key: "meter__c, serial__c",
	Reports: []Report{
		{"by level", `SELECT level__c, count(*), max(serial__c) FROM tick__b GROUP BY 1 ORDER BY 1`, 10},
	},
	Indexed: "serial__c", Grouped: "level__c", Summed: "serial__c",
	Secondary: `SELECT * FROM tick__b WHERE serial__c = :serial`,
	Latest:    `SELECT * FROM tick__b WHERE meter__c = :meter ORDER BY meter__c DESC, serial__c DESC LIMIT 1`,
	Prefix:    `SELECT * FROM tick__b WHERE meter__c = :meter ORDER BY meter__c, serial__c`,
	Upsert:    `INSERT INTO tick__b VALUES (:meter, :serial, 50) ON CONFLICT (meter__c, serial__c) DO UPDATE SET level__c = excluded.level__c`,
	Variables: func(rows int) []Variable {
		return []Variable{between("meter", 1, int64(accountsIn(rows))), between("serial", 1, int64(rows))}
	},
	generator: generateNarrow,
}

func generateNarrow(rows int, random *rand.Rand) func([]byte) []byte {
	serial := 0
	return lines(random, func(r *row) {
		serial++
		r.number(1 + random.IntN(accountsIn(rows))).next().number(serial).next().number(random.IntN(100))
	})
}
