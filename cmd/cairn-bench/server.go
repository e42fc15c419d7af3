package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 2 * time.Minute
	loopback     = "127.0.0.1"
)

// server is a database process, and the benchmark's connection to it.
type server struct {
	name     string
	dataDir  string
	password string
	// command returns the process that serves a port.
	command    func(port string) *exec.Cmd
	stopSignal os.Signal
	// settle finishes the work that writes left for the background, so that none
	// of it falls in the other server's turn.
	settle []string

	port    string
	process *os.Process
	exited  chan struct{}
	conn    *pgconn.PgConn
}

func newCairn(o options, dir, password string) *server {
	s := &server{
		name: "Cairn", dataDir: filepath.Join(dir, "cairn"), password: password,
		stopSignal: syscall.SIGTERM, settle: []string{"VACUUM ANALYZE"},
	}
	s.command = func(port string) *exec.Cmd {
		command := exec.Command(o.cairnPath, "serve", "--data", s.dataDir, "--listen", net.JoinHostPort(loopback, port))
		command.Env = append(os.Environ(), "CAIRN_PASSWORD="+password)
		// This keeps the terminal's interrupt from the server, which is then stopped in good order.
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return command
	}
	return s
}

// connString leaves out the password, since other users can read command lines.
func (s *server) connString() string {
	return "host=" + loopback + " port=" + s.port + " user=postgres dbname=postgres sslmode=disable"
}

func (s *server) logPath() string { return s.dataDir + ".log" }

// start runs the server and connects to it.
func (s *server) start(ctx context.Context) (err error) {
	if s.port, err = freePort(); err != nil {
		return err
	}
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	command := s.command(s.port)
	command.Stdout, command.Stderr = log, log
	err = command.Start()
	_ = log.Close() // the child has its own copy
	if err != nil {
		return fmt.Errorf("could not start %s: %w", s.name, err)
	}
	exited := make(chan struct{})
	s.process, s.exited = command.Process, exited
	go func() {
		_ = command.Wait() // the log says more than the status
		close(exited)
	}()
	return s.connect(ctx)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

func (s *server) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, s.connString()+" password="+s.password)
		if err == nil {
			s.conn = conn
			// Reports filter on fields outside the key. PostgreSQL accepts any
			// setting whose name has a dot.
			return s.exec(ctx, "SET cairn.rules = off")
		}
		select {
		case <-s.exited:
			log, _ := os.ReadFile(s.logPath())
			return fmt.Errorf("%s did not start:\n%s", s.name, log)
		case <-ctx.Done():
			return fmt.Errorf("could not connect to %s: %w", s.name, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// stop ends the process, if there is one, and waits for it.
func (s *server) stop() {
	if s.conn != nil {
		_ = s.conn.Close(context.Background())
	}
	if s.process != nil {
		_ = s.process.Signal(s.stopSignal) // fails only if it has exited
		select {
		case <-s.exited:
		case <-time.After(stopTimeout):
			_ = s.process.Kill()
			<-s.exited
		}
	}
	s.conn, s.process = nil, nil
}

func (s *server) restart(ctx context.Context) error {
	s.stop()
	return s.start(ctx)
}

// query runs one statement and returns its rows as text.
func (s *server) query(ctx context.Context, sql string) (*pgconn.Result, error) {
	results, err := s.conn.Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, s.failed(sql, err)
	}
	return results[0], nil
}

// exec runs statements, each in a transaction of its own.
func (s *server) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := s.query(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) failed(sql string, err error) error {
	return fmt.Errorf("%s failed on %s: %w", s.name, strings.Join(strings.Fields(sql), " "), err)
}

// peakMemoryBytes is the most that the process has had resident since it
// started. Only Linux tells.
func (s *server) peakMemoryBytes() (bytes float64, known bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, err := fmt.Sscan(peak, &kilobytes)
	return kilobytes * 1024, err == nil
}

// folderBytes is the size of all files in the data folder.
func (s *server) folderBytes() (bytes float64, err error) {
	err = filepath.WalkDir(s.dataDir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err == nil { // the server may just have removed it
			bytes += float64(info.Size())
		}
		return nil
	})
	return bytes, err
}
