// Package types holds SQL types, the vectors that carry their values, and their
// text and binary forms.
package types

import "slices"

// Rep is how a type's values are held in a Vector. Storage, sorting and hashing
// know only these few representations, so a new type costs them nothing.
type Rep uint8

// The representations. Their numbers are part of the storage format.
const (
	// RepInt is an int64: bool (0 or 1), the integers, date (days since
	// 2000-01-01) and timestamps (microseconds since 2000-01-01 UTC). Infinite
	// dates and timestamps are the extremes of their binary forms.
	RepInt Rep = iota
	// RepFloat is a float64. A float4 is held exactly, widened.
	RepFloat
	// RepText is a string, ordered by its bytes unless its type has a SortForm.
	RepText
	RepNumeric
	RepInterval
)

// Category is pg_type's typcategory, which steers overload resolution.
type Category byte

// The categories.
const (
	CategoryArray     Category = 'A'
	CategoryBool      Category = 'B'
	CategoryComposite Category = 'C'
	CategoryDateTime  Category = 'D'
	CategoryEnum      Category = 'E'
	CategoryNetwork   Category = 'I'
	CategoryNumeric   Category = 'N'
	CategoryPseudo    Category = 'P'
	CategoryString    Category = 'S'
	CategoryTimespan  Category = 'T'
	CategoryUser      Category = 'U'
	CategoryUnknown   Category = 'X'
	CategoryInternal  Category = 'Z'
)

// Def defines a type. A built-in type has one Def, but any other may have several,
// so compare types with Is or Identical.
type Def struct {
	OID       uint32
	Name      string // as in pg_type: "int4"
	SQLName   string // as in messages: "integer"
	Rep       Rep
	Size      int16 // typlen; -1 if it varies
	Category  Category
	Preferred bool

	// Base is set on a domain, and may be another domain. Clients are told of the
	// Underlying type. A domain shares the next three fields with its base.
	Base   Type
	Elem   *Def        // of an array type
	Fields []Field     // of a composite type, or of a record whose fields are known
	Labels []EnumLabel // of an enum, in order

	// SortForm is set on a RepText type that does not order or equal by its bytes.
	// It appends bytes that do: equal values, and only they, have equal forms.
	SortForm func(buf []byte, value string) []byte
	// Incomparable is set on a type that has neither order nor equality.
	Incomparable bool

	// ParseText and ParseBinary append one value to out, fitted to the modifier
	// of out.Type as an assignment would. The caller has checked that text input
	// is valid UTF-8. out may keep a reference to the input.
	ParseText   Parser
	ParseBinary Parser
	// AppendText and AppendBinary append the value of a row that is not NULL.
	AppendText   Formatter
	AppendBinary Formatter

	// ParseModifier and FormatModified are set if the type takes a modifier. The
	// first encodes one from its written arguments, and the second gives the
	// type's whole name with it: "character varying(18)".
	ParseModifier  func(args []int32) (int32, error)
	FormatModified func(mod int32) string

	array *Def // the type of its arrays, unless it is a built-in scalar
}

// Parser reads one value in text or binary form.
type Parser func(env *Env, input string, out *Vector) error

// Formatter writes one value in text or binary form. If that would be far too long,
// it panics with a *pgerr.Error, which ends only the statement.
type Formatter func(env *Env, buf []byte, v *Vector, row int) []byte

// NoMod is the modifier of a type that has none.
const NoMod int32 = -1

// Type is a type with its modifier, in PostgreSQL's encoding (atttypmod).
type Type struct {
	*Def
	Mod int32
}

// Is reports whether t and other are the same type, whatever their modifiers. All
// anonymous records are one type.
func (t Type) Is(other Type) bool {
	return t.Def == other.Def || t.Def != nil && other.Def != nil && t.OID == other.OID
}

// Identical is Is, but also tells modifiers apart, and records by their fields.
func (t Type) Identical(other Type) bool {
	switch {
	case t == other:
		return true
	case !t.Is(other) || t.Mod != other.Mod:
		return false
	case t.Elem != nil:
		return t.ElemType().Identical(other.ElemType())
	}
	return slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Identical(b.Type) })
}

// ByRep reports whether the representation alone orders and equates values. Code
// that compares or hashes strings itself must check it.
func (t Type) ByRep() bool { return t.SortForm == nil }

// Orderable reports whether values have an order. Every type that has equality does.
func (t Type) Orderable() bool {
	switch {
	case t.Elem != nil:
		return t.ElemType().Orderable()
	case t.IsRecord():
		return !slices.ContainsFunc(t.Fields, func(f Field) bool { return !f.Type.Orderable() })
	}
	return !t.Incomparable && t.Category != CategoryPseudo
}

// Stored returns a built-in type with the representation and order of t. It is
// what storage, which knows no catalog, keeps in its schemas.
func (t Type) Stored() Type {
	switch t = t.Underlying(); {
	case t.IsEnum():
		return Float8
	case t.IsRecord():
		return Record
	case t.Elem == nil:
		return t
	}
	if array, ok := ArrayOf(t.ElemType().Stored()); ok {
		return array
	}
	// The elements are of a domain over arrays. Arrays of every type sort alike.
	return recordArray
}

// WithMod returns t with another modifier.
func (t Type) WithMod(mod int32) Type { return Type{t.Def, mod} }
