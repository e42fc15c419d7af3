package bind

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func typesOf(args []operand) []types.Type {
	given := make([]types.Type, len(args))
	for i, arg := range args {
		given[i] = arg.typ()
	}
	return given
}

// declared is the type that f declares for its argument at a position.
func declared(f *builtin.Func, position int) types.Type { return f.Args[min(position, len(f.Args)-1)] }

func isPolymorphic(t types.Type) bool { return t.Polymorphic() }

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
		if len(given) < len(f.Args)-len(f.Defaults) || len(given) > len(f.Args) && !f.Variadic {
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
			if !have.Is(types.Unknown) && matches(declared(f, i), have) {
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
			return slices.ContainsFunc(overloads, func(f *builtin.Func) bool { return test(declared(f, i)) })
		}
		category := declared(overloads[0], i).Category
		if some(func(t types.Type) bool { return t.Category == types.CategoryString }) {
			category = types.CategoryString
		} else if some(func(t types.Type) bool { return t.Category != category }) {
			return overloads
		}
		preferred := some(func(t types.Type) bool { return t.Category == category && t.Preferred })
		kept = slices.DeleteFunc(kept, func(f *builtin.Func) bool {
			return declared(f, i).Category != category || preferred && !declared(f, i).Preferred
		})
	}
	if len(kept) == 0 {
		return overloads
	}
	return kept
}

// assumeAlike gives the untyped arguments the type of the others, if they have one.
func assumeAlike(given []types.Type) ([]types.Type, bool) {
	typed := slices.Compact(slices.DeleteFunc(slices.Clone(given), types.Unknown.Is))
	return slices.Repeat(typed, len(given)), len(typed) == 1
}

// concrete fails if a polymorphic type could not be made so.
func concrete(t types.Type, err error) types.Type {
	if err != nil {
		panic(pgerr.From(err))
	}
	return t
}

// apply calls a chosen overload, converting the arguments to what it takes.
func (b *binder) apply(f *builtin.Func, args []operand, form plan.CallForm, location int32) *plan.Call {
	instance, _ := f.Instantiate(typesOf(args))
	call := &plan.Call{Func: f, Args: make([]plan.Expr, len(args)), Form: form, Location: location}
	for i, arg := range args {
		if want := declared(f, i); want.Is(types.Any) {
			call.Args[i] = b.asIs(arg.expr)
		} else {
			call.Args[i] = b.implicit(arg, concrete(instance.Argument(want, arg.typ())))
		}
	}
	for i := len(args); i < len(f.Args); i++ {
		call.Args = append(call.Args, &plan.Const{Value: f.Defaults[i-len(f.Args)+len(f.Defaults)]})
	}
	call.Typ = concrete(instance.Concrete(f.Result))
	return call
}
