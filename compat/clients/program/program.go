// Package program runs a built cairn as a server on loopback, for tools and tests
// that need it in another process.
package program

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Server is a running `cairn serve`.
type Server struct {
	Address string

	command *exec.Cmd
	logged  chan struct{}
	// scratch is the data folder, if Start made it.
	scratch string
}

// Start runs the program at path on a new data folder and a free port. What the
// server logs once it listens goes to log.
func Start(path, password string, log io.Writer) (*Server, error) {
	dir, err := os.MkdirTemp("", "cairn-scratch")
	if err != nil {
		return nil, err
	}
	s, err := StartOn(path, dir, password, log)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.scratch = dir
	return s, nil
}

// StartOn is Start on a data folder that outlasts the server, with more flags.
func StartOn(path, dir, password string, log io.Writer, flags ...string) (*Server, error) {
	args := append([]string{"serve", "--data", dir, "--listen", "127.0.0.1:0"}, flags...)
	s := &Server{command: exec.Command(path, args...), logged: make(chan struct{})}
	s.command.Env = append(os.Environ(), "CAIRN_PASSWORD="+password)
	pipe, err := s.command.StderrPipe()
	if err == nil {
		err = s.command.Start()
	}
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(pipe)
	s.Address, err = listeningAddress(lines)
	go func() {
		_, _ = io.Copy(log, lines) // ends when the server does
		close(s.logged)
	}()
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Stop shuts the server down and removes data that Start made. It fails if the server had crashed.
func (s *Server) Stop() error {
	_ = s.command.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	<-s.logged
	return errors.Join(s.command.Wait(), os.RemoveAll(s.scratch))
}

// Kill ends the server as a crash would. Stop must follow, and fails.
func (s *Server) Kill() error { return s.command.Process.Kill() }

// listeningAddress reads a server's log until it tells its address.
func listeningAddress(log *bufio.Reader) (string, error) {
	for last := ""; ; {
		line, err := log.ReadString('\n')
		if err != nil {
			return "", errors.New("the server did not start: " + last)
		}
		last = strings.TrimSpace(line)
		if _, rest, found := strings.Cut(last, "msg=listening address="); found {
			address, _, _ := strings.Cut(rest, " ")
			return address, nil
		}
	}
}
