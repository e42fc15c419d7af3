package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/compat/clients/fuzztest"
	"cairn/exec/session"
	"cairn/sql/pgerr"
	"cairn/storage/kv/crashtest"
)

// A script is messages without their lengths, so that most mutations leave it framed.
// One whose kind is asIs is sent as it stands, and one of kind untyped has no type byte.
const (
	between = "\xfe\xfe"
	asIs    = '!'
	untyped = '?'
)

func frame(script string) (stream []byte) {
	for message := range strings.SplitSeq(script, between) {
		if message == "" {
			continue
		}
		kind, body := message[0], message[1:]
		if kind != asIs && kind != untyped {
			stream = append(stream, kind)
		}
		if kind != asIs {
			stream = binary.BigEndian.AppendUint32(stream, uint32(4+len(body)))
		}
		stream = append(stream, body...)
	}
	return stream
}

// playback is the socket of a client that sends all it has, and then hangs up.
type playback struct {
	sent     io.Reader
	received bytes.Buffer
	hangUp   func()
}

func (p *playback) Read(data []byte) (int, error)  { return p.sent.Read(data) }
func (p *playback) Write(data []byte) (int, error) { return p.received.Write(data) }
func (p *playback) Close() error                   { p.hangUp(); return nil }
func (*playback) LocalAddr() net.Addr              { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (p *playback) RemoteAddr() net.Addr           { return p.LocalAddr() }
func (*playback) SetDeadline(time.Time) error      { return nil }
func (*playback) SetReadDeadline(time.Time) error  { return nil }
func (*playback) SetWriteDeadline(time.Time) error { return nil }

// converse plays a script to a role that is already logged in, and returns the errors among the answers.
func converse(t testing.TB, server *Server, user, script string) (failures []pgproto3.ErrorResponse) {
	socket := &playback{sent: bytes.NewReader(frame(script)), hangUp: func() {}}
	c := newConn(server, socket)
	defer c.end(nil)
	login := session.Login{User: user, Database: "postgres", Settings: []session.Assignment{{Name: "statement_timeout", Value: "2s"}}}
	var err error
	if c.session, err = server.engine.Connect(c.life, login, c); err != nil {
		t.Fatal(err)
	}
	if err := c.serve(); err != nil {
		c.sayWhyClosing(err)
	}
	for answers := pgproto3.NewFrontend(&socket.received, io.Discard); ; {
		answer, err := answers.Receive()
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return failures
		} else if err != nil {
			t.Fatalf("the server's answer is malformed: %v", err)
		}
		if failure, ok := answer.(*pgproto3.ErrorResponse); ok {
			failures = append(failures, *failure)
		}
	}
}

var (
	scriptsBeforeLogin = [][]string{
		{"?\x04\xd2\x16\x2f", "?\x04\xd2\x16\x30", "?\x00\x03\x00\x02user\x00guest\x00options\x00-c a=b\x00_pq_.x\x00\x00\x00"},
		{"?\x00\x03\x00\x00user\x00postgres\x00\x00", "pSCRAM-SHA-256\x00\x00\x00\x00\x0cn,,n=,r=abcd", "pc=biws,r=abcd,p=AAAA"},
		{"?\x04\xd2\x16\x2e\x00\x00\x00\x01\x00\x00\x00\x02"},
	}
	scriptsAfterLogin = [][]string{
		{"QSELECT 1; SELECT * FROM t\x00", "Q\x00", "F\x00\x00\x00\x01", "H", "!Q\x0f\xff\xff\xff", "X"},
		{
			"Ps\x00SELECT $1::int, $2\x00\x00\x02\x00\x00\x00\x17\x00\x00\x00\x19", "DSs\x00",
			"Bp\x00s\x00\x00\x02\x00\x01\x00\x00\x00\x02\x00\x00\x00\x04\x00\x00\x00\x07\xff\xff\xff\xff\x00\x01\x00\x01",
			"DPp\x00", "Ep\x00\x00\x00\x00\x00", "CPp\x00", "CSs\x00", "S",
		},
		{
			"QBEGIN; SAVEPOINT a; DECLARE c SCROLL CURSOR FOR TABLE t\x00", "P\x00TABLE t\x00\x00\x00", "Bp\x00\x00\x00\x00\x00\x00\x00\x00",
			"Ep\x00\x00\x00\x00\x01", "Ec\x00\x00\x00\x00\x01", "S", "QROLLBACK TO a\x00", "Ep\x00\x00\x00\x00\x01", "S", "QCOMMIT; DISCARD ALL\x00",
		},
		{"QBEGIN; COPY t FROM STDIN\x00", "d7\tse", "S", "dven\n", "c", "QCOPY t TO STDOUT (FORMAT binary)\x00"},
		{"P\x00COPY t FROM STDIN CSV\x00\x00\x00", "B\x00\x00\x00\x00\x00\x00\x00\x00", "E\x00\x00\x00\x00\x00", "d8,x\n", "fno\x00", "S"},
		{
			"P\x00UPDATE t SET b = $1 WHERE a = ANY ($2) RETURNING *\x00\x00\x00", "DS\x00",
			"B\x00\x00\x00\x00\x00\x02\x00\x00\x00\x01x\x00\x00\x00\x05{1,2}\x00\x02\x00\x01\x00\x00", "E\x00\x00\x00\x00\x01", "E\x00\x00\x00\x00\x01", "S",
		},
	}
)

// FuzzConversation sends whole conversations, from the first byte or from the login on. The
// role can only use one table, so no mutation can reach another server.
func FuzzConversation(f *testing.F) {
	var faults bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&faults, &slog.HandlerOptions{Level: slog.LevelError}))
	engine, err := session.Open("data", session.Options{FS: crashtest.New(), Password: "unused", CacheBytes: 8 << 20, Logger: logger, WithoutJobs: true})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = engine.Close() })
	server := NewServer(engine, logger, Config{})
	f.Cleanup(func() { _ = server.Shutdown(context.Background()) })
	if failures := converse(f, server, "postgres", "QCREATE TABLE t (a int PRIMARY KEY CHECK (a BETWEEN 0 AND 9), b varchar(9));"+
		"INSERT INTO t VALUES (1, 'one'), (2, NULL), (3, ''); CREATE ROLE guest LOGIN; GRANT ALL ON t TO guest\x00"); failures != nil {
		f.Fatal(failures)
	}
	for _, script := range scriptsBeforeLogin {
		f.Add(false, strings.Join(script, between))
	}
	for _, script := range scriptsAfterLogin {
		f.Add(true, strings.Join(script, between))
	}
	f.Fuzz(func(t *testing.T, loggedIn bool, script string) {
		defer fuzztest.Budget{BaseBytes: 64 << 20, BytesPerByte: 64 << 10}.Start(t, len(script))()
		if loggedIn {
			for _, failure := range converse(t, server, "guest", script) {
				// As in PostgreSQL, the wrong version of a binary form is an internal error.
				if failure.Code == string(pgerr.InternalError) && !strings.Contains(failure.Message, "version number") {
					t.Error(failure.Message)
				}
			}
		} else {
			open, hangUp := context.WithCancel(t.Context())
			server.admit(&playback{sent: bytes.NewReader(frame(script)), hangUp: hangUp})
			<-open.Done()
		}
		if faults.Len() > 0 {
			t.Error(string(faults.Next(faults.Len())))
		}
	})
}
