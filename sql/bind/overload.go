package bind

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func typesOf(args []operand) []types.Type { return appendTypes(make([]types.Type, 0, 4), args) }

// appendTypes lets a short list be on the stack of the caller of typesOf.
func appendTypes(given []types.Type, args []operand) []types.Type {
	for _, arg := range args {
		given = append(given, arg.typ())
	}
	return given
}

// underlying looks through the domains among the given types.
func underlying(given []types.Type) []types.Type {
	if !slices.ContainsFunc(given, types.Type.IsDomain) {
		return given
	}
	beneath := make([]types.Type, len(given))
	for i, t := range given {
		beneath[i] = t.Underlying().WithMod(types.NoMod)
	}
	return beneath
}

func exactOverload(overloads []*builtin.Func, given []types.Type) *builtin.Func {
	for _, f := range overloads {
		if slices.EqualFunc(f.Args, given, types.Type.Is) {
			return f
		}
	}
	return nil
}

// bestOverloads applies PostgreSQL's rules for arguments that match no overload
// exactly. It returns none if none fits, and several if the call is ambiguous.
func bestOverloads(overloads []*builtin.Func, given []types.Type) []*builtin.Func {
	fitting := accepting(overloads, given)
	if len(fitting) <= 1 {
		return fitting
	}
	given = underlying(given)
	fitting = keepMost(fitting, given, types.Type.Is)
	fitting = keepMost(fitting, given, func(want, have types.Type) bool {
		return want.Is(have) || want.Preferred && want.Category == have.Category
	})
	if len(fitting) > 1 {
		fitting = byUntypedCategory(fitting, given)
	}
	if assumed, ok := assumeAlike(given); ok && len(fitting) > 1 {
		if alike := accepting(fitting, assumed); len(alike) == 1 {
			return alike
		}
	}
	return fitting
}

// accepting keeps the overloads to whose arguments the given types convert implicitly.
func accepting(overloads []*builtin.Func, given []types.Type) []*builtin.Func {
	return slices.DeleteFunc(slices.Clone(overloads), func(f *builtin.Func) bool {
		if !f.Takes(len(given)) {
			return true
		}
		_, consistent := f.Instantiate(given)
		return !consistent
	})
}

// keepMost keeps the overloads with the most typed arguments that match.
func keepMost(overloads []*builtin.Func, given []types.Type, matches func(want, have types.Type) bool) []*builtin.Func {
	var best []*builtin.Func
	most := 0
	for _, f := range overloads {
		count := 0
		for i, have := range given {
			if !have.Is(types.Unknown) && matches(f.Declared(i), have) {
				count++
			}
		}
		if count > most {
			best, most = nil, count
		}
		if count == most {
			best = append(best, f)
		}
	}
	return best
}

// byUntypedCategory takes each untyped argument for a string if any overload
// does, or else for the one category that all agree on, and favours that
// category's preferred type.
func byUntypedCategory(overloads []*builtin.Func, given []types.Type) []*builtin.Func {
	kept := slices.Clone(overloads)
	for i, have := range given {
		if !have.Is(types.Unknown) {
			continue
		}
		some := func(test func(types.Type) bool) bool {
			return slices.ContainsFunc(overloads, func(f *builtin.Func) bool { return test(f.Declared(i)) })
		}
		category := overloads[0].Declared(i).Category
		if some(func(t types.Type) bool { return t.Category == types.CategoryString }) {
			category = types.CategoryString
		} else if some(func(t types.Type) bool { return t.Category != category }) {
			return overloads
		}
		preferred := some(func(t types.Type) bool { return t.Category == category && t.Preferred })
		kept = slices.DeleteFunc(kept, func(f *builtin.Func) bool {
			return f.Declared(i).Category != category || preferred && !f.Declared(i).Preferred
		})
	}
	if len(kept) == 0 {
		return overloads
	}
	return kept
}

// assumeAlike gives the untyped arguments the type of the others, if they have one.
func assumeAlike(given []types.Type) ([]types.Type, bool) {
	typed := slices.CompactFunc(slices.DeleteFunc(slices.Clone(given), types.Unknown.Is), types.Type.Is)
	return slices.Repeat(typed, len(given)), len(typed) == 1
}

// concrete fails if a polymorphic type could not be made so.
func concrete(t types.Type, err error) types.Type {
	if err != nil {
		panic(pgerr.From(err))
	}
	return t
}

// parameterTypes returns the types to which f converts arguments of the given ones.
func parameterTypes(f *builtin.Func, given ...types.Type) []types.Type {
	instance, _ := f.Instantiate(given)
	wanted := make([]types.Type, len(given))
	for i, have := range given {
		wanted[i] = concrete(instance.Argument(f.Declared(i), have))
	}
	return wanted
}

// apply calls a chosen overload, converting the arguments to what it takes.
func (b *binder) apply(f *builtin.Func, args []operand, form plan.CallForm, location int32) *plan.Call {
	instance, _ := f.Instantiate(typesOf(args))
	call := plan.NewCall(f, len(args))
	call.Form, call.Location = form, location
	for i, arg := range args {
		if want := f.Declared(i); want.Is(types.Any) {
			call.Args[i] = b.asIs(arg.expr)
		} else {
			call.Args[i] = b.implicit(arg, concrete(instance.Argument(want, arg.typ())))
		}
		if cast, ok := call.Args[i].(*plan.Call); ok && f.Comparison != builtin.NotComparison && call.Args[i] != arg.expr {
			cast.Func = builtin.ForComparing(cast.Func)
		}
	}
	call.Typ = concrete(instance.Concrete(f.Result))
	return call
}
