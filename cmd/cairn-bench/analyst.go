package main

import "cairn/cmd/internal/workload"

// analystTables makes the tables that analystReports join to the history shape,
// once that is loaded. One account in ten has no row.
var analystTables = []string{
	`CREATE TABLE app_user (id varchar(18) PRIMARY KEY, region text NOT NULL, team integer NOT NULL, active boolean NOT NULL)`,
	`INSERT INTO app_user
		SELECT '005' || lpad(n::text, 15, '0'),
			CASE n % 5 WHEN 0 THEN 'EMEA' WHEN 1 THEN 'APAC' WHEN 2 THEN 'LATAM' ELSE 'North America' END, n % 37, n % 11 <> 0
		FROM generate_series(1, 500) AS s (n)`,
	`CREATE TABLE account (id varchar(18) PRIMARY KEY, name text NOT NULL, industry text NOT NULL, employees integer NOT NULL, owner varchar(18))`,
	`INSERT INTO account
		SELECT id, 'Company ' || n::text, 'Industry ' || (n % 23)::text, n * 7919 % 5000, '005' || lpad((1 + n % 500)::text, 15, '0')
		FROM (SELECT DISTINCT account__c AS id, substr(account__c, 4)::bigint AS n FROM history__b) AS ids WHERE n % 10 <> 0`,
}

