package clients

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/compat/clients/cairntest"
	"cairn/compat/clients/sqlscript"
)

// TestTranscripts holds the server to PostgreSQL's answers, message for message.
// A transcript has the form of an SQL script, and is recorded like one. Each line
// of a record is a message, with "|" between fields and "," within lists:
//
//	Query sql
//	Parse name|sql|type OIDs
//	Bind portal|statement|parameters|their formats|result formats
//	Describe S|name, Close P|name, Execute portal|row limit
//	CopyData text, CopyDone, CopyFail reason, Flush, Sync
//	Raw type|body
//
// Text may use Go's escapes. The answers are read up to a ReadyForQuery, or with
// a line such as "Await CZZ" until messages of those types have come in turn.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/protocol/*.test")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".test"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			records, err := sqlscript.Parse(string(text))
			if err != nil {
				t.Fatal(err)
			}
			if *recordFrom != "" {
				recordTranscript(t, path, records)
				return
			}
			client := dialRaw(t, cairntest.Start(t, inMemory))
			for _, record := range records {
				if got := client.exchange(record.SQL); !slices.Equal(got, record.Output) {
					t.Errorf("%s:%d\n%s\n---- want\n%s\n---- got\n%s", path, record.Line, record.SQL,
						strings.Join(record.Output, "\n"), strings.Join(got, "\n"))
				}
			}
		})
	}
}

func recordTranscript(t *testing.T, path string, records []sqlscript.Record) {
	client := newRawClient(t, scratchDatabase(t, *recordFrom).Conn())
	for i, record := range records {
		records[i].Output = client.exchange(record.SQL)
	}
	if err := os.WriteFile(path, []byte(sqlscript.Format(records)), 0o600); err != nil {
		t.Fatal(err)
	}
}

// rawClient speaks the protocol with no driver in between.
type rawClient struct {
	t        *testing.T
	socket   net.Conn
	frontend *pgproto3.Frontend
}

func newRawClient(t *testing.T, socket net.Conn) *rawClient {
	_ = socket.SetDeadline(time.Now().Add(statementDeadline))
	return &rawClient{t: t, socket: socket, frontend: pgproto3.NewFrontend(socket, socket)}
}

// dialRaw returns a client that has logged in.
func dialRaw(t *testing.T, server *cairntest.Server) *rawClient {
	return newRawClient(t, dialScript(t, server.URL, "").Conn())
}

func (c *rawClient) write(data []byte) {
	c.t.Helper()
	if _, err := c.socket.Write(data); err != nil {
		c.t.Fatal(err)
	}
}

// exchange sends the messages of a record in one write, and returns the answers.
func (c *rawClient) exchange(lines string) (answers []string) {
	c.t.Helper()
	var data []byte
	awaited := "Z"
	for line := range strings.Lines(lines) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if kind == "Await" {
			awaited = rest
		} else {
			data = c.appendMessage(data, kind, rest)
		}
	}
	c.write(data)
	for awaited != "" {
		kind, answer := c.receive()
		if answers = append(answers, answer); kind == 0 {
			break
		}
		awaited = strings.TrimPrefix(awaited, string(kind))
	}
	return answers
}

