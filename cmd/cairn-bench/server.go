package main

import (
	"context"
	"crypto/rand"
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
	// flush has the server write out what writes left for the background, so that none
	// of it falls in the other server's turn.
	flush []string
	// cacheKB, if set, is the size of the cache from the next start.
	cacheKB int

	port        string
	process     *os.Process
	exited      chan struct{}
	conn        *pgconn.PgConn
	pgbenchRuns uint64
}

func newCairn(o options, dir string, flags ...string) *server {
	s := &server{name: "Cairn", dataDir: filepath.Join(dir, "cairn"), password: rand.Text(), stopSignal: syscall.SIGTERM}
	s.command = func(port string) *exec.Cmd {
		command := exec.Command(o.cairnPath, "serve", "--data", s.dataDir, "--listen", net.JoinHostPort(loopback, port))
		command.Args = append(command.Args, flags...)
		if s.cacheKB > 0 {
			command.Args = append(command.Args, fmt.Sprintf("--cache=%dkB", s.cacheKB))
		}
		command.Env = append(os.Environ(), "CAIRN_PASSWORD="+s.password)
		// The terminal's interrupt then misses the server, which is stopped in good order. Linux also
		// schedules it apart from pgbench, as it does PostgreSQL's processes, which do the same.
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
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

// session returns the same server under another connection.
func (s *server) session(ctx context.Context) (*server, error) {
	other := *s
	return &other, other.connect(ctx)
}

func (s *server) disconnect() {
	if s.conn != nil {
		_ = s.conn.Close(context.Background())
	}
}

// stop ends the process, if there is one, and waits for it.
func (s *server) stop() {
	s.disconnect()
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

// restartCold also drops the server's files from the system's cache.
func (s *server) restartCold(ctx context.Context) error {
	s.stop()
	if err := s.eachFile(func(path string, _ int64) error { return evict(path) }); err != nil {
		return err
	}
	return s.start(ctx)
}

// rest leaves the rows as the writes did, with statistics for the planner.
func (s *server) rest(ctx context.Context) error {
	return s.exec(ctx, append([]string{"ANALYZE"}, s.flush...)...)
}

// settle finishes all the work that writes left.
func (s *server) settle(ctx context.Context) error {
	return s.exec(ctx, append([]string{"VACUUM ANALYZE"}, s.flush...)...)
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
	return fmt.Errorf("%s failed on %.500s: %w", s.name, strings.Join(strings.Fields(sql), " "), err)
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

// folderBytes is the size of the files in the data folder, apart from Cairn's write-ahead logs.
func (s *server) folderBytes() (bytes float64, err error) {
	err = s.eachFile(func(path string, size int64) error {
		if filepath.Ext(path) != ".log" {
			bytes += float64(size)
		}
		return nil
	})
	return bytes, err
}

func (s *server) eachFile(visit func(path string, size int64) error) error {
	return filepath.WalkDir(s.dataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := entry.Info(); err == nil { // the server may just have removed it
			return visit(path, info.Size())
		}
		return nil
	})
}

// runner starts a prepared statement with some values, as text.
type runner func(values [][]byte) *pgconn.ResultReader

// withPrepared prepares a statement for as long as use runs.
func (s *server) withPrepared(ctx context.Context, sql string, use func(runner) error) error {
	const name = "measured"
	if _, err := s.conn.Prepare(ctx, name, sql, nil); err != nil {
		return s.failed(sql, err)
	}
	// For the driver to watch ctx would add to the time of every statement.
	socket := s.conn.Conn()
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })()
	err := use(func(values [][]byte) *pgconn.ResultReader {
		return s.conn.ExecPrepared(context.Background(), name, values, nil, nil)
	})
	if err != nil {
		return s.failed(sql, err)
	}
	return s.conn.Deallocate(ctx, name)
}
