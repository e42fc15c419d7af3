package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// slots collects the statement's parameters. The client's are in
// Statement.Params, with a zero type until it is known.
type slots struct {
	// lifted has the slot of each of Statement.Literals. Their numbers are
	// negative until the number of the client's parameters is known.
	lifted []*plan.Param
	// undecided has the uses of parameters that said nothing of their type.
	undecided []*untyped
	// scratch is where lifted literals are checked.
	scratch types.Vector
}

// maxParams is the most parameters that the protocol can carry.
const maxParams = math.MaxUint16

func (b *binder) declareParams() {
	b.stmt.Params = slices.Clone(b.env.ParamTypes)
	for i, t := range b.stmt.Params {
		if t.Is(types.Unknown) {
			b.stmt.Params[i] = types.Type{}
		}
	}
}

func (b *binder) param(ref *pg.ParamRef) plan.Expr {
	n := int(ref.GetNumber())
	if !b.env.AllowParams || n < 1 || n > maxParams {
		panic(pgerr.New(pgerr.UndefinedParameter, "there is no parameter $%d", n).At(ref.GetLocation()))
	}
	for len(b.stmt.Params) < n {
		b.stmt.Params = append(b.stmt.Params, types.Type{})
	}
	if t := b.stmt.Params[n-1]; t.Def != nil {
		return b.validated(&plan.Param{Slot: n - 1, Typ: t}, t)
	}
	return &untyped{param: n, location: ref.GetLocation()}
}

// again returns an operand for another use, in which a parameter has the type
// that the first gave it.
func (b *binder) again(o operand) operand {
	if ref := o.node.GetParamRef(); ref != nil {
		o.expr = b.param(ref)
	}
	return o
}

// inferDomain gives a parameter that has no type yet the declared domain that it is meant
// for, which is what the client is told. The value is yet to be fitted and checked.
func (b *binder) inferDomain(o operand, t types.Type) operand {
	if u, isUntyped := o.expr.(*untyped); isUntyped && u.param > 0 && t.IsDeclaredDomain() {
		o.expr = relabel(b.inferParam(u, t), t.Underlying().WithMod(types.NoMod))
	}
	return o
}

func (b *binder) inferParam(u *untyped, t types.Type) plan.Expr {
	known := &b.stmt.Params[u.param-1]
	if known.Def != nil && !known.Is(t) {
		panic(pgerr.New(pgerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", u.param).
			WithDetail("%s versus %s", *known, t).At(u.location))
	}
	*known = t
	return &plan.Param{Slot: u.param - 1, Typ: t}
}

func (b *binder) lift(literal plan.Literal, t types.Type) plan.Expr {
	param := &plan.Param{Slot: -1 - len(b.slots.lifted), Typ: t}
	if b.slots.lifted == nil {
		b.slots.lifted, b.stmt.Literals = make([]*plan.Param, 0, len(b.env.Literals)), make([]plan.Literal, 0, len(b.env.Literals))
	}
	b.slots.lifted = append(b.slots.lifted, param)
	b.stmt.Literals = append(b.stmt.Literals, literal)
	return param
}

// numberSlots checks that each parameter has a type, and puts the literals after them.
func (b *binder) numberSlots() {
	const message = "could not determine data type of parameter $%d"
	for _, u := range b.slots.undecided {
		if b.stmt.Params[u.param-1].Def != nil {
			panic(pgerr.New(pgerr.AmbiguousParameter, message, u.param).At(u.location))
		}
	}
	for i, t := range b.stmt.Params {
		if t.Def == nil {
			panic(pgerr.New(pgerr.IndeterminateDatatype, message, i+1))
		}
	}
	b.stmt.Params = slices.Grow(b.stmt.Params, len(b.slots.lifted))
	for _, param := range b.slots.lifted {
		param.Slot = len(b.stmt.Params)
		b.stmt.Params = append(b.stmt.Params, param.Typ)
	}
}
