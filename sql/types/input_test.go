package types

import (
	"slices"
	"testing"

	"cairn/compat/clients/fuzztest"
)

// FuzzEveryInput gives text and binary input to one of all the types, and uses what that accepts.
func FuzzEveryInput(f *testing.F) {
	all := append(slices.Clone(All()), testComposite, mustArrayOf(testComposite), VarcharOf(3), Bpchar.WithMod(7), Numeric.WithMod(NumericModifier(5, -2)))
	all = slices.DeleteFunc(all, func(t Type) bool { return t.Polymorphic() || t.ParseText == nil || t.ParseBinary == nil })
	env := envInZone(f, "America/New_York")
	for which, typ := range all {
		accepted := 0
		for _, seed := range []string{
			`{"a": [1.5e3, null, "\u00e9"]}`, `$.a[*] ? (@ > 1 && @ like_regex "b+").size()`, "2020-01-02 03:04:05.6+07", "1 year -2 days 03:04", "10.0.0.0/8",
			"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "001A000001abcDE", `\x00ff`, "-1.50e2", "(1,a,{ok},)", `{"(1,a,,)"}`, "[0:1]={1,NULL}", "1 2", "1", "{NULL}",
		} {
			if v := NewVector(typ); accepted < 2 && typ.ParseText(env, seed, v) == nil {
				accepted++
				f.Add(uint8(which), seed)
				f.Add(uint8(which), string(typ.AppendBinary(env, nil, v, 0)))
			}
		}
	}
	// A numeric of 110,000 digits.
	f.Add(uint8(slices.Index(all, Numeric)), "\x00\x01h\x00\x00\x00\x10\x7f\x00\x8d")
	f.Fuzz(func(t *testing.T, which uint8, input string) {
		// The eight bytes of 1e131071 stand for that many digits.
		defer fuzztest.Budget{BaseBytes: 4 << 20, BytesPerByte: 1 << 20}.Start(t, len(input))()
		checkFormsAgree(t, env, all[int(which)%len(all)], input)
	})
}
