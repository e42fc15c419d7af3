package regex

import "testing"

func TestSoleMatch(t *testing.T) {
	for pattern, want := range map[string]string{
		"^(a_b)$": "a_b", "^a b$": "a b", "^(é)$": "é",
		"a$": "", "^a": "", "^(a|b)$": "", "^(a)(b)$": "", "^a.$": "", `^a\$`: "", "^(a)*$": "", "^(?i)a$": "",
	} {
		if got, ok := SoleMatch(pattern); ok != (want != "") || ok && got != want {
			t.Errorf("SoleMatch(%q) = %q, %v; want %q", pattern, got, ok, want)
		}
	}
}
