package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// maxArguments is PostgreSQL's limit on the arguments of a function.
const maxArguments = 100

func (b *binder) functionCall(n *pg.FuncCall) plan.Expr {
	location := n.GetLocation()
	refuse(n.GetOver() != nil, "a window function", location)
	refuse(n.GetAggWithinGroup(), "WITHIN GROUP", location)
	refuse(n.GetFuncVariadic(), "VARIADIC", location)
	before := b.mark()
	args := b.exprs(n.GetArgs())
	if len(args) > maxArguments {
		panic(pgerr.New(pgerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments).At(location))
	}
	name, given := builtinName(n.GetFuncname(), location), typesOf(args)
	f := exactOverload(builtin.Functions(name), given)
	if f == nil {
		if to, ok := types.ByName(name); ok && len(args) == 1 && !isPolymorphic(to) && convertible(given[0], to, builtin.Explicit) {
			checkNotAggregated(n)
			return b.explicit(args[0], to, location)
		}
		f = bestFunction(n, name, given)
	}
	call := b.apply(f, args, plan.FunctionForm, location)
	if f.NewAccumulator != nil {
		return b.aggregateCall(n, call, before)
	}
	checkNotAggregated(n)
	if f.NewGenerator != nil {
		if !b.level.clause.sets {
			panic(pgerr.New(pgerr.FeatureNotSupported, "set-returning functions are not allowed in %s", b.level.clause.name).At(location))
		}
		b.level.setCalls = append(b.level.setCalls, location)
	}
	return call
}

func bestFunction(n *pg.FuncCall, name string, given []types.Type) *builtin.Func {
	best := bestOverloads(builtin.Functions(name), given)
	if len(best) == 1 {
		return best[0]
	}
	names := make([]string, len(given))
	for i, t := range given {
		names[i] = t.String()
	}
	signature := dotted(n.GetFuncname()) + "(" + strings.Join(names, ", ") + ")"
	if len(best) > 1 {
		panic(pgerr.New(pgerr.AmbiguousFunction, "function %s is not unique", signature).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts.").At(n.GetLocation()))
	}
	refuse(builtin.NotBuilt(name) || types.NotBuilt(name), "function "+signature, n.GetLocation())
	panic(pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", signature).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.").At(n.GetLocation()))
}

// checkNotAggregated fails if the call of a plain function is written as that of an aggregate.
func checkNotAggregated(n *pg.FuncCall) {
	var written string
	switch {
	case n.GetAggStar():
		written = dotted(n.GetFuncname()) + "(*)"
	case n.GetAggDistinct():
		written = "DISTINCT"
	case len(n.GetAggOrder()) > 0:
		written = "ORDER BY"
	case n.GetAggFilter() != nil:
		written = "FILTER"
	default:
		return
	}
	panic(pgerr.New(pgerr.WrongObjectType, "%s specified, but %s is not an aggregate function",
		written, dotted(n.GetFuncname())).At(n.GetLocation()))
}

// valueFunctions has the functions behind the keywords that are not their own names.
var valueFunctions = map[string]string{
	"current_timestamp": "now", "current_role": "current_user", "user": "current_user", "current_catalog": "current_database",
}

// valueFunction binds the functions that are written as keywords.
func (b *binder) valueFunction(n *pg.SQLValueFunction) plan.Expr {
	name, location := valueFunctionName(n), n.GetLocation()
	f := exactOverload(builtin.Functions(cmp.Or(valueFunctions[name], name)), nil)
	refuse(f == nil, strings.ToUpper(name), location)
	call := b.apply(f, nil, plan.FunctionForm, location)
	if n.GetTypmod() < 0 {
		return call
	}
	t, err := call.Typ.Modified([]int32{n.GetTypmod()})
	if err != nil {
		panic(pgerr.From(err))
	}
	return b.explicit(operand{expr: call}, t, location)
}

func isSetCall(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Func.NewGenerator != nil
}

func hasSetCall(e plan.Expr) bool {
	return isSetCall(e) || slices.ContainsFunc(plan.Operands(e), hasSetCall)
}

// generate moves the set-returning calls of exprs into nodes above input, one
// for each depth of nesting, and leaves their columns in their place.
func (b *binder) generate(input plan.Node, exprs []plan.Expr) plan.Node {
	for len(b.level.setCalls) > 0 && slices.ContainsFunc(exprs, hasSetCall) {
		node := &plan.Generate{Input: input}
		for i := range exprs {
			exprs[i] = plan.RewriteExpr(exprs[i], func(e plan.Expr) plan.Expr {
				call, _ := e.(*plan.Call)
				if !isSetCall(e) || slices.ContainsFunc(call.Args, hasSetCall) {
					return nil
				}
				column := b.stmt.NewColumn(call.Func.Name, call.Typ)
				node.Calls, node.Columns = append(node.Calls, call), append(node.Columns, column)
				return column
			})
		}
		input = node
	}
	return input
}
