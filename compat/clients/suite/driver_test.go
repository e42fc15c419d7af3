//go:build clients

package suite

import "testing"

// driver is how to run the scripts of a driver that is not written in Go.
type driver struct{ files, manifests, interpreter string }

var (
	python = driver{"python", "python", "python"}
	// psqlODBC is built for an older libpq than the other drivers.
	odbc = driver{"python", "odbc", "python"}
	node = driver{"node", "node", "node"}
	jdbc = driver{"jdbc", "jdbc", "./run"}
)

func TestPsycopg3(t *testing.T)     { python.test(t, "with_psycopg3.py") }
func TestPsycopg2(t *testing.T)     { python.test(t, "with_psycopg2.py") }
func TestAsyncpg(t *testing.T)      { python.test(t, "with_asyncpg.py") }
func TestPsqlODBC(t *testing.T)     { odbc.test(t, "with_odbc.py") }
func TestNodePostgres(t *testing.T) { node.test(t, "with_pg.js") }
func TestPostgresJS(t *testing.T)   { node.test(t, "with_postgres.js") }
func TestPgJDBC(t *testing.T)       { jdbc.test(t, "Scenario.java") }

// run runs the part of a script that its argument names.
func (d driver) run(db *database, script, part string) string {
	db.server.t.Helper()
	return db.workspaceWith(d.files, d.manifests).run(d.interpreter, script, part)
}

func (d driver) test(t *testing.T, script string) {
	driverScenario(t,
		func(_ *testing.T, db *database) string { return d.run(db, script, "ordinary") },
		func(_ *testing.T, db *database) { d.run(db, script, "big") })
}

// driverScenario runs ordinary on every_type.sql, where both servers must give the same
// transcript, and then big on Cairn's big_object.sql.
func driverScenario(t *testing.T, ordinary func(*testing.T, *database) string, big func(*testing.T, *database)) {
	sameOnBothServers(t, func(t *testing.T, db *database) string {
		db.exec(input(t, "every_type.sql"))
		transcript := ordinary(t, db)
		if db.isCairn() {
			db.exec(input(t, "big_object.sql"))
			big(t, db)
		}
		return transcript
	})
}
