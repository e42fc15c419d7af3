package sqlscript

import (
	"reflect"
	"testing"
)

const sample = `# Why.
COPY t
FROM STDIN
<<<<
1

----
COPY 2

COPY t FROM STDIN
<<<< quoted
"\xff"
"a\n"
---- sort brief
COPY 1
`

func TestParse(t *testing.T) {
	records, err := Parse(sample + "\n\nSELECT 1\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := Format(records); got != sample+"\nSELECT 1\n----\n" {
		t.Errorf("formatted as\n%s", got)
	}
	for i := range records {
		records[i].source = nil
	}
	want := []Record{
		{Line: 2, SQL: "COPY t\nFROM STDIN", CopyIn: []byte("1\n\n"), Output: []string{"COPY 2"}},
		{Line: 10, SQL: "COPY t FROM STDIN", CopyIn: []byte("\xffa\n"), Sort: true, Brief: true, Output: []string{"COPY 1"}},
		{Line: 18, SQL: "SELECT 1", Output: []string{}},
	}
	if !reflect.DeepEqual(records, want) {
		t.Errorf("got %+v, want %+v", records, want)
	}
	for _, bad := range []string{"a\n---- sorted", "a\n<<<< hex\n----", "a\n<<<< quoted\nx\n----"} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzFormatIsStable(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		records, err := Parse(text)
		if err != nil {
			return
		}
		formatted := Format(records)
		if again, err := Parse(formatted); err != nil || len(again) != len(records) {
			t.Fatalf("%q has %d records, not %d: %v", formatted, len(again), len(records), err)
		}
	})
}
