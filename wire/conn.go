package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/exec/session"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

// errMalformed is a message whose length is sound, so the connection survives it.
var errMalformed = pgerr.New(pgerr.ProtocolViolation, "invalid message format")

// conn is one client's connection, served by one goroutine.
type conn struct {
	writer
	in     reader
	server *Server
	socket socket
	// secure is set once the connection is encrypted, with the certificate that it showed.
	secure      *tls.Conn
	certificate *tls.Certificate
	session     *session.Session
	cancelKey   [cancelKeyBytes]byte
	// life ends with the server's, or when the session is terminated.
	life context.Context
	end  context.CancelCauseFunc
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
	copyOut  copyWriter
}

func newConn(server *Server, client net.Conn) *conn {
	c := &conn{server: server, socket: socket{Conn: client, stream: direct(client)}}
	c.writer.socket, c.in = &c.socket, newReader(&c.socket)
	c.life, c.end = context.WithCancelCause(server.life)
	return c
}

// Terminate implements session.Client.
func (c *conn) Terminate(cause error) { c.end(cause) }

// run serves the connection from its first byte to its last.
func (c *conn) run() {
	defer func() {
		if cause := recover(); cause != nil {
			c.server.logger.Error("connection panicked", "panic", cause, "stack", string(debug.Stack()))
		}
		c.endTLS()
		_ = c.socket.Close()
		c.server.lobby.leave(c)
		c.end(nil)
	}()
	_ = c.socket.SetDeadline(time.Now().Add(c.server.LoginTimeout))
	defer context.AfterFunc(c.life, c.interrupt)()

	err := c.login()
	if c.session != nil {
		c.server.lobby.leave(c)
		c.log(slog.LevelDebug, "logged in", "tls", c.secure != nil)
		defer c.log(slog.LevelDebug, "disconnected")
		err = c.serve()
	}
	if err != nil {
		c.sayWhyClosing(err)
	}
}

// interrupt wakes the connection if it is waiting for its client.
func (c *conn) interrupt() {
	_ = c.socket.SetReadDeadline(time.Now())
	_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
}

func (c *conn) sayWhyClosing(err error) {
	if cause := context.Cause(c.life); cause != nil {
		err = cause
	}
	report := pgerr.From(err).WithSeverity(pgerr.SeverityFatal)
	if report.Code == pgerr.ConnectionFailure {
		return
	}
	if c.session == nil {
		c.server.refused.Add(1)
	}
	if report.Code != pgerr.AdminShutdown {
		c.log(slog.LevelWarn, "closing a connection", "code", report.Code, "reason", parse.WithoutPasswords(report.Message))
	}
	_ = c.socket.SetDeadline(time.Now().Add(farewellTimeout))
	c.send(errorResponse(report))
	// Closing a socket with unread input resets it, which can cost the client the
	// message that it has not read yet.
	hurried := report.Code == pgerr.AdminShutdown || errors.Is(err, errCrowdedOut)
	if tcp, ok := c.socket.Conn.(*net.TCPConn); c.flush() == nil && ok && !hurried {
		c.endTLS()
		_ = tcp.CloseWrite()
		_, _ = io.Copy(io.Discard, tcp)
	}
}

func (c *conn) log(level slog.Level, message string, attributes ...any) {
	attributes = append(attributes, "client", c.socket.RemoteAddr().String())
	if c.session != nil {
		attributes = append(attributes, "pid", c.session.BackendPID(), "user", c.session.SessionUser())
	}
	c.server.logger.Log(context.Background(), level, message, attributes...)
}

// serve answers messages until the client says goodbye or an error is fatal.
func (c *conn) serve() error {
	defer c.session.Close()
	c.in.memory.Open(c.session.Account())
	c.in.life = c.life
	defer c.in.memory.Release()
	defer c.server.sessions.remove(c)
	c.send(c.server.sessions.add(c))
	if err := c.ready(); err != nil {
		return err
	}
	// An interrupt sets its deadlines after life ends, so either they stand or the
	// loop sees that it has ended.
	_ = c.socket.SetDeadline(time.Time{})
	for c.life.Err() == nil {
		c.socket.idle = true
		kind, err := c.in.next()
		c.socket.idle = false
		c.session.EndIdle()
		if err != nil || kind == 'X' {
			return err
		}
		if err := c.answer(kind); err != nil {
			return err
		}
		c.in.memory.Release()
	}
	return context.Cause(c.life)
}

// answer handles one message. It returns only errors that end the connection.
func (c *conn) answer(kind byte) error {
	switch kind {
	case 'S':
		c.skipping = false
		return c.endCycle(c.session.Sync())
	case 'd', 'c', 'f':
		// The rest of a COPY that has failed.
		return nil
	case 'Q', 'F', 'H', 'P', 'B', 'D', 'E', 'C':
		if c.skipping {
			return nil
		}
	default:
		return fatal(pgerr.ProtocolViolation, "invalid frontend message type %d", kind)
	}
	switch kind {
	case 'Q':
		return c.endCycle(c.query())
	case 'F':
		return c.endCycle(pgerr.Unsupported("the function call protocol"))
	case 'H':
		return c.flush()
	}
	if err := c.extended(kind); err != nil {
		c.skipping = true
		// The error goes at once, because a Flush after it is skipped too.
		return errors.Join(c.report(err), c.flush())
	}
	return c.flushIfFull()
}

// endCycle ends a simple query, or a series of extended messages.
func (c *conn) endCycle(err error) error {
	if err != nil {
		if err := c.report(err); err != nil {
			return err
		}
	}
	return c.ready()
}

// report fails the transaction and tells the client, unless err is fatal, in
// which case it returns it.
func (c *conn) report(err error) error {
	c.session.Fail()
	report := pgerr.From(err)
	if report.Severity == pgerr.SeverityFatal {
		return report
	}
	c.send(errorResponse(report))
	return nil
}

func (c *conn) ready() error {
	c.session.ReportSettings()
	c.keep((&pgproto3.ReadyForQuery{TxStatus: c.session.Status()}).Encode(c.buf))
	c.session.BeginIdle()
	return c.flush()
}

func (c *conn) query() error {
	body, err := c.in.body(maxLargeBytes)
	if err != nil {
		return err
	}
	var message pgproto3.Query
	if message.Decode(body) != nil {
		return errMalformed
	}
	return c.session.Query(message.String)
}
