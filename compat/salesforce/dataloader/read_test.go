package dataloader

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"cairn/compat/clients/fuzztest"
	"cairn/sql/types"
)

func testEncoder(t testing.TB, text string, mapping Mapping) *rowEncoder {
	o := &object{fields: []*field{
		{name: "k", typ: types.VarcharOf(18), inKey: true}, {name: "at", typ: types.Timestamptz, inKey: true}, {name: "day", typ: types.Date},
		{name: "wall", typ: types.Timestamp}, {name: "n", typ: types.Numeric}, {name: "i", typ: types.Int4},
		{name: "a", typ: types.Text}, {name: "b", typ: types.VarcharOf(80)},
	}}
	l := &load{env: types.DefaultEnv()}
	if err := l.readOptions(); err != nil {
		t.Fatal(err)
	}
	h, err := headerReader{object: o, names: indexNames(o.fields), mapping: mapping}.read(text)
	if err != nil {
		return nil
	}
	return newRowEncoder(o, h, l.env, l.dates, l.marks)
}

// FuzzFile checks that whatever is sent to COPY is one well-formed row, and that the error
// file holds no formula.
func FuzzFile(f *testing.F) {
	f.Add("title\nk,at,day,wall,n,i,a\nx,01/02/2024 1:02 PM,3 Feb 24,20240102T030405.5GMT-8,\"(1,234.5)\",1e2,\"\"\"\"\n=1,\"2\n", "")
	f.Add("ERROR_LINE;ERROR;k;at;n\r1;x;'=1;2024-01-01 00:00 Asia/Tokyo;1 234,5 €", "")
	f.Add("A b,7\n2024-01-01,1\n", "# comment\nA\\ b=k, at\n7=n\n\"c\":\\u0061\\\n ")
	f.Fuzz(func(t *testing.T, text, sdl string) {
		defer fuzztest.Budget{BaseBytes: 8 << 20, BytesPerByte: 16 << 10}.Start(t, len(text)+len(sdl))()
		var mapping Mapping
		if sdl != "" {
			var err error
			if mapping, err = ParseMapping([]byte(sdl)); (err == nil) != (mapping.targets != nil) {
				t.Fatalf("%v, %v", mapping, err)
			}
		}
		e := testEncoder(t, text, mapping)
		if e == nil {
			return
		}
		var file strings.Builder
		rejected := rejects{header: e.header, out: &file}
		for r := range records(text, e.separator) {
			if e.isEmpty(r) {
				continue
			}
			if row, err := e.encode(nil, r); err != nil {
				rejected.add(r.line, r.raw, err.Error())
			} else if sent := readStrictly(t, string(row), e.separator); len(sent) != 1 || len(sent[0]) != len(e.columns) {
				t.Fatalf("%q became %q", r.raw, row)
			}
		}
		if err := rejected.flush(""); err != nil {
			t.Fatal(err)
		}
		for _, row := range readStrictly(t, file.String(), e.separator) {
			if slices.ContainsFunc(row, func(c string) bool { return strings.IndexAny(c, "=+-@\t\r") == 0 }) {
				t.Fatalf("the error file has %q", row)
			}
		}
	})
}

func records(text string, separator byte) func(func(*record) bool) {
	return func(yield func(*record) bool) {
		s := scannerOf(text, separator)
		for r, err := s.next(); err == nil && yield(r); r, err = s.next() {
			continue
		}
	}
}

func readStrictly(t *testing.T, text string, separator byte) [][]string {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = rune(separator), -1
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return rows
}

// FuzzScanner checks that records do not depend on where a buffer ends, and that any text
// comes back from appendCell.
func FuzzScanner(f *testing.F) {
	f.Add("a,\"b\r\n\"\"c\" ,d\r\n\"open\re", uint8(7))
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		padding := strings.Repeat("x", readBytes-1-int(cut)) + "\n"
		s := &scanner{in: strings.NewReader(padding + text), separator: ','}
		_, _ = s.next()
		for want := range records(text, ',') {
			if got, err := s.next(); err != nil || got.line != want.line+1 || !slices.Equal(got.cells, want.cells) {
				t.Fatalf("got %v and %v, want %v", got, err, want)
			}
		}
		if _, err := s.next(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
		r, err := scannerOf(string(appendCell(nil, text)), ',').next()
		if err != nil || len(r.cells) != 1 || r.cells[0].text != text || r.quotesByHabit() || unguard(guard(text)) != text {
			t.Fatalf("%q came back as %v, %v", text, r, err)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	for name, row := range map[string]string{
		"bare":   "001A000001abcDEIAY,2024-01-31T23:01:01.000Z,1234.50,Negotiation,someone@example.com\n",
		"quoted": `"001A000001abcDEIAY","2024-01-31T23:01:01.000+0000","1234.50","Negotiation","someone@example.com"` + "\n",
		"typed":  `001A000001abcDEIAY,1/31/2024 11:01 PM,"1,234.50",Negotiation,someone@example.com` + "\n",
	} {
		b.Run(name, func(b *testing.B) {
			e, text := testEncoder(b, "k,at,n,a,b", Mapping{}), strings.Repeat(row, 1000)
			var out []byte
			for b.Loop() {
				out = out[:0]
				for r := range records(text, ',') {
					var err error
					if out, err = e.encode(out, r); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
