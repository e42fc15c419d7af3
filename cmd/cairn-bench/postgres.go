package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// postgresSettings tune PostgreSQL for a data set that fits in memory, and keep
// its commits as durable as Cairn's.
var postgresSettings = []string{
	"shared_buffers=4GB",
	"max_wal_size=16GB",
	"maintenance_work_mem=1GB",
	"work_mem=256MB",
	"random_page_cost=1.1",
	"jit=off",
	"fsync=on",
	"timezone=UTC",
	"listen_addresses=" + loopback,
	"unix_socket_directories=",
}

// newPostgres creates a cluster under dir.
func newPostgres(o options, dir, password string) (*server, error) {
	owner, err := postgresOwner()
	if err != nil {
		return nil, err
	}
	s := &server{
		name: "PostgreSQL", dataDir: filepath.Join(dir, "postgres"), password: password,
		stopSignal: syscall.SIGINT, settle: []string{"VACUUM ANALYZE", "CHECKPOINT"},
	}
	s.command = func(port string) *exec.Cmd {
		command := exec.Command(o.postgresProgram("postgres"), "-D", s.dataDir, "-p", port)
		for _, setting := range postgresSettings {
			command.Args = append(command.Args, "-c", setting)
		}
		command.Dir, command.SysProcAttr = dir, ownProcessGroup(owner)
		return command
	}

	passwordFile := filepath.Join(dir, "password")
	err = errors.Join(os.Mkdir(s.dataDir, 0o700), os.WriteFile(passwordFile, []byte(password), 0o600))
	if err == nil && owner != nil {
		uid, gid := int(owner.Uid), int(owner.Gid)
		err = errors.Join(os.Chmod(dir, 0o755), os.Chown(s.dataDir, uid, gid), os.Chown(passwordFile, uid, gid))
	}
	if err != nil {
		return nil, err
	}
	// Killing initdb would leave its child writing to a folder that is being
	// removed, and it is soon done.
	initdb := exec.Command(o.postgresProgram("initdb"), "--pgdata", s.dataDir, "--no-sync",
		"--username", "postgres", "--auth", "scram-sha-256", "--pwfile", passwordFile, "--locale", "C", "--encoding", "UTF8")
	initdb.Dir, initdb.SysProcAttr = dir, ownProcessGroup(owner)
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb failed: %w\n%s", err, output)
	}
	return s, nil
}

// postgresOwner is the user to run PostgreSQL as, which refuses root. It is nil
// if ours will do.
func postgresOwner() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("found no user but root to run PostgreSQL as: %w", err)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// prewarm brings a table and its key into PostgreSQL's own buffers, which a
// large scan avoids. Without the extension they are in the system's cache only.
func prewarm(ctx context.Context, postgres *server, table string) error {
	available, err := postgres.query(ctx, "SELECT FROM pg_available_extensions WHERE name = 'pg_prewarm'")
	if err != nil || available.CommandTag.RowsAffected() == 0 {
		return err
	}
	return postgres.exec(ctx, "CREATE EXTENSION IF NOT EXISTS pg_prewarm",
		fmt.Sprintf("SELECT pg_prewarm('%s') UNION ALL SELECT pg_prewarm(indexrelid) FROM pg_index WHERE indrelid = '%[1]s'::regclass", table))
}
