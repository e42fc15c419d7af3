package optimize

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/plan"
	"cairn/sql/types"
)

const (
	// rerunCost is what starting a subquery again costs, beyond its own work.
	rerunCost = 0.3
	// minStake is the cost below which another way is not worth planning.
	minStake = 500
	// minJoinedSet is the size from which an IN set is better joined, which spills
	// in larger pieces.
	minJoinedSet = 100_000
	// assumedLimit stands in for a LIMIT, which differs from run to run.
	assumedLimit = 100
)

// joinSubqueries runs once, as a join or a set, the subqueries that would cost more
// run for each row. It comes after the rules, which judge the query as written.
func (q *query) joinSubqueries() error {
	if q.hasSubqueries {
		j := subqueryJoiner{query: q, estimator: q.newEstimator(), joined: map[plan.Node]bool{}}
		q.root = j.visit(q.root, false)
		return j.err
	}
	return nil
}

type subqueryJoiner struct {
	*query
	estimator *plan.Estimator
	// joined holds the subqueries whose columns are now in the plan.
	joined map[plan.Node]bool
	err    error
}

// host is the input of a node whose expressions hold subqueries.
type host struct {
	input plan.Node
	// rows is how many of its rows are wanted.
	rows float64
	// joinable is set unless their order matters, which a join that spills upsets.
	joinable bool
}

// visit returns n rewritten. limited is set if only its first rows are wanted.
func (j *subqueryJoiner) visit(n plan.Node, limited bool) plan.Node {
	limit, _ := n.(*plan.Limit)
	passesLimit := limited && is[*plan.Project](n) || limit != nil && limit.Count != nil
	for _, slot := range plan.InputSlots(n) {
		*slot = j.visit(*slot, passesLimit)
	}
	switch n := n.(type) {
	case *plan.Scan:
		if hasSubquery(n.Filter) && !j.rangeBySubquery(n) {
			rest := *n
			conds, plain := partition(conjuncts(n.Filter), hasSubquery)
			rest.Filter = conjoin(plain)
			joined, conds := j.filter(&rest, conds, limited)
			if joined != nil {
				return joined
			}
			n.Filter = conjoin(append(plain, conds...))
		}
	case *plan.Filter:
		if conds, plain := partition(conjuncts(n.Cond), hasSubquery); len(conds) > 0 {
			joined, conds := j.filter(filtered(n.Input, plain), conds, limited)
			if joined != nil {
				return joined
			}
			n.Cond = conjoin(append(plain, conds...))
		}
	case *plan.Project:
		if slices.ContainsFunc(n.Exprs, hasSubquery) {
			h, exprs := j.newHost(n.Input, limited), make([]plan.Expr, len(n.Exprs))
			for i, e := range n.Exprs {
				exprs[i] = j.rewrite(h, e)
			}
			n.Input, n.Exprs = h.input, exprs
		}
	}
	return n
}

func (j *subqueryJoiner) newHost(input plan.Node, limited bool) *host {
	h := &host{input: input, rows: j.estimator.Estimate(input).Rows, joinable: true}
	if limited {
		h.rows = min(h.rows, assumedLimit)
	}
	plan.WalkNodes(input, func(n plan.Node) {
		scan, isScan := n.(*plan.Scan)
		h.joinable = h.joinable && !is[*plan.Sort](n) && !(isScan && scan.Ordered)
	})
	return h
}

// filter applies conds to input by way of joins. If none pays, it returns nil and
// the conditions rewritten.
func (j *subqueryJoiner) filter(input plan.Node, conds []plan.Expr, limited bool) (joined plan.Node, rest []plan.Expr) {
	h := j.newHost(input, limited)
	for _, cond := range conds {
		if !j.semiJoin(h, cond) {
			rest = append(rest, j.rewrite(h, cond))
		}
	}
	if h.input == input {
		return nil, rest
	}
	return yielding(filtered(h.input, rest), input.Output()), nil
}

// semiJoin makes a join of a condition that is EXISTS, NOT EXISTS or IN, if it pays.
func (j *subqueryJoiner) semiJoin(h *host, cond plan.Expr) bool {
	kind := plan.SemiJoin
	if not, ok := cond.(*plan.Not); ok {
		kind, cond = plan.AntiJoin, not.Arg
	}
	subquery, ok := cond.(*plan.Subquery)
	if !ok || !h.joinable || subquery.Kind != plan.ExistsSubquery && (subquery.Kind != plan.InSubquery || kind != plan.SemiJoin) {
		return false
	}
	join := &plan.Join{Kind: kind, Left: h.input}
	if flat, query := j.cheaperFlat(h, subquery); query != nil {
		join.Right, join.Cond = query, conjoin(flat.rest)
		join.LeftKeys, join.RightKeys = slices.Concat(subquery.Left, flat.outerKeys), asExprs(flat.keys)
	} else if j.isLargeSet(subquery) {
		join.Right, join.LeftKeys, join.RightKeys = subquery.Query, subquery.Left, asExprs(subquery.Query.Output())
	} else {
		return false
	}
	h.input, j.joined[subquery.Query] = join, true
	return true
}

