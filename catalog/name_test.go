package catalog

import (
	"slices"
	"testing"
)

func TestSameName(t *testing.T) {
	for _, test := range []struct {
		a, b string
		same bool
	}{
		{"Account__c", "ACCOUNT__C", true},
		{"Été__DLL", "été__dll", true},
		{"ns__Log___b", "ns__log___B", true},
		{"Account", "account", false},
		{"Log__bs", "log__bs", false},
		{"Log__b_pkey", "log__b_pkey", false},
	} {
		if got := SameName(test.a, test.b); got != test.same {
			t.Errorf("SameName(%q, %q) = %v", test.a, test.b, got)
		}
	}
}

func TestQuoteName(t *testing.T) {
	if !slices.IsSorted(quotedKeywords) {
		t.Error("the keywords are out of order")
	}
	for name, want := range map[string]string{
		"_a1": "_a1", "name": "name", "": `""`, "1a": `"1a"`, "A": `"A"`, "user": `"user"`, "é": `"é"`, `a"b`: `"a""b"`,
	} {
		if got := QuoteName(name); got != want {
			t.Errorf("QuoteName(%q) = %s, want %s", name, got, want)
		}
	}
}
