package dataloader

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// systemColumns are what Salesforce adds to an export, and its tools to a file of results.
var systemColumns = strings.Fields(`id isdeleted createdbyid createddate lastmodifiedbyid lastmodifieddate systemmodstamp
	lastactivitydate lastvieweddate lastreferenceddate archivefieldname archiveparentname archiveparenttype archivetimestamp
	sf__id sf__error sf__created`)

func isSystemColumn(name string) bool {
	// In any other letter case, Error is more likely a field's label.
	return name == "ERROR" || slices.Contains(systemColumns, fold(name))
}

func fold(name string) string { return strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))) }

// squeeze leaves only the letters and digits of a name.
func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, fold(name))
}

// nameIndex finds fields by the names that a header may give them, the surest first.
type nameIndex []naming

type naming struct {
	key    func(name string) string
	fields map[string][]*field
	// sure is set if it may take a system column's name for a field's.
	sure bool
}

func indexNames(fields []*field) (index nameIndex) {
	add := func(sure bool, key func(string) string, name func(*field) string) {
		n := naming{key, map[string][]*field{}, sure}
		for _, f := range fields {
			if k := key(name(f)); k != "" {
				n.fields[k] = append(n.fields[k], f)
			}
		}
		index = append(index, n)
	}
	apiName := func(f *field) string { return f.name }
	add(true, strings.TrimSpace, apiName)
	add(true, fold, apiName)
	add(false, fold, func(f *field) string { return f.label })
	add(true, squeeze, apiName)
	add(false, squeeze, func(f *field) string { return strings.TrimSuffix(fold(f.name), "__c") })
	return index
}

// find returns the fields that a name fits best.
func (index nameIndex) find(name string) []*field {
	system := isSystemColumn(name)
	for _, n := range index {
		if found := n.fields[n.key(name)]; found != nil && (n.sure || !system) {
			return found
		}
	}
	return nil
}

func namesOf(fields []*field) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}

// shown quotes a cell for a message.
func shown(text string) string {
	const maxBytes = 60
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes], "") + "..."
	}
	return fmt.Sprintf("%q", text)
}
