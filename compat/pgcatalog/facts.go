package pgcatalog

import (
	_ "embed" // for the facts
	"strconv"
	"strings"
	"sync"

	"cairn/sql/builtin"
	"cairn/sql/types"
)

// These are what PostgreSQL says of its own objects. facts/facts.sql writes them.
var (
	//go:embed facts/types.txt
	typeFactsText string
	//go:embed facts/operator_classes.txt
	operatorClassesText string
)

func number(text string) uint32 {
	n, _ := strconv.ParseUint(text, 10, 32)
	return uint32(n)
}

// procedureOID returns the OID of a function that has one overload, or 0.
func procedureOID(name string) uint32 {
	if overloads := builtin.Procedures(name); len(overloads) > 0 {
		return overloads[0].OID()
	}
	return 0
}

// typeFacts is how PostgreSQL stores and converts the values of a type.
type typeFacts struct {
	byValue            bool
	alignment, storage byte
	collation, element uint32

	subscript, input, output, receive, send, modifierIn, modifierOut, analyze string
}

var builtinTypeFacts = sync.OnceValue(func() map[string]typeFacts {
	all := map[string]typeFacts{}
	for line := range strings.Lines(typeFactsText) {
		w := strings.Fields(line)
		all[w[0]] = typeFacts{w[1] == "t", w[2][0], w[3][0], number(w[4]), number(w[5]), w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]}
	}
	return all
})

func factsOf(t types.Type) typeFacts {
	switch {
	case t.IsDomain():
		f := factsOf(t.Base)
		f.input, f.receive, f.modifierIn, f.modifierOut, f.subscript, f.element = "domain_in", "domain_recv", "", "", "", 0
		return f
	case t.IsEnum():
		return typeFacts{
			byValue: true, alignment: 'i', storage: 'p', input: "enum_in", output: "enum_out", receive: "enum_recv", send: "enum_send",
		}
	case t.Elem != nil && !t.IsVector():
		return factsOf(t.ElemType()).array(t.Elem.OID)
	case t.IsRecord():
		return builtinTypeFacts()["record"]
	}
	return builtinTypeFacts()[t.Name]
}

// array returns the facts of an array of the type that has an OID.
func (f typeFacts) array(element uint32) typeFacts {
	return typeFacts{
		alignment: choose[byte](f.alignment == 'd', 'd', 'i'), storage: 'x', collation: f.collation, element: element,
		subscript: "array_subscript_handler", input: "array_in", output: "array_out", receive: "array_recv", send: "array_send",
		modifierIn: f.modifierIn, modifierOut: f.modifierOut, analyze: "array_typanalyze",
	}
}

// operatorClass is a way for an access method to index a type.
type operatorClass struct {
	oid, method, inputType, keyType, family uint32
	name, familyName                        string
	isDefault                               bool
}

// operatorClasses has those of the types that Cairn has.
var operatorClasses = sync.OnceValue(func() (all []operatorClass) {
	for line := range strings.Lines(operatorClassesText) {
		w := strings.Fields(line)
		if _, built := types.ByOID(number(w[3])); built {
			all = append(all, operatorClass{number(w[0]), number(w[2]), number(w[3]), number(w[5]), number(w[6]), w[1], w[7], w[4] == "t"})
		}
	}
	return all
})
