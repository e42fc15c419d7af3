package ddl

import (
	"slices"
	"testing"

	"cairn/catalog"
	"cairn/compat/cql"
)

// Whatever the option "key" accepts, the catalog spells so that it reads back.
func FuzzKeyText(f *testing.F) {
	for _, seed := range []string{"a", "(a, b desc), c", `"A b" DESC, "select" asc, "Été__c"`, "a,", "a.b", "*", "a) FROM (a", "a -- b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, ok := cql.ParseKey(text)
		if !ok {
			return
		}
		table := catalog.Table{PartitionFields: key.PartitionFields}
		for i, field := range key.Fields {
			table.Columns = append(table.Columns, catalog.Column{Name: field.Name})
			table.Key = append(table.Key, catalog.KeyField{Column: i, Desc: field.Desc})
		}
		same := func(a, b cql.Field) bool { return catalog.SameName(a.Name, b.Name) && a.Desc == b.Desc }
		again, ok := cql.ParseKey(table.KeyText())
		if !ok || !slices.EqualFunc(key.Fields, again.Fields, same) || max(key.PartitionFields, 1) != max(again.PartitionFields, 1) {
			t.Fatalf("%q is spelled %q, which reads as %v", text, table.KeyText(), again)
		}
	})
}