func (j *subqueryJoiner) isLargeSet(s *plan.Subquery) bool {
	if s.Kind != plan.InSubquery || j.options.Statistics == nil || j.joined[s.Query] || isVolatile(s) || len(plan.OuterColumns(s.Query)) > 0 {
		return false
	}
	rows := j.estimator.Estimate(s.Query).Rows
	return rows >= minJoinedSet && j.estimator.Groups(asExprs(s.Query.Output()), rows) >= minJoinedSet && !sharesQuery(j.root, s)
}

// sharesQuery reports whether the query of s is run from another place too, and so
// cannot be made an input, which later passes change.
func sharesQuery(root plan.Node, s *plan.Subquery) bool {
	uses := 0
	for _, other := range subqueriesBelow(root) {
		if other.Query == s.Query {
			uses++
		}
	}
	return uses > 1
}

// rewrite replaces the subqueries of e that need not run for each row of a host.
func (j *subqueryJoiner) rewrite(h *host, e plan.Expr) plan.Expr {
	return plan.RewriteExpr(e, func(e plan.Expr) plan.Expr {
		subquery, ok := e.(*plan.Subquery)
		if !ok || j.flat[subquery.Query] == nil || len(j.flat[subquery.Query].rest) > 0 {
			return nil
		}
		if subquery.Kind == plan.ExistsSubquery || subquery.Kind == plan.ScalarSubquery && h.joinable {
			flat, query := j.cheaperFlat(h, subquery)
			switch {
			case query == nil:
			case subquery.Kind == plan.ExistsSubquery:
				return flat.asSet(query)
			case !slices.ContainsFunc(flat.outerKeys, canFail): // a join computes them for every row
				h.input = &plan.Join{Kind: plan.LeftJoin, Left: h.input, Right: query, LeftKeys: flat.outerKeys, RightKeys: asExprs(flat.keys)}
				j.joined[subquery.Query] = true
				return flat.result
			}
		}
		return nil
	})
}

// asSet restates EXISTS as IN, which a NULL on either side must not make unknown.
func (f *flatQuery) asSet(query plan.Node) plan.Expr {
	var conds []plan.Expr
	for _, key := range f.outerKeys {
		conds = append(conds, &plan.IsNull{Arg: key, Negated: true})
	}
	return &plan.And{Args: append(conds, f.membership(query))}
}

func (f *flatQuery) membership(query plan.Node) plan.Expr {
	return &plan.Subquery{Kind: plan.InSubquery, Query: query, Left: f.outerKeys, Typ: types.Bool}
}

// rangeBySubquery lets the few rows of an EXISTS name the keys of a whole table's
// scan, if that is the cheapest way.
func (j *subqueryJoiner) rangeBySubquery(scan *plan.Scan) bool {
	conds := conjuncts(scan.Filter)
	for i, cond := range conds {
		subquery, ok := cond.(*plan.Subquery)
		if !ok || scan.Ranges != nil || subquery.Kind != plan.ExistsSubquery {
			continue
		}
		whole, ranged := *scan, *scan
		whole.Filter = conjoin(slices.Delete(slices.Clone(conds), i, i+1))
		if flat := j.flat[subquery.Query]; flat == nil || len(flat.rest) > 0 || !slices.ContainsFunc(flat.outerKeys, keyColumnsOf(scan).usedBy) {
			continue
		}
		if flat, query := j.cheaperFlat(j.newHost(&whole, false), subquery); query != nil {
			ranged.Filter = conjoin(append(conjuncts(whole.Filter), flat.membership(query)))
			if setKeyRanges(&ranged); j.estimator.Estimate(&ranged).Cost < j.estimator.Estimate(&whole).Cost {
				*scan = ranged
				return true
			}
		}
	}
	return false
}

// cheaperFlat returns the flat form of a subquery with a plan of it, if that beats
// running the subquery for each row of a host. Otherwise the plan is nil.
func (j *subqueryJoiner) cheaperFlat(h *host, subquery *plan.Subquery) (*flatQuery, plan.Node) {
	flat := j.flat[subquery.Query]
	if flat == nil || j.joined[subquery.Query] || j.err != nil {
		return nil, nil
	}
	each := j.estimator.Estimate(subquery.Query)
	if subquery.Kind == plan.ExistsSubquery {
		each.Cost = each.Startup + (each.Cost-each.Startup)/each.Rows
	}
	stake := h.rows * (each.Cost + rerunCost)
	if stake < minStake {
		return nil, nil
	}
	inner := j.nested(copyQuery(flat.query))
	inner.options.Level = catalog.LevelOff
	if j.err = inner.optimize(); j.err != nil {
		return nil, nil
	}
	if once := j.newEstimator().Estimate(inner.root); once.Cost+plan.HashCost(h.rows, once.Rows) >= stake {
		return nil, nil
	}
	// The plan's own columns may have been renamed, as they are taken by position.
	columns := flat.query.Output()
	if renamed := inner.root.Output(); !slices.Equal(renamed, columns) {
		return flat, &plan.Project{Input: inner.root, Exprs: asExprs(renamed), Columns: columns}
	}
	return flat, inner.root
}
