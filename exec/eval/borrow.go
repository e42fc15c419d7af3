package eval

import (
	"cmp"

	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// Portable reports whether a worker may evaluate exprs: they have no effects, and
// read nothing but input, parameters, and subqueries that it can borrow.
func Portable(input []*plan.Column, exprs ...plan.Expr) bool {
	portable := true
	for _, e := range exprs {
		plan.VisitColumns(e, func(column *plan.Column) { portable = portable && Position(input, column) >= 0 })
		plan.WalkExpr(e, func(e plan.Expr) bool {
			if subquery, ok := e.(*plan.Subquery); ok && len(plan.OuterColumns(subquery.Query)) > 0 {
				portable = false
			}
			return portable
		})
		portable = portable && plan.Volatility(e) != builtin.Volatile
	}
	return portable
}

// Borrow makes c a worker's compiler, for Portable expressions that have already
// been compiled for lender. Their subqueries then run once for all workers: in
// lender, when the first worker compiles them. So c must be used on lender's
// goroutine, and what it compiles is good for the current run only.
func (c *Compiler) Borrow(lender *Frame) { c.lender = lender }

func (f *Frame) lend(e *plan.Subquery, compiled Expr) Expr {
	if f.subqueries == nil {
		f.subqueries = map[*plan.Subquery]Expr{}
	}
	f.subqueries[e] = compiled
	return compiled
}

func (c *compilation) borrow(e *plan.Subquery) Expr {
	lent := c.lender.subqueries[e]
	lentIn, isIn := lent.(*inSet)
	if !isIn {
		value, err := lent.Eval(OneRow, nil)
		if err != nil {
			return failing{err}
		}
		return constant{value}
	}
	if err := lentIn.fill(); err != nil {
		return failing{err}
	}
	in := c.inSet(c.list(e.Left), TypesOf(e.Left), nil, perRun)
	whole, wholeErr := lentIn.set.whole.Reader()
	partial, partialErr := lentIn.set.partial.Reader()
	if err := cmp.Or(wholeErr, partialErr); err != nil {
		return failing{err}
	}
	in.set.whole, in.set.partial = whole, partial
	in.cache.fill()
	return in
}

// failing is a borrowed subquery that failed, which matters only if a row
// reaches it.
type failing struct{ err error }

func (f failing) Eval(*types.Batch, types.Selection) (*types.Vector, error) { return nil, f.err }
