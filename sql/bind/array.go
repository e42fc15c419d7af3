package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func arrayType(element types.Type, location int32) types.Type {
	t, ok := types.ArrayOf(element)
	if !ok {
		panic(pgerr.New(pgerr.UndefinedObject, "could not find array type for data type %s", element).At(location))
	}
	return t.WithMod(element.Mod)
}

func isArray(t types.Type) bool { return t.Elem != nil && !t.IsDomain() && !t.IsVector() }

// collectedType is that of an array of values, which if they are arrays are its rows.
func collectedType(value types.Type, location int32) types.Type {
	if isArray(value) {
		return value
	}
	return arrayType(value, location)
}

// array binds ARRAY[...], whose type is that of its elements.
func (b *binder) array(n *pg.A_ArrayExpr) plan.Expr {
	if len(n.GetElements()) == 0 {
		panic(pgerr.New(pgerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].").At(n.GetLocation()))
	}
	args, element := b.unify(b.exprs(n.GetElements()), "ARRAY")
	return &plan.Call{Func: builtin.MakeArray, Args: args, Typ: collectedType(element, n.GetLocation()), Location: n.GetLocation()}
}

// arrayOf binds an ARRAY[...] that is cast to t, by casting each element.
func (b *binder) arrayOf(t types.Type, n *pg.A_ArrayExpr) plan.Expr {
	elements := make([]operand, len(n.GetElements()))
	for i, node := range n.GetElements() {
		if row := node.GetAArrayExpr(); row != nil {
			elements[i] = operand{b.arrayOf(t, row), node}
		} else {
			elements[i] = b.expr(node)
		}
	}
	element := t.ElemType()
	if element.Elem == nil && slices.ContainsFunc(elements, func(o operand) bool { return isArray(o.typ()) }) {
		element = t
	}
	args := make([]plan.Expr, len(elements))
	for i, o := range elements {
		location := nowhere
		if !convertible(o.typ(), element, builtin.Explicit) {
			location = o.at()
		}
		args[i] = b.explicit(o, element, location)
	}
	return &plan.Call{Func: builtin.MakeArray, Args: args, Typ: t, Location: nowhere}
}
