package plan

import (
	"math"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/types"
)

// These stand in where statistics say nothing.
const (
	assumedDistinct  = 200
	assumedNullShare = 0.005
	otherSelectivity = 1.0 / 3
)

// source is the stored column that a column of the plan stems from.
type source struct {
	table    *catalog.Table
	position int
	// fixed is set if the scan's conditions leave it one value.
	fixed bool
	// known is read only when needed, since that may sample the table.
	known *ColumnStatistics
}

// sourceOf returns nil unless e is, but for casts, a column of an estimated scan.
func (e *Estimator) sourceOf(expr Expr) *source {
	switch expr := expr.(type) {
	case *Column:
		return e.sources[expr.ID]
	case *Relabel:
		return e.sourceOf(expr.Arg)
	case *Call:
		if expr.Form == ImplicitCastForm {
			return e.sourceOf(expr.Args[0])
		}
	}
	return nil
}

// pass notes that columns have the values of exprs.
func (e *Estimator) pass(columns []*Column, exprs []Expr) {
	for i, expr := range exprs {
		if s := e.sourceOf(expr); s != nil {
			e.sources[columns[i].ID] = s
		}
	}
}

func (e *Estimator) describe(s *source) ColumnStatistics {
	if s == nil {
		return ColumnStatistics{Distinct: assumedDistinct, NullShare: assumedNullShare}
	}
	if s.known == nil {
		rows, key := e.TableRows(s.table), s.table.Key
		s.known = &ColumnStatistics{Distinct: rows}
		if unique := len(key) == 1 && key[0].Column == s.position; !unique || e.peeks {
			if *s.known = e.statistics.Column(s.table, s.position); unique {
				s.known.Distinct = rows
			}
		}
		if s.known.Distinct == 0 {
			s.known.Distinct, s.known.NullShare = min(rows, assumedDistinct), max(s.known.NullShare, assumedNullShare)
		}
	}
	return *s.known
}

// distinct guesses how many values an expression takes.
func (e *Estimator) distinct(expr Expr) float64 {
	s := e.sourceOf(expr)
	switch {
	case s != nil && s.fixed:
		return 1
	case expr.Type().Is(types.Bool):
		return 2
	default:
		return e.describe(s).Distinct
	}
}

// Selectivity guesses the share of rows that pass cond, which may be nil. It
// knows the columns of the nodes that have been estimated.
func (e *Estimator) Selectivity(cond Expr) float64 {
	switch cond := cond.(type) {
	case nil:
		return 1
	case *And:
		return e.allOf(cond.Args)
	case *Or:
		failing := 1.0
		for _, arg := range cond.Args {
			failing *= 1 - e.Selectivity(arg)
		}
		return 1 - failing
	case *Not:
		return 1 - e.Selectivity(cond.Arg)
	case *In:
		return min(1, float64(len(cond.List))*e.equalShare(cond.Left[0], nil))
	case *Quantified:
		if !cond.All && cond.Op.Comparison == builtin.Equal {
			return min(1, assumedListRows*e.equalShare(cond.Left, nil))
		}
	case *Subquery:
		if cond.Kind == InSubquery {
			return min(1, e.Estimate(cond.Query).Rows*e.equalShare(cond.Left[0], nil))
		}
	case *IsNull:
		share := e.describe(e.sourceOf(cond.Arg)).NullShare
		if cond.Negated {
			return 1 - share
		}
		return share
	case *Call:
		return e.comparisonShare(cond)
	}
	return otherSelectivity
}

func (e *Estimator) allOf(conds []Expr) float64 {
	share, keys := 1.0, keyShares{least: 1, product: 1}
	for _, cond := range conds {
		call, ok := cond.(*Call)
		if ok && call.Func.Comparison == builtin.Equal && e.sourceOf(call.Args[0]) != nil && e.sourceOf(call.Args[1]) != nil {
			keys.add(e.Selectivity(cond))
		} else {
			share *= e.Selectivity(cond)
		}
	}
	return share * keys.share()
}

// keyShares combines the equalities of a join. They tend to be the fields of one
// key, and far from independent, so only the strictest counts in full.
type keyShares struct{ least, product float64 }

func (k *keyShares) add(share float64) { k.least, k.product = min(k.least, share), k.product*share }
func (k *keyShares) share() float64    { return math.Sqrt(k.least * k.product) }

func (e *Estimator) comparisonShare(call *Call) float64 {
	switch op := call.Func.Comparison; op {
	case builtin.NotComparison:
		return otherSelectivity
	case builtin.Equal:
		return e.equalShare(call.Args[0], call.Args[1])
	case builtin.NotEqual:
		return 1 - e.equalShare(call.Args[0], call.Args[1])
	default:
		if s := e.sourceOf(call.Args[0]); s != nil {
			return e.rangeShare(s, op, call.Args[1])
		}
		return e.rangeShare(e.sourceOf(call.Args[1]), op.Mirror(), call.Args[0])
	}
}

// equalShare takes each value of the side that has fewer to be on the other too.
func (e *Estimator) equalShare(left, right Expr) float64 {
	a, b := e.sourceOf(left), e.sourceOf(right)
	switch {
	case a == nil:
		a, b = b, nil
	case b != nil && a.fixed && b.fixed:
		return 1
	}
	known := e.describe(a)
	if b != nil {
		known.Distinct = max(known.Distinct, e.describe(b).Distinct)
	}
	return max(1-known.NullShare, assumedNullShare) / known.Distinct
}

// rangeShare is the share of a column that lies on one side of a value.
func (e *Estimator) rangeShare(s *source, op builtin.Comparison, bound Expr) float64 {
	value := knownValue(bound, e.params)
	if !e.peeks || s == nil || value == nil || value.IsNull(0) {
		return otherSelectivity
	}
	known := e.describe(s)
	at, ok := Magnitude(value, 0)
	if !ok || known.Least >= known.Greatest || MatchKey(s.table.Columns[s.position].Type, value.Type) != SameEncoding {
		return otherSelectivity
	}
	below := min(max((at-known.Least)/(known.Greatest-known.Least), 0), 1)
	if op == builtin.Greater || op == builtin.GreaterOrEqual {
		below = 1 - below
	}
	return below * (1 - known.NullShare)
}
