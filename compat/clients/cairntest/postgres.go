package cairntest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"strconv"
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
	home, err := postgres.Home(os.Getenv("POSTGRES"))
	if err != nil {
		t.Fatal(err)
	}
	return StartPostgresFrom(t, home, settings...)
}

// StartPostgresFrom is StartPostgres for the folder home.
func StartPostgresFrom(t testing.TB, home string, settings ...string) (address string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The parent of t.TempDir is closed to the user that PostgreSQL runs as.
	dir, err := os.MkdirTemp("", "cairn-postgres")
	check(err)
	t.Cleanup(func() { check(os.RemoveAll(dir)) })
	cluster, err := postgres.Create(home, dir, Password)
	check(err)
	port := FreePort(t)
	address = "127.0.0.1:" + port
	StartServer(t, cluster.Server(port, append([]string{"fsync=off"}, settings...)...), address)
	return address
}

// FreePort returns a port of 127.0.0.1 that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// StartServer starts a process and waits until postgres can log in at address.
// SIGINT stops it when the test ends.
func StartServer(t testing.TB, server *exec.Cmd, address string) {
	t.Helper()
	var log bytes.Buffer
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // ProcessState says how it ended
		close(exited)
	}()
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT) // fails only if it has exited
		<-exited
	})
	for {
		if conn, err := pgconn.Connect(t.Context(), URL(address, "postgres")); err == nil {
			_ = conn.Close(t.Context())
			return
		}
		select {
		case <-exited:
			t.Fatalf("%s did not start: %v\n%s", server.Path, server.ProcessState, &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// URL logs in to a database of either server as postgres.
func URL(address, database string) string {
	return "postgres://postgres:" + Password + "@" + address + "/" + database + "?sslmode=disable"
}
