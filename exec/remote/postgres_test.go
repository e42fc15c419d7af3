//go:build remote

package remote_test

import "testing"

func TestImportForeignSchema(t *testing.T) {
	f := newFixture(t)
	f.source.must(`CREATE SCHEMA "Shop"; CREATE SCHEMA bare; SET search_path = "Shop";
		CREATE TABLE "Order" (id bigint NOT NULL, gone int, "Total" numeric(8, 2) DEFAULT 5, tags varchar(4)[], at timestamptz(0));
		ALTER TABLE "Order" DROP gone; INSERT INTO "Order" VALUES (1, 2.5, '{a}', '2020-01-01 00:00+00');
		CREATE VIEW totals AS SELECT sum("Total") FROM "Order"; CREATE TABLE nothing (); CREATE TABLE shapes (p point);
		CREATE TABLE log (n int) PARTITION BY LIST (n); CREATE TABLE log_1 PARTITION OF log FOR VALUES IN (1); INSERT INTO log VALUES (1)`)
	const from = " FROM SERVER src INTO public"
	f.local.expect(`IMPORT FOREIGN SCHEMA "Shop"`+from, "0A000", "type point", `importing foreign table "shapes"`)
	f.local.expect(`IMPORT FOREIGN SCHEMA "Shop" EXCEPT (shapes)`+from+" OPTIONS (import_default 'true')", "IMPORT FOREIGN SCHEMA")
	f.local.expect(`TABLE "Order"`, "Total numeric(8,2)", "1 | 2.50 | {a} | 2020-01-01 00:00:00+00")
	f.local.expect("TABLE totals; TABLE nothing; TABLE log", "\n2.50\n", "SELECT 0", "\n1\nSELECT 1")
	f.local.expect("TABLE log_1", "42P01")
	f.local.expect(`IMPORT FOREIGN SCHEMA "Shop" LIMIT TO (log_1, unknown)`+from+"; ALTER TABLE log_1 RENAME TO one; TABLE one", "SELECT 1")
	f.local.expect(`IMPORT FOREIGN SCHEMA "Shop" LIMIT TO (log)`+from, "42P07")
	f.local.expect("IMPORT FOREIGN SCHEMA bare"+from, "IMPORT FOREIGN SCHEMA")
	f.local.expect("IMPORT FOREIGN SCHEMA absent"+from, "HV00Q")
}

func TestCollationsOfTheSourceChangeNothing(t *testing.T) {
	f := newFixture(t)
	f.source.must(`CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
		CREATE TABLE t (name text COLLATE loose); INSERT INTO t VALUES ('Apple'), ('apple'), ('Zebra'), ('äpple')`)
	f.local.must("CREATE FOREIGN TABLE t (name text) SERVER src")
	f.local.expect("SELECT * FROM t WHERE name = 'apple' LIMIT 1", "\napple\nSELECT 1")
	f.local.expect("SELECT count(*) FROM t WHERE name NOT IN ('apple', 'zebra')", "\n3\n")
	f.local.expect("SELECT * FROM t WHERE name < 'a' ORDER BY name DESC LIMIT 1", "\nZebra\n")
	f.local.expect("SELECT * FROM t WHERE name LIKE 'a%'", "\napple\nSELECT 1")
}

func TestSourceInAnotherEncoding(t *testing.T) {
	f := newFixture(t)
	f.source.must("CREATE DATABASE western ENCODING 'WIN1252' TEMPLATE template0")
	other := connectTo(t, f.relay.address, "western")
	other.must("SET client_encoding = UTF8")
	other.must("CREATE TABLE t (name text); INSERT INTO t VALUES ('€'), ('é')")
	f.local.must("ALTER SERVER src OPTIONS (dbname 'western'); CREATE FOREIGN TABLE t (name text) SERVER src")
	f.local.expect("SELECT * FROM t WHERE name < '東' ORDER BY name LIMIT 1", "\né\n")
}

func TestSourceDiesHalfway(t *testing.T) {
	f := newFixture(t)
	f.source.must(`CREATE VIEW dying AS SELECT n FROM generate_series(1, 200000) n
		WHERE CASE WHEN n = 100000 THEN pg_terminate_backend(pg_backend_pid()) ELSE true END`)
	f.local.must("CREATE FOREIGN TABLE dying (n int) SERVER src; CREATE TABLE archive__b (n int PRIMARY KEY)")
	f.local.expect("INSERT INTO archive__b SELECT * FROM dying", "ERROR", "08006", `server "src"`, "terminating connection")
	f.local.expect("SELECT count(*) FROM archive__b", "\n0\n")
}

func TestIdleConnectionIsMadeAgain(t *testing.T) {
	f := newFixture(t).withNumbers("3")
	f.local.must("TABLE numbers")
	f.source.expect("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'cairn'", "\nt\nSELECT 1")
	f.local.expect("TABLE numbers", "SELECT 3")
}
