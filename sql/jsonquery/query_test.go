package jsonquery

import (
	"errors"
	"strings"
	"testing"

	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

type cancelled struct{}

var errCancelled = errors.New("cancelled by the test")

func (cancelled) Canceled() error { return errCancelled }

func run(t *testing.T, path *jsonpath.Path, text string) error {
	t.Helper()
	doc, err := types.ParseJSONB(text)
	if err != nil {
		t.Fatal(err)
	}
	query := Query{Path: path, Variables: jsondoc.EmptyObject, Env: types.DefaultEnv(), Canceler: cancelled{}}
	_, err = query.Items(doc)
	return err
}

// A jsonpath is held as its text form, so that must read back as itself.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{
		`strict $.a[0 to last] ? (@ > -1.e2 && !exists(@.b) || (@ like_regex "x" flag "i") is unknown)`,
		`-$.**{1}.decimal(3, -1) % 0x1F`, `(exists($."\u{41}")).type()`, `$.b.datetime() < $.keyvalue().time_tz(1)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if types.CheckText(text) != nil {
			return
		}
		path, err := jsonpath.Parse(text)
		if err != nil {
			return
		}
		if again, err := jsonpath.Parse(path.String()); err != nil || again.String() != path.String() {
			t.Fatalf("%q is written as %q: %v", text, path, err)
		}
		err = run(t, path, `{"a": [1, "x", {"b": null}], "b": "2020-01-02"}`)
		if err != nil && !errors.Is(err, errCancelled) && pgerr.From(err).Code == pgerr.InternalError {
			t.Errorf("%q: %v", text, err)
		}
	})
}

func TestLongSearchesAreCancelled(t *testing.T) {
	path, err := jsonpath.Parse(`$.**.**.**.**.**.a`)
	if err == nil {
		err = run(t, path, strings.Repeat("[", 1000)+strings.Repeat("]", 1000))
	}
	if !errors.Is(err, errCancelled) {
		t.Errorf("got %v", err)
	}
}

func TestDeepPathsAreRefused(t *testing.T) {
	for _, step := range []string{"(", "-", "1+", "$["} {
		if _, err := jsonpath.Parse(strings.Repeat(step, 60_000)); err == nil || pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("%s: got %v, want 54001", step, err)
		}
	}
}