func (c *rawClient) appendMessage(data []byte, kind, rest string) []byte {
	c.t.Helper()
	fields := append(strings.Split(c.unescape(rest), "|"), "", "", "", "")
	var message pgproto3.FrontendMessage
	switch kind {
	case "Query":
		message = &pgproto3.Query{String: c.unescape(rest)}
	case "Parse":
		message = &pgproto3.Parse{Name: fields[0], Query: fields[1], ParameterOIDs: numbers[uint32](c.t, fields[2])}
	case "Bind":
		message = &pgproto3.Bind{
			DestinationPortal: fields[0], PreparedStatement: fields[1], Parameters: parameters(fields[2]),
			ParameterFormatCodes: numbers[int16](c.t, fields[3]), ResultFormatCodes: numbers[int16](c.t, fields[4]),
		}
	case "Describe":
		message = &pgproto3.Describe{ObjectType: rest[0], Name: fields[1]}
	case "Close":
		message = &pgproto3.Close{ObjectType: rest[0], Name: fields[1]}
	case "Execute":
		message = &pgproto3.Execute{Portal: fields[0], MaxRows: append(numbers[uint32](c.t, fields[1]), 0)[0]}
	case "CopyData":
		message = &pgproto3.CopyData{Data: []byte(c.unescape(rest))}
	case "CopyFail":
		message = &pgproto3.CopyFail{Message: rest}
	case "CopyDone":
		message = &pgproto3.CopyDone{}
	case "Flush":
		message = &pgproto3.Flush{}
	case "Sync":
		message = &pgproto3.Sync{}
	case "Raw":
		return append(binary.BigEndian.AppendUint32(append(data, rest[0]), uint32(4+len(fields[1]))), fields[1]...)
	default:
		c.t.Fatalf("unknown message %q", kind)
	}
	data, err := message.Encode(data)
	if err != nil {
		c.t.Fatal(err)
	}
	return data
}

func (c *rawClient) unescape(text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	if err != nil {
		c.t.Fatalf("%s: %v", text, err)
	}
	return plain
}

func listItems(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

func numbers[T int16 | uint32](t *testing.T, list string) (values []T) {
	for _, item := range listItems(list) {
		value, err := strconv.Atoi(item)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, T(value))
	}
	return values
}

func parameters(list string) (values [][]byte) {
	for _, item := range listItems(list) {
		if item == "NULL" {
			values = append(values, nil)
		} else {
			values = append(values, append([]byte{}, item...))
		}
	}
	return values
}

// receive returns the type of the next message and its content, or 0 and "closed".
func (c *rawClient) receive() (kind byte, content string) {
	c.t.Helper()
	message, err := c.frontend.Receive()
	if os.IsTimeout(err) {
		c.t.Fatal("the server did not answer")
	}
	if err != nil {
		return 0, "closed"
	}
	encoded, _ := message.Encode(nil)
	name := strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
	return encoded[0], strings.TrimSpace(name + " " + messageContent(message))
}

func messageContent(message pgproto3.BackendMessage) string {
	var items []string
	switch m := message.(type) {
	case *pgproto3.RowDescription:
		for _, f := range m.Fields {
			item := fmt.Sprintf("%s type=%d size=%d mod=%d format=%d", f.Name, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format)
			if f.TableOID != 0 {
				item += fmt.Sprintf(" column=%d", f.TableAttributeNumber)
			}
			items = append(items, item)
		}
	case *pgproto3.DataRow:
		for _, value := range m.Values {
			if value == nil {
				items = append(items, "NULL")
			} else {
				items = append(items, strconv.Quote(string(value)))
			}
		}
	case *pgproto3.ErrorResponse:
		return errorContent(m)
	case *pgproto3.NoticeResponse:
		return errorContent((*pgproto3.ErrorResponse)(m))
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.ReadyForQuery:
		return string(m.TxStatus)
	case *pgproto3.CopyData:
		return strconv.Quote(string(m.Data))
	case *pgproto3.BackendKeyData, *pgproto3.AuthenticationSASLContinue:
		return ""
	default:
		return strings.Trim(fmt.Sprint(message), "&{}")
	}
	return strings.Join(items, " | ")
}

func errorContent(e *pgproto3.ErrorResponse) string {
	content := fmt.Sprintf("%s %s %s", e.Severity, e.Code, e.Message)
	if e.Position != 0 {
		content += fmt.Sprintf(" | position=%d", e.Position)
	}
	for _, field := range [][2]string{
		{"detail", e.Detail}, {"hint", e.Hint}, {"where", e.Where}, {"schema", e.SchemaName},
		{"table", e.TableName}, {"column", e.ColumnName}, {"constraint", e.ConstraintName},
	} {
		if field[1] != "" {
			content += " | " + field[0] + "=" + field[1]
		}
	}
	// It is the one routine that drivers look at.
	if e.Routine == "RevalidateCachedQuery" {
		content += " | routine=" + e.Routine
	}
	return content
}
