package plan

import (
	"math"
	"reflect"
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/types"
)

// InputSlots returns the fields of n that hold its inputs, so that a pass can
// replace them.
func InputSlots(n Node) []*Node {
	switch n := n.(type) {
	case *Generate:
		return []*Node{&n.Input}
	case *Filter:
		return []*Node{&n.Input}
	case *Project:
		return []*Node{&n.Input}
	case *Aggregate:
		return []*Node{&n.Input}
	case *Sort:
		return []*Node{&n.Input}
	case *Limit:
		return []*Node{&n.Input}
	case *Join:
		return []*Node{&n.Left, &n.Right}
	case *Insert:
		return []*Node{&n.Input}
	case *Update:
		return []*Node{&n.Input}
	case *Delete:
		return []*Node{&n.Input}
	default:
		return nil
	}
}

// Inputs lists the nodes that n reads, apart from subqueries in its expressions.
func Inputs(n Node) []Node {
	var inputs []Node
	for _, slot := range InputSlots(n) {
		inputs = append(inputs, *slot)
	}
	return inputs
}

// WalkNodes visits n and then the nodes below it, apart from subqueries.
func WalkNodes(n Node, visit func(Node)) {
	visit(n)
	for _, slot := range InputSlots(n) {
		WalkNodes(*slot, visit)
	}
}

// Exprs lists the expressions that n itself evaluates. None is nil.
func Exprs(n Node) []Expr {
	var exprs []Expr
	switch n := n.(type) {
	case *Scan:
		if n.Ranges != nil {
			exprs = n.Ranges.exprs()
		}
		exprs = append(exprs, n.Filter)
	case *Values:
		exprs = flatten(n.Rows)
	case *Generate:
		for _, call := range n.Calls {
			exprs = append(exprs, call)
		}
	case *Filter:
		exprs = []Expr{n.Cond}
	case *Project:
		exprs = slices.Clone(n.Exprs)
	case *Aggregate:
		exprs = slices.Clone(n.Groups)
		for _, call := range n.Calls {
			exprs = append(append(exprs, call.Args...), call.Filter)
		}
	case *Sort:
		for _, key := range n.Keys {
			exprs = append(exprs, key.Column)
		}
	case *Limit:
		exprs = []Expr{n.Count, n.Offset}
	case *Join:
		exprs = slices.Concat(n.LeftKeys, n.RightKeys, []Expr{n.Cond})
	case *Insert:
		exprs = slices.Concat(n.Values, n.Defaulted, n.checks())
		if n.Update != nil {
			exprs = append(append(exprs, n.Update.Set...), n.Update.Where)
		}
	case *Update:
		exprs = slices.Concat(n.Set, n.checks(), []Expr{n.Recheck})
	case *Delete:
		exprs = []Expr{n.Recheck}
	}
	return slices.DeleteFunc(exprs, func(e Expr) bool { return e == nil })
}

func (t *Target) checks() []Expr {
	conds := make([]Expr, len(t.Checks))
	for i, check := range t.Checks {
		conds[i] = check.Cond
	}
	return conds
}

func flatten(rows [][]Expr) []Expr { return slices.Concat(rows...) }

// Operands lists the direct operands of e, in the order written. The query of a
// Subquery is not among them. The result must not be changed.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Relabel:
		return []Expr{e.Arg}
	case *And:
		return e.Args
	case *Or:
		return e.Args
	case *Not:
		return []Expr{e.Arg}
	case *IsNull:
		return []Expr{e.Arg}
	case *Case:
		operands := make([]Expr, 0, 2*len(e.Whens)+1)
		for _, when := range e.Whens {
			operands = append(operands, when.Cond, when.Result)
		}
		return append(operands, e.Else)
	case *Coalesce:
		return e.Args
	case *Let:
		return []Expr{e.Value, e.Body}
	case *RowCompare:
		return slices.Concat(e.Left, e.Right)
	case *In:
		return slices.Concat(e.Left, flatten(e.List))
	case *Quantified:
		return []Expr{e.Left, e.Array}
	case *Subquery:
		return e.Left
	default:
		return nil
	}
}

