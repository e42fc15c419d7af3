package dataloader

import (
	"slices"
	"strings"
)

const (
	// separators lists those that Salesforce's tools offer, the usual one first.
	separators = ",;\t|^`"
	// nullMark is how Salesforce writes NULL.
	nullMark = "#N/A"
	// formulaGuard makes a spreadsheet show a cell as text.
	formulaGuard = "'"
)

var specialBytes = func() (special [256]bool) {
	for _, c := range []byte(separators + "\"\r\n") {
		special[c] = true
	}
	return special
}()

// needsQuotes reports whether text might be read as something else if it stood bare.
func needsQuotes(text string) bool {
	for i := range len(text) {
		if specialBytes[text[i]] {
			return true
		}
	}
	return isNull(text) || text != trimBlanks(text) || namesTotal(text)
}

func isNull(text string) bool { return text == "" || text == nullMark }

func namesTotal(text string) bool {
	const longest = "grand total"
	if len(text) > len(longest) {
		return false
	}
	return slices.ContainsFunc([]string{"total", "totals", "subtotal", longest}, func(word string) bool {
		return len(text) == len(word) && strings.EqualFold(text, word)
	})
}

// quotesByHabit reports whether a record has quotes that it does not need. Data Loader
// quotes everything, so its "" is NULL. Export and COPY quote only to keep a text as it
// is, so theirs is empty text.
func (r *record) quotesByHabit() bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.quoted && !needsQuotes(c.text) })
}

// appendCell writes text so that it reads back the same.
func appendCell(buf []byte, text string) []byte {
	if needsQuotes(text) {
		return appendQuoted(buf, text)
	}
	return append(buf, text...)
}

func appendQuoted(buf []byte, text string) []byte {
	buf = append(buf, '"')
	for {
		quote := strings.IndexByte(text, '"')
		if quote < 0 {
			return append(append(buf, text...), '"')
		}
		buf, text = append(append(buf, text[:quote+1]...), '"'), text[quote+1:]
	}
}

// needsGuard reports whether a spreadsheet would run text, or text looks guarded already.
func needsGuard(text string) bool {
	text = strings.TrimLeft(strings.TrimLeft(text, formulaGuard), " \n")
	return text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0
}

func guard(text string) string {
	if needsGuard(text) {
		return formulaGuard + text
	}
	return text
}

func unguard(text string) string {
	if needsGuard(text) {
		return strings.TrimPrefix(text, formulaGuard)
	}
	return text
}
