package cairntest

import (
	"bytes"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/compat/clients/postgres"
)

// StartPostgres starts the real PostgreSQL in the folder $POSTGRES on an empty cluster,
// and returns its address. It stops when the test ends.
func StartPostgres(t testing.TB, settings ...string) (address string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home, err := postgres.Home(os.Getenv("POSTGRES"))
	check(err)
	// The parent of t.TempDir is closed to the user that PostgreSQL runs as.
	dir, err := os.MkdirTemp("", "cairn-postgres")
	check(err)
	t.Cleanup(func() { check(os.RemoveAll(dir)) })
	cluster, err := postgres.Create(home, dir, Password)
	check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	address = listener.Addr().String()
	check(listener.Close())
	_, port, err := net.SplitHostPort(address)
	check(err)

	server := cluster.Server(port, append(settings, "fsync=off")...)
	var log bytes.Buffer
	server.Stderr = &log
	check(server.Start())
	exited := make(chan error, 1)
	go func() {
		exited <- server.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT) // fails only if it has exited
		<-exited
	})
	for {
		if conn, err := pgconn.Connect(t.Context(), URL(address, "postgres")); err == nil {
			check(conn.Close(t.Context()))
			return address
		}
		select {
		case err := <-exited:
			t.Fatalf("PostgreSQL did not start: %v\n%s", err, &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// URL logs in to a database of either server as postgres.
func URL(address, database string) string {
	return "postgres://postgres:" + Password + "@" + address + "/" + database + "?sslmode=disable"
}
