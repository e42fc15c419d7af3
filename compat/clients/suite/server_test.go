//go:build clients

// Package suite runs real clients against the built cairn and a real PostgreSQL.
//
// A client has a test here and a folder in testdata, with its scenario and the
// manifests of what it needs (see cairntest.Installed). The scenario runs on both servers,
// so that a failure on Cairn alone is Cairn's. On Cairn it goes on to a big object.
package suite

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/compat/clients/cairntest"
	"cairn/compat/clients/program"
)

// server is Cairn or PostgreSQL, running for one test.
type server struct {
	t testing.TB
	// name is "cairn" or "postgres".
	name      string
	address   string
	databases int
}

// startCairn starts $CAIRN, by default what `make build` made.
func startCairn(t testing.TB) *server {
	t.Helper()
	running, err := program.Start(cmp.Or(os.Getenv("CAIRN"), "../../../bin/cairn"), cairntest.Password, t.Output())
	check(t, err)
	t.Cleanup(func() { check(t, running.Stop()) })
	return &server{t: t, name: "cairn", address: running.Address}
}

// startPostgres starts the version of PostgreSQL that Cairn reports.
func startPostgres(t testing.TB) *server {
	t.Helper()
	return &server{t: t, name: "postgres", address: cairntest.StartPostgresFrom(t, postgresHome(t, 17), "timezone=UTC")}
}

// onBothServers runs a scenario on an empty database of each server, as the subtests
// postgres and cairn, and beside other tests.
func onBothServers(t *testing.T, scenario func(*testing.T, *database)) {
	t.Parallel()
	t.Run("postgres", func(t *testing.T) { scenario(t, startPostgres(t).newDatabase()) })
	t.Run("cairn", func(t *testing.T) { scenario(t, startCairn(t).newDatabase()) })
}

// database is reached as the superuser postgres.
type database struct {
	server *server
	name   string
}

// newDatabase returns a database in which the scripts have run.
func (s *server) newDatabase(scripts ...string) *database {
	s.t.Helper()
	s.databases++
	db := &database{s, "app" + strconv.Itoa(s.databases)}
	(&database{s, "postgres"}).exec("CREATE DATABASE " + db.name)
	for _, script := range scripts {
		db.exec(script)
	}
	return db
}

func (db *database) url() string { return cairntest.URL(db.server.address, db.name) }

func (db *database) isCairn() bool { return db.server.name == "cairn" }

// exec runs statements, as one transaction, on a connection of their own. They must succeed.
func (db *database) exec(statements string) {
	t := db.server.t
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), db.url())
	check(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	check(t, conn.Exec(t.Context(), statements).Close())
}
