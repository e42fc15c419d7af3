package types

import (
	"slices"

	"cairn/sql/pgerr"
)

// Salesforce's field types that PostgreSQL lacks, which are domains over varchar.
// Their OIDs are from the range that no release of PostgreSQL uses.
var (
	// Lookup is a record id, held in its long spelling.
	Lookup   = newLookup(9000)
	Email    = fieldType(9002, "email", 80)
	Phone    = fieldType(9004, "phone", 40)
	URL      = fieldType(9006, "url", 255)
	LongText = NewDomain(9008, 9009, "long_text", Varchar)

	// FieldTypes lists them.
	FieldTypes = []Type{Lookup, Email, Phone, URL, LongText}

	// SoughtID is text, but reads a record id in its long spelling. It is the type of a
	// literal that is compared with a lookup, which need not be an id.
	SoughtID = newSoughtID()
)

// The lengths of a record id's spellings. The long one adds three characters that tell
// which of the others are capitals.
const (
	ShortIDLength = 15
	longIDLength  = 18
)

// VarcharOf returns varchar(length).
func VarcharOf(length int32) Type { return Varchar.WithMod(length + modifierOffset) }

func fieldType(oid uint32, name string, length int32) Type {
	return NewDomain(oid, oid+1, name, VarcharOf(length))
}

func newLookup(oid uint32) Type {
	t := fieldType(oid, "lookup", longIDLength)
	t.ParseText, t.ParseBinary = parseLookup, checkedText(parseLookup)
	return t
}

func newSoughtID() Type {
	def := *Text.Def
	def.ParseText = func(_ *Env, input string, out *Vector) error {
		out.Texts = append(out.Texts, LongID(input))
		return nil
	}
	return Type{&def, NoMod}
}

func fieldArrayTypes() (arrays []Type) {
	for _, t := range FieldTypes {
		arrays = append(arrays, Type{t.array, NoMod})
	}
	return arrays
}

// IsFieldType reports whether t is one of the FieldTypes, or an array of one.
func (t Type) IsFieldType() bool {
	return slices.ContainsFunc(FieldTypes, func(field Type) bool { return t.Def == field.Def || t.Def == field.array })
}

// IsLookup reports whether t is Lookup or a domain over it.
func (t Type) IsLookup() bool {
	for t.Def != Lookup.Def && t.IsDomain() {
		t = t.Base
	}
	return t.Def == Lookup.Def
}

// LongID returns the long spelling of a short record id, and any other text as it is.
func LongID(text string) string {
	if len(text) != ShortIDLength || !isAlphanumeric(text) {
		return text
	}
	return lengthenID(text)
}

func lengthenID(short string) string {
	const alphabet, groupLength = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345", 5
	var id [longIDLength]byte
	capitals := 0
	for i := range copy(id[:], short) {
		capitals |= int(Truth(id[i]-'A' <= 'Z'-'A')) << i
	}
	for i := ShortIDLength; i < longIDLength; i++ {
		id[i], capitals = alphabet[capitals%len(alphabet)], capitals>>groupLength
	}
	return keepCopy(id[:])
}

// alphanumerics has 1 for each letter and digit. Ids mix them at random, so tests of
// ranges would be mispredicted.
var alphanumerics = func() (table [256]byte) {
	for c := range byte('z' + 1) {
		table[c] = byte(Truth(c-'0' <= 9 || (c|' ')-'a' <= 'z'-'a'))
	}
	return table
}()

func isAlphanumeric(text string) bool {
	all := byte(1)
	for i := range len(text) {
		all &= alphanumerics[text[i]]
	}
	return all == 1
}

func parseLookup(_ *Env, input string, out *Vector) error {
	id := trimBlanks(input)
	if len(id) != longIDLength && len(id) != ShortIDLength || !isAlphanumeric(id) {
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type lookup: "%s"`, input).
			WithDetail("A record id has %d or %d letters and digits.", ShortIDLength, longIDLength).
			WithHint("For other keys, declare the field as varchar.")
	}
	if len(id) == ShortIDLength {
		id = lengthenID(id)
	}
	out.Texts = append(out.Texts, id)
	return nil
}
