package regex

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"cairn/sql/pgerr"
)

// patience cancels after so many checks.
type patience int

var errImpatient = errors.New("cancelled by the test")

func (p *patience) Canceled() error {
	if *p--; *p < 0 {
		return errImpatient
	}
	return nil
}

func find(pattern, text string, checks patience) ([]int, error) {
	re, err := Compile(pattern, Options{})
	if err != nil {
		return nil, err
	}
	re.Search(text, &checks)
	return re.Find(0, true)
}

// Where the two dialects agree, so must the leftmost longest match.
func FuzzAgreesWithPackageRegexp(f *testing.F) {
	for _, seed := range []string{`(a|ab)(c|bcd)*`, `^(é*)+[^a]$`, `(?i)a{1,2}?[^]\d[:alpha:]-]\y`, `(\w)(?<=a)\1*`, `***=(`, `\u00fc\0\cA(?#x)`, `[[:`} {
		f.Add(seed, "xabcdéé")
	}
	shared := regexp.MustCompile(`^(?:[a-zé.|()^$]|\[\^?[a-z]+\]|[a-z.)][*+])*$`)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) {
			return
		}
		got, err := find(pattern, text, 10)
		if err != nil || !shared.MatchString(pattern) {
			return
		}
		reference := regexp.MustCompile("(?s)" + pattern)
		reference.Longest()
		if want := reference.FindStringIndex(text); !slices.Equal(got[:min(2, len(got))], want) {
			t.Errorf("%q in %q: got %v, want %v", pattern, text, got, want)
		}
	})
}

// A check for cancellation comes every 64K steps, so their number measures the work.
func TestWorkIsLinear(t *testing.T) {
	text := strings.Repeat("a", 1<<16)
	for _, pattern := range []string{`(a*)*b`, `^(a|aa)*$`, `(.*)(.*)(a)`, `a(?=a*b)`, `(?<!b.*)c`, `(a+?)*`} {
		if _, err := find(pattern, text, 20); err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestBackReferencesCanBeCancelled(t *testing.T) {
	if _, err := find(`^(a*)(a*)(a*)\1\2\3b`, strings.Repeat("a", 1001)+"b", 2); !errors.Is(err, errImpatient) {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	for _, pattern := range []string{strings.Repeat("(", 100_000), `(((a{255}){255}){255}){255}`, strings.Repeat("a", MaxPatternBytes+1)} {
		if _, err := find(pattern, "a", 100); err == nil || pgerr.From(err).Code != pgerr.InvalidRegularExpression {
			t.Errorf("%.20s: got %v", pattern, err)
		}
	}
}

func TestMatchingSurvivesForgettingStates(t *testing.T) {
	var text []byte
	for bits := uint32(1); len(text) < 10_000; bits = bits*1664525 + 1013904223 {
		text = append(text, "ab"[bits>>31])
	}
	got, err := find(`[ab]*a[ab]{14}c`, string(text)+strings.Repeat("a", 15)+"c", 1000)
	if want := []int{0, len(text) + 16}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
