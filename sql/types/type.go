// Package types holds SQL types, the vectors that carry their values, and their
// text and binary forms.
package types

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
	// RepText is a string, ordered by its bytes: text, varchar and bytea.
	RepText
	RepNumeric
	RepInterval
)

// Category is pg_type's typcategory, which steers overload resolution.
type Category byte

// The categories.
const (
	CategoryArray    Category = 'A'
	CategoryBool     Category = 'B'
	CategoryDateTime Category = 'D'
	CategoryNumeric  Category = 'N'
	CategoryPseudo   Category = 'P'
	CategoryString   Category = 'S'
	CategoryTimespan Category = 'T'
	CategoryUser     Category = 'U'
	CategoryUnknown  Category = 'X'
)

// Def defines a type. There is one Def per type, so pointers compare.
type Def struct {
	OID       uint32
	Name      string // as in pg_type: "int4"
	SQLName   string // as in messages: "integer"
	Rep       Rep
	Size      int16 // typlen; -1 if it varies
	Category  Category
	Preferred bool
	Elem      *Def // of an array type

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
}

// Parser reads one value in text or binary form.
type Parser func(env *Env, input string, out *Vector) error

// Formatter writes one value in text or binary form.
type Formatter func(env *Env, buf []byte, v *Vector, row int) []byte

// NoMod is the modifier of a type that has none.
const NoMod int32 = -1

// Type is a type with its modifier, in PostgreSQL's encoding (atttypmod).
type Type struct {
	*Def
	Mod int32
}

// Is reports whether t and other are the same type, whatever their modifiers.
func (t Type) Is(other Type) bool { return t.Def == other.Def }

// WithMod returns t with another modifier.
func (t Type) WithMod(mod int32) Type { return Type{t.Def, mod} }
