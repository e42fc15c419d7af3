package ddl

import (
	"slices"
	"testing"

	"cairn/catalog"
)

// Whatever the option "key" accepts, the catalog spells so that it reads back.
func FuzzKeyText(f *testing.F) {
	for _, seed := range []string{"a", `"A b" DESC, "select" asc, "Été__c"`, "a,", "a.b", "*", "a) FROM (a", "a -- b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		names, descending, ok := parseKeyText(text)
		if !ok {
			return
		}
		var table catalog.Table
		for i, name := range names {
			table.Columns = append(table.Columns, catalog.Column{Name: name})
			table.Key = append(table.Key, catalog.KeyField{Column: i, Desc: descending[i]})
		}
		again, directions, ok := parseKeyText(table.KeyText())
		if !ok || !slices.EqualFunc(names, again, catalog.SameName) || !slices.Equal(descending, directions) {
			t.Fatalf("%q is spelled %q, which reads as %q %v", text, table.KeyText(), again, directions)
		}
	})
}
