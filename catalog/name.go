package catalog

import (
	"slices"
	"strings"
)

// The suffixes of Salesforce's names.
const (
	BigObjectSuffix       = "__b"
	FieldSuffix           = "__c"
	RelationshipSuffix    = "__r"
	DataLakeObjectSuffix  = "__dll"
	DataModelObjectSuffix = "__dlm"
)

var suffixes = []string{
	BigObjectSuffix, FieldSuffix, RelationshipSuffix, DataLakeObjectSuffix, DataModelObjectSuffix,
}

// Suffix returns the Salesforce suffix that name ends in, whatever its case, or
// "". A name that has one keeps its declared spelling and matches in any case.
func Suffix(name string) string {
	start := strings.LastIndex(name, "__")
	if start < 0 {
		return ""
	}
	for _, suffix := range suffixes {
		if strings.EqualFold(name[start:], suffix) {
			return suffix
		}
	}
	return ""
}

// FoldName returns the form that all spellings of a name share.
func FoldName(name string) string {
	if Suffix(name) == "" && !isArchiveName(name) {
		return name
	}
	return strings.ToLower(name)
}

// optionName spells a column's name within the value of an option.
func optionName(name string) string {
	if folded := FoldName(name); QuoteName(folded) != folded {
		return QuoteName(name)
	}
	return name
}

// SameName reports whether a and b are spellings of one name.
func SameName(a, b string) bool {
	return a == b || strings.EqualFold(a, b) && FoldName(a) == FoldName(b)
}

// QuoteName returns name as SQL must spell it, as quote_ident does.
func QuoteName(name string) string {
	if _, reserved := slices.BinarySearch(quotedKeywords, name); !reserved && isPlainName(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteText returns text as a literal of SQL.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func isPlainName(name string) bool {
	for i, c := range []byte(name) {
		if c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9' || i == 0) {
			return false
		}
	}
	return name != ""
}