// withOperands returns a copy of e with other operands, listed as by Operands.
func withOperands(e Expr, operands []Expr) Expr {
	switch e := e.(type) {
	case *Call:
		call := *e
		call.Args = operands
		return &call
	case *Relabel:
		return &Relabel{Arg: operands[0], Typ: e.Typ}
	case *And:
		return &And{Args: operands}
	case *Or:
		return &Or{Args: operands}
	case *Not:
		return &Not{Arg: operands[0]}
	case *IsNull:
		return &IsNull{Arg: operands[0], Negated: e.Negated}
	case *Case:
		whens := make([]When, len(e.Whens))
		for i := range whens {
			whens[i] = When{Cond: operands[2*i], Result: operands[2*i+1]}
		}
		return &Case{Whens: whens, Else: operands[len(operands)-1], Typ: e.Typ}
	case *Coalesce:
		return &Coalesce{Args: operands, Typ: e.Typ}
	case *Let:
		return &Let{Column: e.Column, Value: operands[0], Body: operands[1]}
	case *RowCompare:
		rows := slices.Collect(slices.Chunk(operands, len(e.Left)))
		return &RowCompare{Op: e.Op, Left: rows[0], Right: rows[1]}
	case *In:
		rows := slices.Collect(slices.Chunk(operands, len(e.Left)))
		return &In{Left: rows[0], List: rows[1:]}
	case *Quantified:
		return &Quantified{Op: e.Op, Left: operands[0], Array: operands[1], All: e.All}
	case *Subquery:
		subquery := *e
		subquery.Left = operands
		return &subquery
	default:
		return e
	}
}

// WalkExpr visits e, which may be nil, and then its operands if visit returns
// true. It does not enter the query of a Subquery.
func WalkExpr(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	for _, operand := range Operands(e) {
		WalkExpr(operand, visit)
	}
}

// RewriteExpr returns e with parts replaced, copying what lies above them and
// changing nothing in place. It works from the top down: where replace returns
// another expression, that is the result; where it returns nil or its argument,
// the operands are rewritten. It does not enter the query of a Subquery.
func RewriteExpr(e Expr, replace func(Expr) Expr) Expr {
	if e == nil {
		return nil
	}
	if replaced := replace(e); replaced != nil && replaced != e {
		return replaced
	}
	operands := Operands(e)
	var changed []Expr
	for i, operand := range operands {
		if rewritten := RewriteExpr(operand, replace); rewritten != operand {
			if changed == nil {
				changed = slices.Clone(operands)
			}
			changed[i] = rewritten
		}
	}
	if changed == nil {
		return e
	}
	return withOperands(e, changed)
}

// EqualExprs reports whether a and b are the same computation. Subqueries are
// equal only if they share their query.
func EqualExprs(a, b Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return sameOperation(a, b) && slices.EqualFunc(Operands(a), Operands(b), EqualExprs)
}

// sameOperation compares two expressions apart from their operands.
func sameOperation(a, b Expr) bool {
	switch a := a.(type) {
	case *Column:
		b, ok := b.(*Column)
		return ok && a.ID == b.ID
	case *Const:
		b, ok := b.(*Const)
		return ok && sameConst(a, b)
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Slot == b.Slot
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Func == b.Func && a.Typ == b.Typ
	case *IsNull:
		b, ok := b.(*IsNull)
		return ok && a.Negated == b.Negated
	case *RowCompare:
		b, ok := b.(*RowCompare)
		return ok && a.Op == b.Op
	case *In:
		b, ok := b.(*In)
		return ok && len(a.Left) == len(b.Left)
	case *Quantified:
		b, ok := b.(*Quantified)
		return ok && a.Op == b.Op && a.All == b.All
	case *Subquery:
		b, ok := b.(*Subquery)
		return ok && a.Kind == b.Kind && a.Query == b.Query
	default:
		return reflect.TypeOf(a) == reflect.TypeOf(b) && a.Type() == b.Type()
	}
}

