package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

const multidimensional = "an array of more than one dimension"

func arrayType(element types.Type, location int32) types.Type {
	refuse(element.Elem != nil, multidimensional, location)
	t, ok := types.ArrayOf(element)
	if !ok {
		panic(pgerr.New(pgerr.UndefinedObject, "could not find array type for data type %s", element).At(location))
	}
	return t.WithMod(element.Mod)
}

func (b *binder) elements(n *pg.A_ArrayExpr) []operand {
	elements := b.exprs(n.GetElements())
	for _, element := range elements {
		refuse(element.typ().Elem != nil, multidimensional, n.GetLocation())
	}
	return elements
}

// array binds ARRAY[...], whose type is that of its elements.
func (b *binder) array(n *pg.A_ArrayExpr) plan.Expr {
	if len(n.GetElements()) == 0 {
		panic(pgerr.New(pgerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].").At(n.GetLocation()))
	}
	args, element := b.unify(b.elements(n), "ARRAY")
	return &plan.Call{Func: builtin.MakeArray, Args: args, Typ: arrayType(element, n.GetLocation()), Location: n.GetLocation()}
}

// arrayOf binds an ARRAY[...] that is cast to t, by casting each element.
func (b *binder) arrayOf(t types.Type, elements []operand) plan.Expr {
	element := types.Type{Def: t.Elem, Mod: t.Mod}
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
