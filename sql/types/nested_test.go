package types

import (
	"bytes"
	"cmp"
	"testing"
)

var (
	testEnum      = NewEnum(20000, 20001, "mood", []EnumLabel{{"happy", 2}, {"sad", 1}, {"ok", 1.5}})
	testComposite = NewComposite(20002, 20003, "nest", []Field{
		{"n", Numeric}, {"c", Bpchar}, {"moods", mustArrayOf(testEnum)}, {"d", NewDomain(20004, 20005, "short", Varchar.WithMod(7))},
	})
)

func mustArrayOf(elem Type) Type {
	array, _ := ArrayOf(elem)
	return array
}

// Each list ascends, and the spellings within an item are equal.
var ascendingValues = map[Type][][]string{
	Bpchar:               {{"", " "}, {"a", "a  "}, {"a\t"}, {"a b"}},
	Timetz:               {{"00:30+14"}, {"13:00+01"}, {"12:00+00", "12:00Z"}, {"11:00-01"}, {"23:00-12"}},
	mustArrayOf(Bytea):   {{"{}"}, {`{""}`}, {`{"",""}`}, {`{"\\x00"}`}, {`{"\\x0001"}`}, {`{"\\x01"}`}, {"{NULL}"}},
	mustArrayOf(Numeric): {{"{}"}, {"{-1,9}"}, {"{1}", "{1.0}"}, {"[0:1]={1,2}"}, {"{1,2}"}, {"{{1,2}}"}, {"{{1},{2}}"}, {"{1,NULL}"}, {"{1e30}"}},
	testComposite: {
		{"(1,a,{},z)"}, {"(1,a,{sad},)", `(1.00,"a ",{sad},)`}, {`(1,a,"{sad,sad}",a)`}, {"(1,a,{ok},)"}, {"(1,a,,a)"}, {"(1,a,,)"}, {"(1,,,)"}, {"(,,,)"},
	},
	mustArrayOf(testComposite): {{`{"(1,a,,)"}`}, {`{"(1,a,,)","(0,,,)"}`}, {`{"(1,,,)"}`}, {`{"(,,,)"}`}, {"{NULL}"}},
}

func TestKeysAndComparisonsAgreeWithoutACatalog(t *testing.T) {
	for typ, items := range ascendingValues {
		values, ranks := NewVector(typ), []int(nil)
		for rank, spellings := range items {
			for _, text := range spellings {
				if err := typ.ParseText(DefaultEnv(), text, values); err != nil {
					t.Fatal(err)
				}
				ranks = append(ranks, rank)
			}
		}
		stored := *values
		stored.Type = typ.Stored()
		for i := range ranks {
			for j := range ranks {
				want, descending := cmp.Compare(ranks[i], ranks[j]), Order{Desc: true}
				byKey := -bytes.Compare(AppendKey(nil, values, i, descending), AppendKey(nil, &stored, j, descending))
				if got := Compare(values, i, values, j); got != want || byKey != want {
					t.Errorf("%s: %q and %q compare as %d, and their keys as %d", typ, items[ranks[i]], items[ranks[j]], got, byKey)
				}
			}
		}
	}
}

func TestARecordGainsFieldsAsNulls(t *testing.T) {
	values := NewVector(testComposite)
	values.Texts = []string{Freeze(AppendField(nil, ConstantOf(Numeric, DecimalOf(1)), 0))}
	if err := testComposite.ParseText(DefaultEnv(), "(1,,,)", values); err != nil {
		t.Fatal(err)
	}
	if text := ValueText(DefaultEnv(), values, 0); text != "(1,,,)" || Compare(values, 0, values, 1) != 0 {
		t.Errorf("the short record is %s, and compares as %d", text, Compare(values, 0, values, 1))
	}
}

func FuzzNestedForms(f *testing.F) {
	for _, items := range ascendingValues {
		for _, spellings := range items {
			f.Add(spellings[0])
		}
	}
	env := DefaultEnv()
	f.Fuzz(func(t *testing.T, input string) {
		for typ := range ascendingValues {
			checkFormsAgree(t, env, typ, input)
		}
	})
}