// analystReports are questions about the history shape. Each runs unchanged on
// Cairn, PostgreSQL and DuckDB, and has one answer, in one order, free of floats.
var analystReports = []workload.Report{
	{Name: "busiest addresses", SQL: `SELECT email__c, count(*) AS changes, sum(amount__c) AS total
		FROM history__b GROUP BY email__c ORDER BY total DESC, email__c LIMIT 20`},
	{Name: "user days", SQL: `SELECT changed_by__c, changed_at__c::date AS day, count(*) AS changes, max(amount__c) AS largest
		FROM history__b GROUP BY 1, 2 ORDER BY changes DESC, largest DESC, 1, 2 LIMIT 25`},
	{Name: "distinct by field", SQL: `SELECT field__c, count(DISTINCT account__c) AS accounts, count(DISTINCT changed_by__c) AS users
		FROM history__b GROUP BY field__c ORDER BY field__c`},
	{Name: "distinct addresses", SQL: `SELECT count(DISTINCT email__c) AS addresses FROM history__b WHERE changed_at__c >= '2021-01-01'`},
	{Name: "text search", SQL: `SELECT field__c, count(*) AS changes FROM history__b
		WHERE new_value__c LIKE '%renewal%' AND old_value__c NOT ILIKE '%LEGAL%' GROUP BY field__c ORDER BY field__c`},
	{Name: "regular expression", SQL: `SELECT regexp_replace(email__c, '^user([0-9]).*$', '\1') AS digit, count(*) AS changes
		FROM history__b WHERE email__c ~ '^user[0-9]*(17|42)[0-9]*@example\.com$' GROUP BY 1 ORDER BY 1`},
	{Name: "text functions", SQL: `SELECT lower(split_part(new_value__c, ' ', 1)) AS word, count(*) AS changes, sum(length(new_value__c)) AS characters
		FROM history__b WHERE field__c IN ('Description', 'NextStep', 'StageName') AND new_value__c IS NOT NULL GROUP BY 1 ORDER BY 1`},
	{Name: "amount changes", SQL: `SELECT extract(year FROM changed_at__c)::integer AS year,
			sum(new_value__c::integer - old_value__c::integer) AS net, sum(amount__c * 1.19 - 2.50) AS gross
		FROM history__b WHERE field__c = 'Amount' GROUP BY 1 ORDER BY 1`},
	{Name: "size bands", SQL: `SELECT CASE WHEN amount__c < 1000 THEN 'small' WHEN amount__c < 10000 THEN 'medium'
			WHEN amount__c < 40000 THEN 'large' ELSE 'strategic' END AS band,
			extract(dow FROM changed_at__c)::integer AS weekday, count(*) AS changes, min(amount__c) AS least, max(amount__c) AS most
		FROM history__b GROUP BY 1, 2 ORDER BY 1, 2`},
	{Name: "quarterly pivot", SQL: `SELECT date_trunc('quarter', changed_at__c)::date AS quarter,
			count(*) FILTER (WHERE new_value__c = 'Closed Won') AS won, count(*) FILTER (WHERE new_value__c = 'Closed Lost') AS lost,
			sum(amount__c) FILTER (WHERE field__c = 'Amount') AS amount, sum(CASE WHEN old_value__c IS NULL THEN 1 ELSE 0 END) AS first_values
		FROM history__b GROUP BY 1 ORDER BY 1`},
	{Name: "regional roll-up", SQL: `SELECT u.region, h.field__c, count(*) AS changes, sum(h.amount__c) AS total
		FROM history__b h JOIN app_user u ON u.id = h.changed_by__c WHERE u.active
		GROUP BY ROLLUP (u.region, h.field__c) ORDER BY u.region NULLS LAST, h.field__c NULLS LAST`},
	{Name: "industries", SQL: `SELECT coalesce(a.industry, 'unknown') AS industry, u.region, count(*) AS changes, sum(h.amount__c) AS total
		FROM history__b h LEFT JOIN account a ON a.id = h.account__c JOIN app_user u ON u.id = h.changed_by__c
		WHERE h.changed_at__c >= '2022-01-01' GROUP BY 1, 2 ORDER BY 1, 2`},
	{Name: "self-join", SQL: `SELECT s.new_value__c AS stage, count(*) AS pairs, sum(a.amount__c) AS total
		FROM history__b s JOIN history__b a ON a.email__c = s.email__c AND a.changed_at__c > s.changed_at__c
		WHERE s.field__c = 'StageName' AND a.field__c = 'Amount' AND s.new_value__c IS NOT NULL GROUP BY 1 ORDER BY 1`},
	{Name: "won and never lost", SQL: `SELECT a.industry, count(*) AS accounts FROM account a
		WHERE a.id IN (SELECT account__c FROM history__b WHERE new_value__c = 'Closed Won' AND amount__c > 25000)
			AND NOT EXISTS (SELECT 1 FROM history__b h WHERE h.account__c = a.id AND h.new_value__c = 'Closed Lost' AND h.amount__c > 45000)
		GROUP BY a.industry ORDER BY a.industry`},
	{Name: "stage transitions", SQL: `SELECT previous, stage, count(*) AS changes, max(changed_at__c::date - previous_at::date) AS longest_days
		FROM (SELECT new_value__c AS stage, changed_at__c, lag(new_value__c) OVER w AS previous, lag(changed_at__c) OVER w AS previous_at
			FROM history__b WHERE field__c = 'StageName' WINDOW w AS (PARTITION BY account__c ORDER BY changed_at__c)) AS steps
		WHERE previous <> stage GROUP BY previous, stage ORDER BY previous, stage`},
	{Name: "running totals", SQL: `SELECT changed_by__c, min(changed_at__c)::date AS reached_on
		FROM (SELECT changed_by__c, changed_at__c, sum(amount__c) OVER (PARTITION BY changed_by__c ORDER BY changed_at__c) AS running
			FROM history__b) AS totals
		WHERE running >= 1000000 GROUP BY changed_by__c ORDER BY reached_on, changed_by__c LIMIT 50`},
	{Name: "top three per user", SQL: `SELECT changed_by__c, place, account__c, amount__c
		FROM (SELECT changed_by__c, account__c, amount__c,
				row_number() OVER (PARTITION BY changed_by__c ORDER BY amount__c DESC, changed_at__c) AS place
			FROM history__b) AS ranked
		WHERE place <= 3 ORDER BY changed_by__c, place`},
	{Name: "percentiles", SQL: `SELECT field__c, percentile_disc(0.5) WITHIN GROUP (ORDER BY amount__c) AS median,
			percentile_disc(0.99) WITHIN GROUP (ORDER BY amount__c) AS p99
		FROM history__b GROUP BY field__c ORDER BY field__c`},
	{Name: "deep page", SQL: `SELECT email__c, changed_at__c::date AS day, field__c, amount__c FROM history__b
		WHERE amount__c > 10000 ORDER BY email__c, changed_at__c LIMIT 100 OFFSET 20000`},
	{Name: "above average", SQL: `WITH monthly AS (SELECT account__c, date_trunc('month', changed_at__c) AS month, sum(amount__c) AS total
			FROM history__b GROUP BY 1, 2 HAVING count(*) >= 3)
		SELECT account__c, count(*) AS months, max(total) AS best FROM monthly
		WHERE total > (SELECT avg(total) FROM monthly) GROUP BY account__c ORDER BY months DESC, best DESC, account__c LIMIT 20`},
}
