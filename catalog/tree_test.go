package catalog

import (
	"reflect"
	"testing"
)

func FuzzTreeReadsBack(f *testing.F) {
	f.Add(`a || '"} '`, "", int32(-1))
	f.Add(`{FIELDS 0 0 "a" "b"}`, "\xff\n", int32(7))
	f.Fuzz(func(t *testing.T, first, second string, mod int32) {
		ParseTree(first)
		tree := Tree{Kind: FieldsTree, TypeOID: 25, Mod: mod, Texts: []string{first, second}}
		if got, ok := ParseTree(tree.String()); !ok || !reflect.DeepEqual(got, tree) {
			t.Errorf("%s was read as %v, %v", tree, got, ok)
		}
	})
}
