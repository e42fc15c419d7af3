package workload

import "math/rand/v2"

// Readings is measurements from devices, with the time first in the key. They
// arrive in key order, and every new one goes to the table's end.
var Readings = &Shape{
	Name:  "readings",
	Table: "reading__b",
	Columns: []string{
		"taken_at__c timestamptz NOT NULL",
		"device__c   bigint NOT NULL",
		"metric__c   varchar(20)",
		"value__c    numeric(12, 2)",
		"signal__c   double precision",
		"battery__c  integer",
	},
	Key: "taken_at__c, device__c",
	Reports: []Report{
		{"by metric", `SELECT metric__c, count(*), sum(value__c) FROM reading__b GROUP BY 1 ORDER BY 1`, 20},
		{"by day", `SELECT date_trunc('day', taken_at__c), min(signal__c), avg(battery__c) FROM reading__b
			WHERE metric__c = 'humidity' GROUP BY 1 ORDER BY 1`, 10},
		{"top devices", `SELECT device__c, sum(value__c) FROM reading__b GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`, 10},
	},
	Indexed: "device__c", Grouped: "metric__c", Summed: "value__c",
	Secondary: `SELECT count(*) FROM reading__b WHERE device__c = :device`,
	Latest:    `SELECT * FROM reading__b WHERE taken_at__c <= to_timestamp(:second) ORDER BY taken_at__c DESC, device__c DESC LIMIT 1`,
	Prefix:    `SELECT * FROM reading__b WHERE taken_at__c >= to_timestamp(:second) ORDER BY taken_at__c, device__c LIMIT 100`,
	Upsert: `INSERT INTO reading__b VALUES (now(), :device, 'humidity', 41.50, -70.25, 80)
		ON CONFLICT (taken_at__c, device__c) DO UPDATE SET value__c = excluded.value__c`,
	Variables: func(int) []Variable {
		return []Variable{between("second", epoch.Unix(), epoch.Unix()+fiveYearsMillis/1000), between("device", 1, deviceCount)}
	},
	generator: generateReadings,
}

const deviceCount = 5000

var metrics = []string{"temperature", "humidity", "pressure", "voltage", "vibration"}

func generateReadings(rows int, random *rand.Rand) func([]byte) []byte {
	takenAt := newClock(rows)
	return lines(random, func(r *row) {
		r.instant(takenAt.tick(random)).next().number(1 + random.IntN(deviceCount)).next().oneOf(metrics)
		r.next().amount(1000).next().text("-").amount(120).next().number(random.IntN(101))
	})
}
