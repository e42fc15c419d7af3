package copydata

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"cairn/compat/clients/fuzztest"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// newRows returns a batch that tests may fill past types.BatchRows.
func (d dialect) newRows() *types.Batch {
	rows := new(types.Batch)
	for _, column := range d.columns {
		rows.Columns = append(rows.Columns, types.NewVector(column.Type))
	}
	return rows
}

func (d dialect) write(rows *types.Batch) string {
	w := NewWriter(d.options, d.columns, types.DefaultEnv())
	buf := w.AppendHeader(nil)
	w.Start(rows)
	for row := range rows.Rows {
		buf = w.AppendRow(buf, row)
	}
	return string(w.AppendTrailer(buf))
}

func (d dialect) splitter(r io.Reader, bufferBytes int) *Splitter {
	s := NewSplitter(r, d.options, "t", d.columns)
	s.bufferBytes, s.chunkBytes = min(bufferBytes, firstBufferBytes), bufferBytes
	return s
}

// read returns the rows before the end or the first error, and their lines.
func (d dialect) read(r io.Reader, bufferBytes int) (*types.Batch, []int64, error) {
	return d.drain(d.splitter(r, bufferBytes))
}

func (d dialect) drain(s *Splitter) (rows *types.Batch, lines []int64, err error) {
	rows = d.newRows()
	p := NewParser(d.options, "t", d.columns, types.DefaultEnv())
	for {
		batch, err := p.Next()
		if batch != nil {
			for i, v := range rows.Columns {
				v.AppendRows(batch.Columns[i], types.AllRows(batch.Rows))
			}
			rows.Rows, lines = rows.Rows+batch.Rows, append(lines, p.Lines()...)
			continue
		}
		if err != nil {
			return rows, lines, err
		}
		chunk, err := s.Next()
		if errors.Is(err, io.EOF) {
			return rows, lines, nil
		}
		if err != nil {
			return rows, lines, err
		}
		p.Reset(chunk)
	}
}

func wantError(t *testing.T, err error, code pgerr.Code, where string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s", code)
	}
	if got := pgerr.From(err); got.Code != code || got.Where != where {
		t.Errorf("got %s %q in %q, want %s in %q", got.Code, got.Message, got.Where, code, where)
	}
}

func TestRoundTripInAnyChunking(t *testing.T) {
	texts := rapid.OneOf(rapid.StringOf(rapid.RuneFrom([]rune("ax.N\\\"',;|\t\r\n\b\x01 é€😀"))), rapid.SampledFrom([]string{`\.`, `\N`, "x"}))
	rapid.Check(t, func(t *rapid.T) {
		d := dialects[rapid.IntRange(0, len(dialects)-1).Draw(t, "dialect")]
		d.options.ForceNull, d.options.ForceNotNull = nil, nil
		d.options.ForceQuote = rapid.SliceOfN(rapid.Bool(), len(d.columns), len(d.columns)).Draw(t, "force quote")
		if d.options.Format == plan.CopyText {
			d.options.Null = `\N` // the format cannot tell any other from a value
		}
		want := d.newRows()
		want.Rows = rapid.IntRange(0, 20).Draw(t, "rows")
		for _, v := range want.Columns {
			for range want.Rows {
				switch {
				case rapid.IntRange(0, 5).Draw(t, "null") == 0:
					v.AppendNull()
				case v.Type.Is(types.Int4):
					v.Ints = append(v.Ints, int64(rapid.Int32().Draw(t, "number")))
				default:
					v.Texts = append(v.Texts, texts.Draw(t, "text"))
				}
			}
		}
		got, _, err := d.read(iotest.DataErrReader(iotest.HalfReader(strings.NewReader(d.write(want)))), rapid.IntRange(1, 300).Draw(t, "buffer"))
		exact := dialect{options: plan.CopyOptions{Format: plan.CopyBinary}, columns: d.columns}
		if err != nil || exact.write(got) != exact.write(want) {
			t.Fatalf("wrote %q and read back %q: %v", d.write(want), d.write(got), err)
		}
	})
}

