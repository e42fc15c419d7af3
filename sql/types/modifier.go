package types

import "cairn/sql/pgerr"

// modifierOffset is what PostgreSQL adds to the modifiers of varchar and numeric.
const modifierOffset = 4

// String returns the type's name as format_type does.
func (t Type) String() string {
	switch {
	case t.Def == nil:
		return "-"
	case t.Elem != nil && !t.IsDomain() && !t.IsVector():
		return Type{t.Elem, t.Mod}.String() + "[]"
	case t.Mod != NoMod && t.FormatModified != nil:
		return t.FormatModified(t.Mod)
	}
	return t.SQLName
}

// Modified returns t with the modifier written as args, as in numeric(18, 2).
// The modifier of an array is that of its elements.
func (t Type) Modified(args []int32) (Type, error) {
	if len(args) == 0 {
		return t.WithMod(NoMod), nil
	}
	def := t.Def
	if def.Elem != nil && !t.IsDomain() {
		def = def.Elem
	}
	if def.ParseModifier == nil {
		return Type{}, pgerr.New(pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, def.Name)
	}
	mod, err := def.ParseModifier(args)
	return t.WithMod(mod), err
}
