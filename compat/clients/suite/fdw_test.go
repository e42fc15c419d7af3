//go:build clients

package suite

import (
	"fmt"
	"strings"
	"testing"

	"cairn/compat/clients/cairntest"
)

func TestPostgresFDW(t *testing.T) {
	driverScenario(t, func(t *testing.T, db *database) string {
		return readerOf(t, db).postgresTools(17).psql(`\i foreign.sql`)
	}, func(t *testing.T, db *database) {
		reader := readerOf(t, db)
		reader.exec("IMPORT FOREIGN SCHEMA public LIMIT TO (event__b) FROM SERVER source INTO public")
		expectBigObject(t, openLibPQ(t, reader.url()))
	})
}

// readerOf returns a database of a real PostgreSQL that has source as a foreign server.
func readerOf(t *testing.T, source *database) *database {
	host, port, _ := strings.Cut(source.server.address, ":")
	return startPostgres(t).newDatabase(fmt.Sprintf(`
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER source FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', dbname '%s', fetch_size '7');
		CREATE USER MAPPING FOR postgres SERVER source OPTIONS (user 'postgres', password '%s')`, host, port, source.name, cairntest.Password))
}
