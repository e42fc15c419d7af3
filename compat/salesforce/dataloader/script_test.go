package dataloader

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cockroachdb/datadriven"
	"github.com/jackc/pgx/v5"

	"cairn/compat/clients/cairntest"
)

type errorBuffer struct{ bytes.Buffer }

func (b *errorBuffer) Reset() error {
	b.Buffer.Reset()
	return nil
}

// site is a database, and the error file of the last load into it.
type site struct {
	t       testing.TB
	conn    *pgx.Conn
	mapping Mapping
	errors  errorBuffer
}

func newSite(t testing.TB) *site { return &site{t: t, conn: connect(t, cairntest.Start(t).URL)} }

func connect(t testing.TB, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

// sql shows rows in a form that owes nothing to Export.
func (s *site) sql(text string) string {
	s.t.Helper()
	results, err := s.conn.PgConn().Exec(s.t.Context(), text).ReadAll()
	if err != nil {
		s.t.Fatal(err)
	}
	var out strings.Builder
	for _, row := range results[len(results)-1].Rows {
		var values []string
		for _, value := range row {
			if text := string(value); value == nil {
				values = append(values, "NULL")
			} else if text == "" || text != strings.TrimSpace(text) || strings.ContainsAny(text, "\r\n") {
				values = append(values, strconv.Quote(text))
			} else {
				values = append(values, text)
			}
		}
		out.WriteString(strings.Join(values, " | ") + "\n")
	}
	return out.String()
}

func (s *site) load(object string, in io.Reader, options Options) (Result, error) {
	options.Errors, options.Mapping = &s.errors, s.mapping
	s.mapping = Mapping{}
	return Load(s.t.Context(), s.conn, object, in, options)
}

func (s *site) runLoad(t *testing.T, d *datadriven.TestData, text string) string {
	options := Options{Replace: d.HasArg("replace")}
	d.MaybeScanArgs(t, "date-order", &options.DateOrder)
	d.MaybeScanArgs(t, "decimal", &options.Decimal)
	d.MaybeScanArgs(t, "timezone", &options.TimeZone)
	d.MaybeScanArgs(t, "encoding", &options.Encoding)
	object := d.CmdArgs[0].Key
	if !d.HasArg("keep") {
		s.sql("TRUNCATE " + object)
	}
	role := "NONE"
	d.MaybeScanArgs(t, "role", &role)
	s.sql("SET ROLE " + role)
	r, err := s.load(object, iotest.HalfReader(strings.NewReader(text)), options)
	out := fmt.Sprintln(err)
	if err == nil {
		out = fmt.Sprintf("read %d, written %d, rejected %d, repeated %d", r.Read, r.Written, r.Rejected, r.Repeated)
		out = strings.Join(append(append([]string{out}, r.Skipped...), r.Settled...), "; ") + "\n"
		out += strings.TrimPrefix(s.errors.String(), byteOrderMark)
	}
	return out + s.sql("RESET ROLE; SELECT * FROM "+object)
}

// TestScripts runs the files in testdata, which have these commands:
//
//	sql                runs its input
//	mapping            gives the next load a .sdl file
//	load OBJECT        empties the object unless "keep" is given, loads its input, and shows the
//	                   counts, the error file and the object; "quoted" input is a Go string
//	correct OBJECT     loads the last error file, after the replacements OLD => NEW in its input
//	round-trip OBJECT  shows the export, and checks that loading it gives the same rows
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata/scripts", func(t *testing.T, path string) {
		s := newSite(t)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var err error
			switch text := d.Input; d.Cmd {
			case "sql":
				return s.sql(text)
			case "mapping":
				s.mapping, err = ParseMapping([]byte(text))
			case "load":
				if d.HasArg("quoted") {
					text, err = strconv.Unquote(text)
				}
				if err == nil {
					return s.runLoad(t, d, text)
				}
			case "correct":
				pairs := strings.Split(strings.ReplaceAll(text, "\n", " => "), " => ")
				return s.runLoad(t, d, strings.NewReplacer(pairs...).Replace(s.errors.String()))
			case "round-trip":
				return s.roundTrip(d.CmdArgs[0].Key)
			default:
				t.Fatalf("unknown command %s", d.Cmd)
			}
			if err != nil {
				return err.Error()
			}
			return ""
		})
	})
}

func (s *site) roundTrip(object string) string {
	s.t.Helper()
	var file bytes.Buffer
	all := "SELECT * FROM " + object
	if _, err := Export(s.t.Context(), s.conn, all, &file); err != nil {
		s.t.Fatal(err)
	}
	exported, before := file.String(), s.sql(all)
	s.sql("TRUNCATE " + object)
	if _, err := s.load(object, &file, Options{}); err != nil {
		s.t.Fatal(err)
	}
	if after := s.sql(all); after != before {
		s.t.Errorf("exported\n%s\nloaded\n%s\nrejected\n%s", before, after, &s.errors)
	}
	return exported
}
