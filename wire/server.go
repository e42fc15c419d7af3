// Package wire speaks version 3.0 of PostgreSQL's protocol. It knows messages
// and their order; what they mean is the business of package session.
package wire

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"cairn/exec/session"
	"cairn/sql/pgerr"
)

const (
	defaultLoginTimeout = time.Minute
	// maxLogins bounds the connections that have not logged in yet. Others wait
	// in the listener's queue.
	maxLogins = 512
	// farewellTimeout is how long a closing connection waits for its client to
	// take the last messages.
	farewellTimeout = time.Second
	// acceptRetryDelay lets a shortage of file descriptors pass.
	acceptRetryDelay = 100 * time.Millisecond
)

// Server serves an engine to the clients of any number of listeners.
type Server struct {
	// LoginTimeout is how long a client has from connecting to being logged in.
	// It may be changed before Serve.
	LoginTimeout time.Duration

	engine  *session.Engine
	logger  *slog.Logger
	logins  chan struct{}
	cancels cancelRegistry

	// life ends at Shutdown, with the error that clients are told as its cause.
	life context.Context
	end  context.CancelCauseFunc
	// admitting orders the start of a connection against Shutdown's wait.
	admitting sync.Mutex
	conns     sync.WaitGroup
}

// NewServer returns a server that does not listen yet. logger may be nil.
func NewServer(engine *session.Engine, logger *slog.Logger) *Server {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	s := &Server{
		LoginTimeout: defaultLoginTimeout,
		engine:       engine,
		logger:       logger,
		logins:       make(chan struct{}, maxLogins),
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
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
	s.logins <- struct{}{}
	s.admitting.Lock()
	defer s.admitting.Unlock()
	if s.life.Err() != nil {
		<-s.logins
		_ = socket.Close()
		return
	}
	s.conns.Go(newConn(s, socket).run)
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