func FuzzChunkingChangesNothing(f *testing.F) {
	for i, c := range recorded(f) {
		if i%10 == 0 {
			f.Add(c.input, uint8(slices.IndexFunc(dialects, func(d dialect) bool { return d.name == c.dialect.name })), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, input string, which, bufferBytes uint8) {
		defer fuzztest.Budget{BaseBytes: 8 << 20, BytesPerByte: 4 << 10}.Start(t, len(input))()
		d := dialects[int(which)%len(dialects)]
		if which >= 128 && d.options.Format != plan.CopyBinary {
			d.options.SkipsBadRows = true
		}
		if got, want := d.outcome(input, 1+int(bufferBytes)), d.outcome(input, chunkBytes); got != want {
			t.Errorf("%s: got %q in pieces and %q whole", d.name, got, want)
		}
	})
}

func TestRowsBeforeAFaultComeFirst(t *testing.T) {
	const good = 3*types.BatchRows + 7
	for fault, want := range map[string]pgerr.Code{
		"a,x\n\xff\n": pgerr.InvalidTextRepresentation,
		"\xff\na,x\n": pgerr.CharacterNotInRepertoire,
		"a,1\r\n":     pgerr.BadCopyFileFormat,
	} {
		rows, lines, err := dialectNamed("csv").read(strings.NewReader(strings.Repeat("a,1\n", good)+fault), chunkBytes)
		if rows.Rows != good || lines[good-1] != good || pgerr.From(err).Code != want {
			t.Errorf("%q: %d rows, then %v", fault, rows.Rows, err)
		}
	}
}

func TestFailedRead(t *testing.T) {
	canceled := pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: gave up")
	for _, test := range []struct {
		dialect, input string
		code           pgerr.Code
		where          string
	}{
		{"csv", "a,1\nb,", canceled.Code, "COPY t, line 2"},
		{"csv", "a,1\n\xc3", canceled.Code, "COPY t, line 2"},
		{"csv", "a,1\n\\.\n" + strings.Repeat("\xff", 100), canceled.Code, "COPY t, line 2"},
		{"csv", "a,x\nb,", pgerr.InvalidTextRepresentation, `COPY t, line 1, column b: "x"`},
		{"binary", string(appendBinaryHeader(nil)) + "\xff\xff", canceled.Code, "COPY t, line 1"},
	} {
		for _, bufferBytes := range []int{4, chunkBytes} {
			_, _, err := dialectNamed(test.dialect).read(io.MultiReader(strings.NewReader(test.input), iotest.ErrReader(canceled)), bufferBytes)
			wantError(t, err, test.code, test.where)
		}
	}
	for _, d := range dialects {
		if _, _, err := d.read(iotest.ErrReader(io.ErrUnexpectedEOF), chunkBytes); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: a broken connection gave %v", d.name, err)
		}
	}
}

// endless yields its byte forever, and counts the buffers that it fills.
type endless struct {
	value        byte
	reads, bytes int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.value
	}
	e.reads, e.bytes = e.reads+1, e.bytes+len(p)
	return len(p), nil
}

func TestRowLimit(t *testing.T) {
	const limit = 1 << 20
	read := func(name string, r io.Reader) error {
		d := dialectNamed(name)
		s := d.splitter(r, 1024)
		s.maxRowBytes = limit
		_, _, err := d.drain(s)
		return err
	}
	if err := read("csv1", strings.NewReader("a\r\n"+strings.Repeat("é", limit/2)+"\r\néééééééééééé\r\n")); err != nil {
		t.Errorf("a row at the limit gave %v", err)
	}
	wantError(t, read("text1", strings.NewReader("a\n"+strings.Repeat("x", limit+1)+"\n")), pgerr.ProgramLimitExceeded, "COPY t, line 2")
	wantError(t, read("binary", strings.NewReader(string(appendBinaryHeader(nil))+"\x00\x02\x7f\xff\xff\xff")), pgerr.ProgramLimitExceeded, "COPY t, line 1, column a")

	// Each buffer is scanned once, so few buffers mean linear time.
	rest := &endless{value: '\n'}
	wantError(t, read("csv1", io.MultiReader(strings.NewReader("a\n\""), rest)), pgerr.ProgramLimitExceeded, "COPY t, line 2")
	if rest.reads > 16 || rest.bytes > limit+1024 {
		t.Errorf("read %d bytes into %d buffers", rest.bytes, rest.reads)
	}
}

func TestRowContext(t *testing.T) {
	d := dialectNamed("csv")
	chunk, err := d.splitter(strings.NewReader("a,1\n\"b\nc\",2\n"), chunkBytes).Next()
	p := NewParser(d.options, "t", d.columns, types.DefaultEnv())
	p.Reset(chunk)
	if _, parseErr := p.Next(); err != nil || parseErr != nil {
		t.Fatal(err, parseErr)
	}
	if got := p.RowContext(1); got != "COPY t, line 3: \"\"b\nc\",2\"" {
		t.Errorf("got %q", got)
	}
}
