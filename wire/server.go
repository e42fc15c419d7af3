// Package wire speaks version 3.0 of PostgreSQL's protocol. It knows messages
// and their order; what they mean is the business of package session.
package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"cairn/exec/session"
	"cairn/sql/pgerr"
)

// The limits of a new server.
const (
	DefaultLoginTimeout = time.Minute
	DefaultStallTimeout = 10 * time.Second
	defaultMaxLogins    = 512
	defaultLoginGrace   = 3 * time.Second
)

const (
	// farewellTimeout is how long a closing connection waits for its client to
	// take the last messages.
	farewellTimeout = time.Second
	// acceptRetryDelay lets a shortage of file descriptors pass.
	acceptRetryDelay = 100 * time.Millisecond
)

// Config is how a server treats its clients. A zero limit is the default.
type Config struct {
	// Certificate, if set, turns TLS on. It is called for each handshake.
	Certificate func() *tls.Certificate
	// RequireTLS refuses a login without it.
	RequireTLS bool
	// LoginTimeout is how long a client has from connecting to being logged in.
	LoginTimeout time.Duration
	// MaxLogins bounds the connections that have not logged in yet. After LoginGrace one
	// of them loses its place, if a new one needs it.
	MaxLogins  int
	LoginGrace time.Duration
	// StallTimeout is how long a client may neither read nor send during a statement, if
	// that keeps another session waiting.
	StallTimeout time.Duration
}

// Server serves an engine to the clients of any number of listeners.
type Server struct {
	Config

	engine   *session.Engine
	logger   *slog.Logger
	lobby    lobby
	sessions registry
	// accepted counts connections, and refused those that were told why they cannot log in.
	accepted, refused atomic.Uint64

	// life ends at Shutdown, with the error that clients are told as its cause.
	life context.Context
	end  context.CancelCauseFunc
	// admitting orders the start of a connection against Shutdown's wait.
	admitting sync.Mutex
	conns     sync.WaitGroup
}

// NewServer returns a server that does not listen yet, and must be shut down. logger may be nil.
func NewServer(engine *session.Engine, logger *slog.Logger, config Config) *Server {
	config.LoginTimeout = cmp.Or(config.LoginTimeout, DefaultLoginTimeout)
	config.MaxLogins = cmp.Or(config.MaxLogins, defaultMaxLogins)
	config.LoginGrace = cmp.Or(config.LoginGrace, defaultLoginGrace)
	config.StallTimeout = cmp.Or(config.StallTimeout, DefaultStallTimeout)
	s := &Server{
		Config: config, engine: engine, logger: cmp.Or(logger, slog.New(slog.DiscardHandler)), lobby: lobby{left: make(chan struct{}, 1)},
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.conns.Go(s.watchStalls)
	return s
}

// Stats counts a server's connections.
type Stats struct {
	// Accepted and Refused are totals. A refusal is a login that ended in an error.
	Accepted, Refused uint64
	LoggingIn         int
}

// Stats may be called by any goroutine.
func (s *Server) Stats() Stats {
	return Stats{Accepted: s.accepted.Load(), Refused: s.refused.Load(), LoggingIn: s.lobby.size()}
}

// Serve accepts connections until Shutdown, and then returns nil. It closes the
// listener.
func (s *Server) Serve(listener net.Listener) error {
	closeListener := func() { _ = listener.Close() }
	defer closeListener()
	defer context.AfterFunc(s.life, closeListener)()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.admit(socket)
		case s.life.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.logger.Warn("could not accept a connection", "error", err)
			time.Sleep(acceptRetryDelay)
		}
	}
}

func (s *Server) admit(socket net.Conn) {
	c := newConn(s, socket)
	s.accepted.Add(1)
	s.lobby.enter(c, s.MaxLogins, s.LoginGrace)
	s.admitting.Lock()
	defer s.admitting.Unlock()
	if s.life.Err() != nil {
		s.lobby.leave(c)
		_ = socket.Close()
		return
	}
	s.conns.Go(c.run)
}

// Shutdown stops accepting, cancels running statements, rolls back open
// transactions and tells each client why. It returns when every connection has
// ended, or with the error of ctx if that ends first.
func (s *Server) Shutdown(ctx context.Context) error {
	s.admitting.Lock()
	s.end(session.ErrTerminated)
	s.admitting.Unlock()

	ended := make(chan struct{})
	go func() {
		s.conns.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fatal returns an error that ends the connection.
func fatal(code pgerr.Code, format string, args ...any) *pgerr.Error {
	return pgerr.New(code, format, args...).WithSeverity(pgerr.SeverityFatal)
}
