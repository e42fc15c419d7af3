package sqlscript

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/sql/types"
)

// Protocol is how a record is sent.
type Protocol struct {
	Extended bool
	// BinaryEnv, if set, asks for binary results, and has the session's settings
	// for showing them as text.
	BinaryEnv *types.Env
}

// Run sends a record and returns its output. An error of the statement is part
// of the output; the error returned is one of the connection.
func Run(ctx context.Context, conn *pgconn.PgConn, record Record, protocol Protocol) ([]string, error) {
	if record.Simple {
		protocol = Protocol{}
	}
	frontend := conn.Frontend()
	sendStatement(frontend, record.SQL, protocol)
	out := transcript{record: record, env: protocol.BinaryEnv}
	for {
		if err := frontend.Flush(); err != nil {
			return nil, err
		}
		message, err := conn.ReceiveMessage(ctx)
		if err != nil {
			return nil, err
		}
		switch message.(type) {
		case *pgproto3.ReadyForQuery:
			return out.lines, nil
		case *pgproto3.CopyInResponse:
			frontend.Send(&pgproto3.CopyData{Data: record.CopyIn})
			frontend.Send(&pgproto3.CopyDone{})
			if protocol.Extended {
				frontend.Send(&pgproto3.Sync{})
			}
		default:
			out.add(message)
		}
	}
}

func sendStatement(frontend *pgproto3.Frontend, sql string, protocol Protocol) {
	if !protocol.Extended {
		frontend.Send(&pgproto3.Query{String: sql})
		return
	}
	bind := &pgproto3.Bind{}
	if protocol.BinaryEnv != nil {
		bind.ResultFormatCodes = []int16{pgproto3.BinaryFormat}
	}
	frontend.Send(&pgproto3.Parse{Query: sql})
	frontend.Send(bind)
	frontend.Send(&pgproto3.Describe{ObjectType: 'P'})
	frontend.Send(&pgproto3.Execute{})
	frontend.Send(&pgproto3.Sync{})
}

// transcript turns the server's messages into a record's output. It holds rows
// back until their statement succeeds, since how many precede an error depends
// on the size of a batch.
type transcript struct {
	record Record
	env    *types.Env
	lines  []string

	// Of the statement in progress.
	columns []types.Type
	header  []string
	rows    []string
	copied  []byte
}

func (t *transcript) add(message pgproto3.BackendMessage) {
	switch message := message.(type) {
	case *pgproto3.RowDescription:
		t.describe(message.Fields)
	case *pgproto3.DataRow:
		values := make([]string, len(message.Values))
		for i, value := range message.Values {
			values[i] = t.showValue(t.columns[i], value)
		}
		t.rows = append(t.rows, joinCells(values))
	case *pgproto3.CopyData:
		t.copied = append(t.copied, message.Data...)
	case *pgproto3.CommandComplete:
		t.complete(string(message.CommandTag))
	case *pgproto3.EmptyQueryResponse:
		t.complete("(empty query)")
	case *pgproto3.NoticeResponse:
		t.report((*pgproto3.ErrorResponse)(message))
	case *pgproto3.ErrorResponse:
		t.report(message)
	}
}

func (t *transcript) describe(fields []pgproto3.FieldDescription) {
	t.columns = make([]types.Type, len(fields))
	cells := make([]string, len(fields))
	for i, field := range fields {
		typeName := fmt.Sprintf("(type %d)", field.DataTypeOID)
		if known, ok := types.ByOID(field.DataTypeOID); ok {
			t.columns[i], typeName = known, known.WithMod(field.TypeModifier).String()
		}
		cells[i] = showCell(string(field.Name)) + " " + typeName
	}
	t.header = []string{joinCells(cells)}
}

func (t *transcript) showValue(column types.Type, value []byte) string {
	if value == nil {
		return "NULL"
	}
	if t.env == nil || column.Def == nil {
		return showCell(string(value))
	}
	decoded := types.NewVector(column)
	if err := column.ParseBinary(t.env, string(value), decoded); err != nil {
		return fmt.Sprintf("(bad binary value %x: %v)", value, err)
	}
	return showCell(string(column.AppendText(t.env, nil, decoded, 0)))
}

func (t *transcript) complete(tag string) {
	for line := range strings.Lines(string(t.copied)) {
		line = strings.TrimSuffix(line, "\n")
		if needsQuotes(line) {
			line = strconv.Quote(line)
		}
		t.rows = append(t.rows, "> "+line)
	}
	if t.record.Sort {
		slices.Sort(t.rows)
	}
	t.lines = slices.Concat(t.lines, t.header, t.rows, []string{tag})
	t.header, t.rows, t.copied = nil, nil, nil
}

func (t *transcript) report(e *pgproto3.ErrorResponse) {
	t.field(e.Severity+" "+e.Code, e.Message)
	if t.record.Brief {
		return
	}
	t.field("DETAIL", e.Detail)
	t.field("HINT", e.Hint)
	if e.Position != 0 {
		t.field("POSITION", strconv.Itoa(int(e.Position)))
	}
	t.field("CONTEXT", e.Where)
	t.field("TABLE", strings.TrimPrefix(e.SchemaName+"."+e.TableName, "."))
	t.field("COLUMN", e.ColumnName)
	t.field("CONSTRAINT", e.ConstraintName)
}

func (t *transcript) field(label, text string) {
	if text == "" {
		return
	}
	if needsQuotes(text) {
		text = strconv.Quote(text)
	}
	t.lines = append(t.lines, label+": "+text)
}

func joinCells(cells []string) string {
	if len(cells) == 0 {
		return "()"
	}
	return strings.Join(cells, " | ")
}

func showCell(text string) string {
	if needsQuotes(text) || text == "NULL" || text[0] == '"' || strings.Contains(text, " | ") {
		return strconv.Quote(text)
	}
	return text
}

// needsQuotes reports whether text would not survive as part of a line. Leading
// spaces do, which keeps plans readable.
func needsQuotes(text string) bool {
	return text == "" || !utf8.ValidString(text) || strings.TrimRight(text, " \t") != text ||
		strings.ContainsFunc(text, func(c rune) bool { return c != '\t' && !unicode.IsPrint(c) })
}
