package regex

import "strings"

// SoleMatch returns the one text that an expression without flags matches, if it is that
// text between anchors, with or without parentheses.
func SoleMatch(pattern string) (text string, ok bool) {
	text, ok = between(pattern, "^", "$")
	if inner, grouped := between(text, "(", ")"); grouped {
		text = inner
	}
	return text, ok && !strings.ContainsAny(text, `\.+*?()|[]{}^$`)
}

func between(text, prefix, suffix string) (string, bool) {
	text, starts := strings.CutPrefix(text, prefix)
	text, ends := strings.CutSuffix(text, suffix)
	return text, starts && ends
}
