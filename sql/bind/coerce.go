package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// operand is a bound expression, perhaps still untyped, with its source.
type operand struct {
	expr plan.Expr
	node *pg.Node // for errors; may be nil
}

// typ is the operand's type without its modifier.
func (o operand) typ() types.Type { return o.expr.Type().WithMod(types.NoMod) }

func (o operand) at() int32 { return locate(o.node) }

func (o operand) isUntyped() bool { return o.expr.Type().Is(types.Unknown) }

func convertible(from, to types.Type, context builtin.CastContext) bool {
	if from.Is(to) || from.Is(types.Unknown) {
		return true
	}
	cast, ok := builtin.FindCast(from, to)
	return ok && cast.Context <= context
}

func castForm(context builtin.CastContext) plan.CallForm {
	if context == builtin.Explicit {
		return plan.ExplicitCastForm
	}
	return plan.ImplicitCastForm
}

// convert changes an operand's type, without fitting it to a modifier.
func (b *binder) convert(o operand, to types.Type, context builtin.CastContext) (plan.Expr, bool) {
	if u, ok := o.expr.(*untyped); ok {
		return b.give(u, to), true
	}
	if o.typ().Is(to) {
		return o.expr, true
	}
	to.Mod = types.NoMod
	cast, ok := builtin.FindCast(o.typ(), to)
	switch {
	case !ok || cast.Context > context:
		return nil, false
	case cast.Func == nil:
		return relabel(o.expr, to), true
	}
	return &plan.Call{Func: cast.Func, Args: []plan.Expr{o.expr}, Typ: to, Form: castForm(context), Location: nowhere}, true
}

// implicit applies a conversion that is known to be allowed.
func (b *binder) implicit(o operand, to types.Type) plan.Expr {
	converted, _ := b.convert(o, to, builtin.Implicit)
	return converted
}

// cast changes an operand's type and modifier.
func (b *binder) cast(o operand, to types.Type, context builtin.CastContext) (plan.Expr, bool) {
	e, ok := b.convert(o, to, context)
	if !ok || e.Type() == to {
		return e, ok
	}
	if to.Mod != types.NoMod {
		if fit := builtin.FitModifier(to, context == builtin.Explicit); fit != nil {
			return &plan.Call{Func: fit, Args: []plan.Expr{e}, Typ: to, Form: castForm(context), Location: nowhere}, true
		}
	}
	return relabel(e, to), true
}

func relabel(e plan.Expr, to types.Type) plan.Expr {
	if inner, ok := e.(*plan.Relabel); ok {
		e = inner.Arg
	}
	if e.Type() == to {
		return e
	}
	if constant, ok := e.(*plan.Const); ok {
		value := *constant.Value
		value.Type = to
		return &plan.Const{Value: &value}
	}
	return &plan.Relabel{Arg: e, Typ: to}
}

func (b *binder) typeCast(n *pg.TypeCast) plan.Expr {
	to := typeName(n.GetTypeName())
	location := n.GetLocation()
	if location < 0 {
		location = n.GetTypeName().GetLocation()
	}
	if array := n.GetArg().GetAArrayExpr(); array != nil && to.Elem != nil {
		return b.arrayOf(to, b.elements(array))
	}
	return b.explicit(b.expr(n.GetArg()), to, location)
}

func (b *binder) explicit(o operand, to types.Type, location int32) plan.Expr {
	cast, ok := b.cast(o, to, builtin.Explicit)
	if !ok {
		panic(pgerr.New(pgerr.CannotCoerce, "cannot cast type %s to %s", o.typ(), to.WithMod(types.NoMod)).At(location))
	}
	return cast
}

// argument converts the argument of a construct, such as LIMIT, that takes one type.
func (b *binder) argument(o operand, to types.Type, construct string) plan.Expr {
	converted, ok := b.convert(o, to, builtin.Assignment)
	if !ok {
		panic(pgerr.New(pgerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, to, o.typ()).At(o.at()))
	}
	return converted
}

// assign casts a value to be stored in a column. what names it in the error.
func (b *binder) assign(o operand, column catalog.Column, what string) plan.Expr {
	cast, ok := b.cast(o, column.Type, builtin.Assignment)
	if !ok {
		panic(errNotAssignable(o, column, what))
	}
	return cast
}

func errNotAssignable(o operand, column catalog.Column, what string) *pgerr.Error {
	return pgerr.New(pgerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`,
		column.Name, column.Type.WithMod(types.NoMod), what, o.typ()).
		WithHint("You will need to rewrite or cast the expression.").At(o.at())
}

// commonType picks the type that the branches of a construct share. It stops at
// the first one that is of another category than those before, and returns it.
func commonType(operands []operand) (common types.Type, misfit *operand) {
	common = types.Unknown
	for i, o := range operands {
		switch t := o.typ(); {
		case t.Is(types.Unknown) || t.Is(common):
		case common.Is(types.Unknown):
			common = t
		case t.Category != common.Category:
			return common, &operands[i]
		case !common.Preferred && convertible(common, t, builtin.Implicit) && !convertible(t, common, builtin.Implicit):
			common = t
		}
	}
	if common.Is(types.Unknown) {
		return types.Text, nil
	}
	return common, nil
}

// unify converts the branches of a construct to their common type, which has a
// modifier if they all have the same.
func (b *binder) unify(operands []operand, construct string) ([]plan.Expr, types.Type) {
	common, misfit := commonType(operands)
	if misfit != nil {
		panic(pgerr.New(pgerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common, misfit.typ()).At(misfit.at()))
	}
	exprs := make([]plan.Expr, len(operands))
	result := common
	for i, o := range operands {
		converted, ok := b.convert(o, common, builtin.Implicit)
		if !ok {
			panic(pgerr.New(pgerr.CannotCoerce, "%s could not convert type %s to %s", construct, o.typ(), common).At(o.at()))
		}
		if exprs[i] = converted; i == 0 {
			result = converted.Type()
		} else if converted.Type() != result {
			result = common
		}
	}
	return exprs, result
}

// checkComparable fails unless the values of a type can be sorted or grouped.
// operator is "ordering" or "equality".
func checkComparable(o operand, operator string) {
	if o.typ().Elem != nil {
		panic(pgerr.Unsupported("sorting, grouping or comparing arrays").At(o.at()))
	}
	if o.typ().Category == types.CategoryPseudo {
		err := pgerr.New(pgerr.UndefinedFunction, "could not identify an %s operator for type %s", operator, o.typ())
		if operator == "ordering" {
			err.Hint = "Use an explicit ordering operator or modify the query."
		}
		panic(err.At(o.at()))
	}
}
