// Package cairntest runs a server within a test's process, on loopback.
package cairntest

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"cairn/exec/session"
	"cairn/wire"
)

// Password is the password of the role postgres.
const Password = "cairn-test"

// Config is what an Option may change.
type Config struct {
	// Dir is the data folder, by default a temporary one.
	Dir    string
	Engine session.Options
	Wire   wire.Config
}

// Option changes the configuration of a server before it starts.
type Option func(*Config)

// Server is a running server. It stops when its test ends.
type Server struct {
	// URL logs in as postgres. Like Addr, it stays the same over a restart.
	URL  string
	Addr string

	t        testing.TB
	config   Config
	engine   *session.Engine
	server   *wire.Server
	served   chan error
	listener *net.TCPListener
}

// Start starts a server on an empty data folder and a free port.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	s := &Server{t: t, config: Config{
		Dir:    t.TempDir(),
		Engine: session.Options{Password: Password, CacheBytes: 32 << 20, Logger: logger},
	}}
	for _, option := range options {
		option(&s.config)
	}
	t.Cleanup(s.Stop)
	s.start(net.Listen("tcp", "127.0.0.1:0"))
	return s
}

func (s *Server) start(listener net.Listener, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("listen: %v", err)
	}
	s.listener, _ = listener.(*net.TCPListener)
	if s.engine, err = session.Open(s.config.Dir, s.config.Engine); err != nil {
		s.t.Fatalf("open the data folder: %v", err)
	}
	s.Addr = listener.Addr().String()
	s.URL = URL(s.Addr, "postgres")
	s.server, s.served = wire.NewServer(s.engine, s.config.Engine.Logger, s.config.Wire), make(chan error, 1)
	go func() { s.served <- s.server.Serve(listener) }()
}

// Engine returns the engine of the current run.
func (s *Server) Engine() *session.Engine { return s.engine }

// Restart stops the server cleanly and starts it on the same folder and port.
func (s *Server) Restart() {
	s.t.Helper()
	// A second handle holds the port, which any other socket could otherwise take.
	port, err := s.listener.File()
	if err != nil {
		s.t.Fatalf("keep the port: %v", err)
	}
	defer func() { _ = port.Close() }()
	s.Stop()
	s.start(net.FileListener(port))
}

// Stop shuts the server down cleanly, if it is running.
func (s *Server) Stop() {
	s.t.Helper()
	if s.server != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := s.server.Shutdown(ctx); err != nil {
			s.t.Fatalf("shut down: %v", err)
		}
		if err := <-s.served; err != nil {
			s.t.Errorf("serve: %v", err)
		}
		s.server = nil
	}
	if s.engine != nil {
		if err := s.engine.Close(); err != nil {
			s.t.Errorf("close the data folder: %v", err)
		}
		s.engine = nil
	}
}
