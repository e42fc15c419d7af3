package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// maxArguments is PostgreSQL's limit on the arguments of a function.
const maxArguments = 100

// arguments is what a call passes, in the order written.
type arguments struct {
	values []operand
	// names has those of the last values, which are passed by name.
	names []string
	// spread is set if the last value is a VARIADIC array.
	spread bool
}

func (b *binder) arguments(n *pg.FuncCall) arguments {
	args := arguments{spread: n.GetFuncVariadic()}
	for _, node := range n.GetArgs() {
		named := node.GetNamedArgExpr()
		switch {
		case named == nil && len(args.names) > 0:
			panic(pgerr.New(pgerr.SyntaxError, "positional argument cannot follow named argument").At(locate(node)))
		case named == nil:
		case slices.Contains(args.names, named.GetName()):
			panic(pgerr.New(pgerr.SyntaxError, `argument name "%s" used more than once`, named.GetName()).At(named.GetLocation()))
		default:
			args.names, node = append(args.names, named.GetName()), named.GetArg()
		}
		if args.values = append(args.values, b.expr(node)); len(args.values) > maxArguments {
			panic(pgerr.New(pgerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments).At(n.GetLocation()))
		}
	}
	for i := 0; n.GetAggWithinGroup() && i < len(n.GetAggOrder()); i++ {
		args.values = append(args.values, b.expr(n.GetAggOrder()[i].GetSortBy().GetNode()))
	}
	return args
}

// positions tells where each value goes among f's arguments. It reports false if a
// name does not fit, or an argument without a default is left out.
func (args arguments) positions(f *builtin.Func) (positions []int, ok bool) {
	if len(args.values) > len(f.Args) {
		return nil, false
	}
	for i := range len(args.values) - len(args.names) {
		positions = append(positions, i)
	}
	for _, name := range args.names {
		i := slices.Index(f.ArgNames, name)
		if i < 0 || slices.Contains(positions, i) {
			return nil, false
		}
		positions = append(positions, i)
	}
	for i := range len(f.Args) - len(f.Defaults) {
		if !slices.Contains(positions, i) {
			return nil, false
		}
	}
	return positions, true
}

// rearranges reports whether the values are not simply the arguments of f.
func (args arguments) rearranges(f *builtin.Func) bool {
	return len(args.names) > 0 || len(args.values) < len(f.Args) && len(f.Defaults) > 0
}

// candidates returns the overloads as this call sees them: taking just its values, in
// their order. originals leads from those that are copies back to the overloads.
func (args arguments) candidates(overloads []*builtin.Func) (candidates []*builtin.Func, originals map[*builtin.Func]*builtin.Func) {
	if !args.spread && !slices.ContainsFunc(overloads, args.rearranges) {
		return overloads, nil
	}
	originals = map[*builtin.Func]*builtin.Func{}
	for _, f := range overloads {
		if args.spread && f.Variadic && f.Kernel != nil {
			f = builtin.Spread(f)
		}
		if !args.rearranges(f) {
			candidates = append(candidates, f)
		} else if positions, ok := args.positions(f); ok {
			seen := &builtin.Func{Name: f.Name}
			for _, position := range positions {
				seen.Args = append(seen.Args, f.Args[position])
			}
			candidates, originals[seen] = append(candidates, seen), f
		}
	}
	return candidates, originals
}

// inOrderOf returns the arguments for f, defaults included.
func (args arguments) inOrderOf(f *builtin.Func) []operand {
	if !args.rearranges(f) {
		return args.values
	}
	ordered := make([]operand, len(f.Args))
	for i, value := range f.Defaults {
		ordered[len(f.Args)-len(f.Defaults)+i].expr = &plan.Const{Value: value}
	}
	positions, _ := args.positions(f)
	for i, position := range positions {
		ordered[position] = args.values[i]
	}
	return ordered
}

// checkSpread fails if VARIADIC passes what is no array to a function that takes any type.
func (args arguments) checkSpread(f *builtin.Func) {
	if !args.spread || !f.Args[len(f.Args)-1].Is(types.Any) {
		return
	}
	if last := args.values[len(args.values)-1]; last.typ().Elem == nil {
		panic(pgerr.New(pgerr.DatatypeMismatch, "VARIADIC argument must be an array").At(last.at()))
	}
}
