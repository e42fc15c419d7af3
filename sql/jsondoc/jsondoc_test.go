package jsondoc

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"cairn/sql/pgerr"
)

func parse(text string) (Binary, error) {
	var builder Builder
	if err := builder.AddText(text); err != nil {
		return "", err
	}
	return builder.Finish()
}

// plain returns a document as package json would decode it.
func plain[D Document[D]](doc D) (value any) {
	switch doc.Kind() {
	case String:
		return doc.Unquoted()
	case Array:
		elements := []any{}
		for i := range doc.Len() {
			element, _ := doc.Index(i)
			elements = append(elements, plain(element))
		}
		return elements
	case Object:
		members := map[string]any{}
		for key := range Children(doc) {
			member, _ := doc.Field(key)
			members[key] = plain(member)
		}
		return members
	}
	_ = json.Unmarshal([]byte(doc.Unquoted()), &value) // A failure shows as a difference.
	return value
}

func FuzzAgreesWithPackageJSON(f *testing.F) {
	for _, seed := range []string{` {"b": [1, -0.5e1, "x\n\u00e9"], "a" : {"": null}, "b": [true, {}]} `, `[1,]`, `"\ud83d\ude00"`, `01`, `[ ]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		if err := Validate(text); (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("%q: %v", text, err)
		}
		var want any
		doc, err := parse(text)
		if err != nil || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		for _, got := range []any{plain(doc), plain(Text(text)), plain(Text(doc.AppendPretty(nil, func(int) {})))} {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %v, want %v", text, got, want)
			}
		}
		again, err := parse(string(doc.AppendText(nil)))
		if err != nil || !bytes.Equal(again.AppendSortForm(nil), doc.AppendSortForm(nil)) {
			t.Errorf("%q is not equal to its text form: %v", text, err)
		}
		if stripped := Text(text).AppendWithoutNulls(nil); !json.Valid(stripped) {
			t.Errorf("%q without nulls is %s", text, stripped)
		}
	})
}

func TestOffsetsAtEveryWidth(t *testing.T) {
	for _, edge := range []int{1 << 8, 1 << 16} {
		for size := edge - 24; size < edge; size++ {
			doc, err := parse(`{"b": ["` + strings.Repeat("x", size) + `", 1], "a": 2}`)
			inner, _ := doc.Field("b")
			if last, _ := inner.Index(-1); err != nil || last != NumberOf("1") || doc.Len() != 2 {
				t.Fatalf("with %d bytes: got %q and %v", size, last, err)
			}
		}
	}
}

func TestOverwrittenValuesAreNotKept(t *testing.T) {
	if doc, err := parse(`[{"a": "secret", "a": 1}]`); err != nil || strings.Contains(string(doc), "secret") {
		t.Errorf("got %q and %v", doc, err)
	}
}

func TestDepthIsBounded(t *testing.T) {
	deepest, err := parse(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))
	if err != nil {
		t.Fatal(err)
	}
	var wrapper Builder
	wrapper.Open(Array)
	wrapper.Add(deepest)
	wrapper.Close()
	_, wrapErr := wrapper.Finish()
	for _, err := range []error{wrapErr, Validate(strings.Repeat("[", 100*MaxDepth))} {
		if err == nil || pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("got %v, want 54001", err)
		}
	}
}