// sameConst tells apart values that only compare equal, such as 1.0 and 1.00.
func sameConst(a, b *Const) bool {
	x, y := a.Value, b.Value
	if !x.Type.Is(y.Type) || x.IsNull(0) != y.IsNull(0) {
		return false
	}
	if x.IsNull(0) {
		return true
	}
	switch x.Type.Rep {
	case types.RepInt:
		return x.Int(0) == y.Int(0)
	case types.RepFloat:
		return math.Float64bits(x.Float(0)) == math.Float64bits(y.Float(0))
	case types.RepText:
		return x.Text(0) == y.Text(0)
	case types.RepNumeric:
		return x.Decimal(0).Scale == y.Decimal(0).Scale && types.Compare(x, 0, y, 0) == 0
	default:
		return x.Span(0) == y.Span(0)
	}
}

// Volatility is that of the most volatile function in e, subqueries included. A
// subquery is at least stable.
func Volatility(e Expr) builtin.Volatility {
	most := builtin.Immutable
	WalkExpr(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			most = max(most, e.Func.Volatility)
		case *Quantified:
			most = max(most, e.Op.Volatility)
		case *Subquery:
			most = max(most, builtin.Stable, QueryVolatility(e.Query))
		}
		return most != builtin.Volatile
	})
	return most
}

// QueryVolatility is that of the most volatile expression in or below n.
func QueryVolatility(n Node) builtin.Volatility {
	most := builtin.Immutable
	WalkNodes(n, func(n Node) {
		for _, e := range Exprs(n) {
			most = max(most, Volatility(e))
		}
	})
	return most
}

// VisitColumns visits each column that e takes from outside itself, those that
// its subqueries refer to included. A column may come more than once.
func VisitColumns(e Expr, visit func(*Column)) {
	WalkExpr(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Column:
			visit(e)
		case *Let:
			VisitColumns(e.Value, visit)
			VisitColumns(e.Body, func(column *Column) {
				if column.ID != e.Column.ID {
					visit(column)
				}
			})
			return false
		case *Subquery:
			for _, column := range OuterColumns(e.Query) {
				visit(column)
			}
		}
		return true
	})
}

// OuterColumns lists, once each, the columns that are referred to in or below n
// but come from an enclosing query or join.
func OuterColumns(n Node) []*Column {
	var referred []*Column
	known := map[ColumnID]bool{}
	WalkNodes(n, func(n Node) {
		for _, column := range definedBy(n) {
			known[column.ID] = true
		}
		for _, e := range Exprs(n) {
			VisitColumns(e, func(column *Column) { referred = append(referred, column) })
		}
	})
	return slices.DeleteFunc(referred, func(column *Column) bool {
		wasKnown := known[column.ID]
		known[column.ID] = true
		return wasKnown
	})
}

// definedBy lists the columns whose values first arise in n.
func definedBy(n Node) []*Column {
	switch n := n.(type) {
	case *Scan, *Values, *CopyIn:
		return n.Output()
	case *Generate:
		return n.Columns
	case *Project:
		return withoutPassed(n.Columns, n.Exprs)
	case *Aggregate:
		return withoutPassed(n.Columns, n.Groups)
	case *Insert:
		if n.Update != nil {
			return slices.Concat(n.Row, n.Update.Old, n.Update.Excluded)
		}
		return n.Row
	case *Update:
		return n.Row
	case *Delete:
		return n.Row
	default:
		return nil
	}
}

// withoutPassed leaves out the columns that only pass through under their own
// id, which may be that of an outer column.
func withoutPassed(columns []*Column, exprs []Expr) []*Column {
	var defined []*Column
	for i, column := range columns {
		if i >= len(exprs) || !sameOperation(column, exprs[i]) {
			defined = append(defined, column)
		}
	}
	return defined
}
