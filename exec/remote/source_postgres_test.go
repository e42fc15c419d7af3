//go:build remote

package remote_test

import (
	"bytes"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/compat/clients/cairntest"
	"cairn/compat/clients/postgres"
)

// startSource starts the PostgreSQL in the folder $POSTGRES, and returns its address.
func startSource(t *testing.T) string {
	home, err := postgres.Home(os.Getenv("POSTGRES"))
	check(t, err)
	// The parent of t.TempDir is closed to the user that PostgreSQL runs as.
	dir, err := os.MkdirTemp("", "cairn-remote")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	cluster, err := postgres.Create(home, dir, cairntest.Password)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().String()
	check(t, listener.Close())

	// No answer may depend on how the source is set up.
	server := cluster.Server(portOf(address), "fsync=off", "timezone=Asia/Tokyo", "datestyle=SQL,DMY", "intervalstyle=sql_standard")
	var log bytes.Buffer
	server.Stderr = &log
	check(t, server.Start())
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
		if conn, err := pgconn.Connect(t.Context(), urlOf(address, "postgres")); err == nil {
			check(t, conn.Close(t.Context()))
			return address
		}
		select {
		case err := <-exited:
			t.Fatalf("PostgreSQL did not start: %v\n%s", err, &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
