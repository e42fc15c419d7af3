package remote

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

const (
	// beginSQL fixes the settings that names and text forms depend on, and keeps
	// another Cairn from refusing the filters that happen to be sent. The savepoint lets
	// the snapshot outlive an error, as the transaction here may.
	beginSQL = "START TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL search_path = pg_catalog; " +
		"SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = postgres; " +
		"SET LOCAL extra_float_digits = 3; SET LOCAL cairn.rules = off; SAVEPOINT cairn"
	recoverSQL = "ROLLBACK TO SAVEPOINT cairn"
	// protectSQL puts the open cursors out of the reach of recoverSQL.
	protectSQL = "RELEASE SAVEPOINT cairn; SAVEPOINT cairn"

	// patience is how long a server is given to take a cancellation or a farewell.
	patience = 2 * time.Second
)

// Link is a connection to another server, which any number of cursors share. One
// request is under way at a time. Its reply is read as its rows are wanted, or all at
// once when another request needs the line.
type Link struct {
	conn    *pgconn.PgConn
	server  *catalog.Server
	mapping catalog.UserMapping
	// keep is set if the connection may serve the next transaction.
	keep, inTransaction bool

	mu sync.Mutex
	// pending is the request whose reply has not been read to its end, or nil.
	pending *request
	// lost is why the connection has been closed. It is not made again within a
	// transaction, since that would read another snapshot.
	lost       *pgerr.Error
	cursors    []*Cursor
	lastCursor int
	// role is who it was made for. byPassword is set if the server had to ask for one.
	role       string
	byPassword bool
	// exposed is set if a cursor is newer than the savepoint.
	exposed bool
	// closed names the portals that the server has yet to hear of as closed.
	closed    []string
	described map[string][]Column
}

type request struct {
	sql string
	// take, if set, sees each message of the reply, and reports whether to pause.
	take func(pgproto3.BackendMessage) (pause bool)
	// err is the error that the server answered with.
	err error
}

func (l *Link) madeFor(server *catalog.Server, mapping catalog.UserMapping) bool {
	return l.server.Name == server.Name && slices.Equal(l.server.Options, server.Options) && slices.Equal(l.mapping.Options, mapping.Options)
}

func (l *Link) begin(ctx context.Context) error {
	if err := l.finish(ctx); err != nil {
		return err
	}
	err := l.command(ctx, beginSQL)
	l.inTransaction, l.described = err == nil, map[string][]Column{}
	return err
}

// end ends the transaction, if there is one, and reports whether the link stays open.
func (l *Link) end() (open bool) {
	if l.inTransaction {
		for _, c := range l.cursors {
			c.fail(pgerr.New(pgerr.InvalidCursorState, `the transaction that was reading server "%s" has ended`, l.server.Name))
		}
		l.inTransaction, l.cursors, l.closed = false, nil, nil
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		l.keep = l.keep && l.pending == nil && l.lost == nil && l.send(ctx, &request{}, &pgproto3.Query{String: "ROLLBACK"}) == nil
	}
	if !l.keep {
		l.close()
	}
	return l.keep
}

// close leaves the server in the background, and stops the query that it is running.
func (l *Link) close() {
	if l.lost != nil {
		return
	}
	l.lost = pgerr.New(pgerr.ConnectionFailure, `lost the connection to server "%s"`, l.server.Name)
	conn, busy := l.conn, l.pending != nil && l.pending.sql != ""
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if busy {
			_ = conn.CancelRequest(ctx) // a server that misses it stops at its next write
		}
		_ = conn.Close(ctx)
	}()
}

// lose gives up a connection that has failed.
func (l *Link) lose(cause error) error {
	l.close()
	if fatal, ok := errors.AsType[*pgconn.PgError](cause); ok {
		l.lost.Detail = "The server said: " + fatal.Message
	} else {
		l.lost.Detail = cause.Error()
	}
	l.lost.Hint = "Run the transaction again, which makes a new connection."
	return l.lost
}

// interruptible runs I/O that ends early with ctx. pgconn would watch a context anew
// for each row.
func (l *Link) interruptible(ctx context.Context, work func() error) error {
	socket, interrupted := l.conn.Conn(), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = socket.SetDeadline(time.Now()) // fails only if it is closed, which ends the work too
		close(interrupted)
	})
	err := work()
	if !stop() {
		<-interrupted
		_ = socket.SetDeadline(time.Time{})
	}
	return err
}

// send starts a request on a line that is free. Its last message draws ReadyForQuery.
func (l *Link) send(ctx context.Context, r *request, messages ...pgproto3.FrontendMessage) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	frontend := l.conn.Frontend()
	for _, portal := range l.closed {
		frontend.Send(&pgproto3.Close{ObjectType: 'P', Name: portal})
	}
	for _, message := range messages {
		frontend.Send(message)
	}
	l.closed, l.pending = nil, r
	if err := l.interruptible(ctx, frontend.Flush); err != nil {
		return cmp.Or(context.Cause(ctx), l.lose(err))
	}
	return nil
}

// receive reads the pending reply to its end, or until it asks for a pause. It
// returns the errors of the line, and leaves those of the server in the request.
func (l *Link) receive(ctx context.Context) error {
	if l.lost != nil {
		return l.lost
	}
	err := l.interruptible(ctx, l.readReply)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		// The rest of the reply is left for whoever needs the line next.
		if !l.conn.IsClosed() && l.conn.CancelRequest(patient) == nil {
			return context.Cause(ctx)
		}
	}
	return cmp.Or(context.Cause(ctx), l.lose(err))
}

func (l *Link) readReply() error {
	for r := l.pending; l.pending != nil; {
		message, err := l.conn.ReceiveMessage(context.Background())
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.ReadyForQuery:
			l.pending = nil
		case *pgproto3.ErrorResponse:
			r.err = l.relay(message, r.sql)
		default:
			if r.take != nil && r.take(message) {
				return nil
			}
		}
	}
	return nil
}

func (l *Link) relay(response *pgproto3.ErrorResponse, sql string) error {
	err := pgerr.New(pgerr.Code(response.Code), "%s", response.Message)
	err.Detail, err.Hint, err.Where = response.Detail, response.Hint, response.Where
	err.AddContext(`remote SQL command on server "` + l.server.Name + `": ` + sql)
	return err
}

// finish frees the line.
func (l *Link) finish(ctx context.Context) error {
	for l.pending != nil || l.lost != nil {
		if err := l.receive(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ready frees the line, and recovers from an error.
func (l *Link) ready(ctx context.Context) error {
	if err := l.finish(ctx); err != nil || l.conn.TxStatus() != 'E' {
		return err
	}
	// The locks that kept the tables as they were described go too.
	clear(l.described)
	return l.command(ctx, recoverSQL)
}

// readyForQuery is ready before a new query, whose failure must spare the open cursors.
func (l *Link) readyForQuery(ctx context.Context) error {
	if err := l.ready(ctx); err != nil || !l.exposed || len(l.cursors) == 0 {
		return err
	}
	l.exposed = false
	return l.command(ctx, protectSQL)
}

func (l *Link) exchange(ctx context.Context, r *request, messages ...pgproto3.FrontendMessage) error {
	if err := l.send(ctx, r, messages...); err != nil {
		return err
	}
	if err := l.finish(ctx); err != nil {
		return err
	}
	return r.err
}

func (l *Link) command(ctx context.Context, sql string) error {
	return l.exchange(ctx, &request{sql: sql}, &pgproto3.Query{String: sql})
}
