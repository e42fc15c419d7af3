// Package postgres sets up a real PostgreSQL, for benchmarks and tests to run.
package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// TunedSettings tune PostgreSQL for a data set that fits in memory, and keep
// its commits as durable as Cairn's.
var TunedSettings = []string{
	"shared_buffers=4GB",
	"max_wal_size=16GB",
	"maintenance_work_mem=1GB",
	"work_mem=256MB",
	"random_page_cost=1.1",
	"jit=off",
	"fsync=on",
	"timezone=UTC",
}

// Home returns the absolute path of the folder that holds bin/postgres. If none is
// given, it asks pg_config.
func Home(given string) (string, error) {
	if given == "" {
		bin, err := exec.Command("pg_config", "--bindir").Output()
		if err != nil {
			return "", err
		}
		given = filepath.Dir(strings.TrimSpace(string(bin)))
	}
	return filepath.Abs(given)
}

// Cluster is a data folder with the superuser postgres.
type Cluster struct {
	DataDir string

	home  string
	owner *syscall.Credential
}

// Create makes a cluster under dir, with the programs of home.
func Create(home, dir, password string) (*Cluster, error) {
	owner, err := findOwner()
	if err != nil {
		return nil, err
	}
	c := &Cluster{DataDir: filepath.Join(dir, "postgres"), home: home, owner: owner}
	passwordFile := filepath.Join(dir, "password")
	err = errors.Join(os.Mkdir(c.DataDir, 0o700), os.WriteFile(passwordFile, []byte(password), 0o600))
	if err == nil && owner != nil {
		uid, gid := int(owner.Uid), int(owner.Gid)
		err = errors.Join(os.Chmod(dir, 0o755), os.Chown(c.DataDir, uid, gid), os.Chown(passwordFile, uid, gid))
	}
	if err != nil {
		return nil, err
	}
	// Killing initdb would leave its child writing to a folder that is being
	// removed, and it is soon done.
	initdb := c.command("initdb", "--pgdata", c.DataDir, "--no-sync",
		"--username", "postgres", "--auth", "scram-sha-256", "--pwfile", passwordFile, "--locale", "C", "--encoding", "UTF8")
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb failed: %w\n%s", err, output)
	}
	return c, nil
}

// Server returns the process that serves the cluster on a port of 127.0.0.1, and
// nowhere else. SIGINT stops it.
func (c *Cluster) Server(port string, settings ...string) *exec.Cmd {
	command := c.command("postgres", "-D", c.DataDir, "-p", port, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=")
	for _, setting := range settings {
		command.Args = append(command.Args, "-c", setting)
	}
	return command
}

// command keeps the terminal's interrupt from a program, which is then stopped in good order.
func (c *Cluster) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(c.home, "bin", program), args...)
	command.Dir, command.SysProcAttr = filepath.Dir(c.DataDir), &syscall.SysProcAttr{Setpgid: true, Credential: c.owner}
	return command
}

// findOwner returns the user to run PostgreSQL as, which refuses root. It is nil
// if ours will do.
func findOwner() (*syscall.Credential, error) {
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
