package builtin

import (
	_ "embed" // for signatures
	"slices"
	"strings"
	"sync"

	"cairn/sql/types"
)

// signatures lists PostgreSQL's functions and operators. signatures.sql writes it.
//
//go:embed signatures.txt
var signatures string

var signaturesByName = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for line := range strings.Lines(signatures) {
		name, overloads, _ := strings.Cut(line, " ")
		byName[name] = overloads
	}
	return byName
})

// InPostgres reports whether PostgreSQL has a function or operator of this name that
// takes the given types. It tells a call that is not built from one that is wrong.
func InPostgres(name string, given []types.Type) bool {
	return slices.ContainsFunc(strings.Fields(signaturesByName()[name]), func(signature string) bool {
		f := readSignature(signature)
		if !f.Takes(len(given)) {
			return false
		}
		_, ok := f.Instantiate(given)
		return ok
	})
}

// ExactlyInPostgres reports whether PostgreSQL has a function or operator of this name
// whose arguments are of just the given types, so that it converts none of them.
func ExactlyInPostgres(name string, given []types.Type) bool {
	names := make([]string, len(given))
	for i, t := range given {
		if names[i] = t.Name; t.OID >= types.FirstUserOID {
			return false
		}
	}
	return strings.Contains(signaturesByName()[name], "("+strings.Join(names, ",")+")")
}

// Takes reports whether f can be given so many arguments, apart from any defaults.
func (f *Func) Takes(count int) bool {
	return count == len(f.Args) || f.Variadic && count > len(f.Args)
}

func readSignature(signature string) *Func {
	f := &Func{}
	signature, f.Variadic = strings.CutSuffix(strings.Trim(signature, "()"), "...")
	for name := range strings.FieldsFuncSeq(signature, func(r rune) bool { return r == ',' }) {
		t, ok := types.ByName(name)
		if !ok {
			t = types.Void // which, like any type that is not built, only an untyped value fits
		}
		f.Args = append(f.Args, t)
	}
	return f
}
