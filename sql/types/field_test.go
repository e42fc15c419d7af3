package types

import (
	"strings"
	"testing"
)

func TestReadingALookupDoesNotAllocate(t *testing.T) {
	out := NewVector(Lookup)
	for _, id := range []string{"001D000000IqhSL", "001D000000IqhSLIAZ"} {
		allocations := testing.AllocsPerRun(1000, func() {
			out.Reset()
			if err := Lookup.ParseText(nil, id, out); err != nil || out.Text(0) != "001D000000IqhSLIAZ" {
				t.Fatalf("%s: got %q, %v", id, out.Texts, err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations for each value", id, allocations)
		}
	}
}

// Short ids that differ only in case have long spellings that differ in more.
func FuzzLookup(f *testing.F) {
	for _, seed := range []string{"001D000000IqhSL", " 001D000000IqhSLIAZ ", "001D000000Iqh\xffL", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		out := NewVector(Lookup)
		if Lookup.ParseText(nil, input, out) != nil {
			return
		}
		id, given := out.Text(0), trimBlanks(input)
		if len(id) != longIDLength || !strings.HasPrefix(id, given) || LongID(given) != id {
			t.Fatalf("%q is read as %q", input, id)
		}
		if lower := strings.ToLower(given); len(given) == ShortIDLength && lower != given && strings.EqualFold(LongID(lower), id) {
			t.Fatalf("%q and %q have one long spelling", given, lower)
		}
	})
}
