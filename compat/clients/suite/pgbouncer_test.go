//go:build clients

package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"cairn/compat/clients/cairntest"
)

// unnamedStatements has pgx keep nothing on a connection, which the next transaction may not get.
const unnamedStatements = "&default_query_exec_mode=cache_describe"

func TestPgBouncer(t *testing.T) {
	driverScenario(t, func(t *testing.T, db *database) string {
		url := startPgBouncer(t, db) + unnamedStatements
		expectSharedConnections(t, url)
		conn := connectPgx(t, url)
		pgxRows(t, conn, "TRUNCATE item")
		pgxBatches(t, conn)
		pgxCursor(t, conn)
		pgxCancel(t, conn)
		return pgxEveryType(t, conn)
	}, func(t *testing.T, db *database) {
		expectBigObjectThroughPgx(t, startPgBouncer(t, db)+unnamedStatements)
	})
}

// startPgBouncer pools transactions over two connections, and returns the URL to use.
func startPgBouncer(t *testing.T, db *database) string {
	w, port := db.workspace("pgbouncer"), cairntest.FreePort(t)
	host, serverPort, _ := strings.Cut(db.server.address, ":")
	settings := fmt.Sprintf("%slisten_port = %s\n[databases]\n* = host=%s port=%s\n", input(t, "pgbouncer/pgbouncer.ini"), port, host, serverPort)
	check(t, os.WriteFile(filepath.Join(w.dir, "pgbouncer.ini"), []byte(settings), 0o644))
	check(t, os.WriteFile(filepath.Join(w.dir, "users.txt"), fmt.Appendf(nil, "%q %q\n", "postgres", cairntest.Password), 0o644))
	cairntest.StartServer(t, w.command("./run"), "127.0.0.1:"+port)
	return cairntest.URL("127.0.0.1:"+port, db.name)
}

// expectSharedConnections has more clients than connections, each with a setting that must follow it.
func expectSharedConnections(t *testing.T, url string) {
	var clients errgroup.Group
	for client, zone := range []string{"UTC", "Asia/Tokyo", "Europe/Paris", "America/Lima", "Africa/Cairo", "Asia/Dubai"} {
		conn := connectPgx(t, url+"&timezone="+zone)
		clients.Go(func() (err error) {
			for i := 0; i < 20 && err == nil; i++ {
				err = pgx.BeginFunc(t.Context(), conn, func(tx pgx.Tx) error {
					_, err := tx.Exec(t.Context(), "INSERT INTO item VALUES ($1, current_setting('TimeZone') || ' ' || pg_backend_pid())", client*20+i)
					return err
				})
			}
			return err
		})
	}
	check(t, clients.Wait())
	expect(t, pgxRows(t, connectPgx(t, url), `
		SELECT count(*), count(DISTINCT (id / 20, split_part(label, ' ', 1))), count(DISTINCT split_part(label, ' ', 1)),
			count(DISTINCT split_part(label, ' ', 2)) <= 2 FROM item`), "[[120 6 6 true]]")
}
