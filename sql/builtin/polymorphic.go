package builtin

import (
	"slices"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Convertible reports whether a value of one type may become another in a context.
func Convertible(from, to types.Type, context CastContext) bool {
	if from.Is(to) || from.Is(types.Unknown) {
		return true
	}
	cast, ok := FindCast(from, to)
	return ok && cast.Context <= context
}

// CommonType picks the type that values of the given ones share, as the branches
// of a CASE do. It stops at the first that is of another category than those
// before, and returns its position, which is otherwise -1.
func CommonType(given []types.Type) (common types.Type, misfit int) {
	switch {
	case !slices.ContainsFunc(given, func(t types.Type) bool { return !t.Is(types.Unknown) }):
		return types.Text, -1
	case !slices.ContainsFunc(given, func(t types.Type) bool { return !t.Is(given[0]) }):
		// Only so does a domain survive.
		return given[0].WithMod(types.NoMod), -1
	}
	common = types.Unknown
	for i, t := range given {
		switch t = t.Underlying().WithMod(types.NoMod); {
		case t.Is(types.Unknown) || t.Is(common):
		case common.Is(types.Unknown):
			common = t
		case t.Category != common.Category:
			return common, i
		case !common.Preferred && Convertible(common, t, Implicit) && !Convertible(t, common, Implicit):
			common = t
		}
	}
	return common, -1
}

// Declared is the type that f declares for its argument at a position.
func (f *Func) Declared(position int) types.Type { return f.Args[min(position, len(f.Args)-1)] }

// Instance says what the polymorphic types of a function stand for in one call.
type Instance struct {
	// Either has no Def if no typed argument tells.
	element, compatible types.Type
}

// Instantiate matches the given types with f's arguments, from the first on. It
// reports false if one does not convert implicitly, or if the polymorphic ones
// disagree. It does not count them.
func (f *Func) Instantiate(given []types.Type) (in Instance, ok bool) {
	var compatibles []types.Type
	for i, have := range given {
		switch want := f.Declared(i); {
		case !want.Polymorphic():
			if !Convertible(have, want, Implicit) {
				return in, false
			}
		case have.Is(types.Unknown) && isCompatible(want):
			in.compatible = types.Text // unless a typed argument tells
		case want.Is(types.Any) || have.Is(types.Unknown):
		default:
			told, ok := elementTold(want, have)
			switch {
			case ok && isCompatible(want):
				compatibles = append(compatibles, told)
			case ok && (in.element.Def == nil || in.element.Is(told)):
				in.element = told
			default:
				return in, false
			}
		}
	}
	if compatibles == nil {
		return in, in.element.Def != nil || len(given) == 0 || !f.Declared(0).Is(types.AnyEnum)
	}
	in.compatible, _ = CommonType(compatibles)
	for _, have := range compatibles {
		if !Convertible(have, in.compatible, Implicit) {
			return in, false
		}
	}
	return in, true
}

func isCompatible(t types.Type) bool {
	return t.Is(types.AnyCompatible) || t.Is(types.AnyCompatibleArray)
}

// elementTold returns the element type that an argument implies.
func elementTold(want, have types.Type) (told types.Type, fits bool) {
	switch have.Mod = types.NoMod; {
	case want.Is(types.AnyArray) || want.Is(types.AnyCompatibleArray):
		return have.ElemType(), have.Elem != nil
	case want.Is(types.AnyNonArray):
		return have, have.Elem == nil
	case want.Is(types.AnyEnum):
		return have, have.IsEnum() && !have.IsDomain()
	}
	return have, true
}

// Argument is the type to which an argument of type have is converted, where
// declared is wanted. Any and Record take it as it is.
func (in Instance) Argument(declared, have types.Type) (types.Type, error) {
	if declared.Is(types.Any) || declared.Is(types.Record) && have.IsRecord() {
		return have, nil
	}
	return in.Concrete(declared)
}

// Concrete is the type that a declared one, such as the result's, stands for.
func (in Instance) Concrete(declared types.Type) (types.Type, error) {
	if i := slices.IndexFunc(declared.Fields, func(f types.Field) bool { return f.Type.Polymorphic() }); i >= 0 {
		fields := slices.Clone(declared.Fields)
		actual, err := in.Concrete(fields[i].Type)
		fields[i].Type = actual
		return types.RecordOf(fields), err
	}
	if !declared.Polymorphic() {
		return declared, nil
	}
	actual := in.element
	if isCompatible(declared) {
		actual = in.compatible
	}
	if actual.Def == nil {
		return actual, pgerr.New(pgerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	}
	if !declared.Is(types.AnyArray) && !declared.Is(types.AnyCompatibleArray) {
		return actual, nil
	}
	array, ok := types.ArrayOf(actual)
	if !ok {
		return array, pgerr.New(pgerr.UndefinedObject, "could not find array type for data type %s", actual)
	}
	return array, nil
}
