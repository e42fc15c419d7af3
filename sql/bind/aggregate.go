package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// aggregate is an aggregate of a query, and the column that stands for its result.
type aggregate struct {
	call   *plan.AggregateCall
	column *plan.Column
}

// mark is how far binding had got when the arguments of a call began.
type mark struct {
	// uses has the number of uses of each level, from the innermost outwards.
	uses []int
	sets int
}

func (b *binder) mark() mark {
	m := mark{sets: len(b.level.setCalls)}
	for l := b.level; l != nil; l = l.outer {
		m.uses = append(m.uses, len(l.uses))
	}
	return m
}

// innermostUsed finds the innermost query that has been referred to since m, or
// else the current one, and the first of those uses.
func (b *binder) innermostUsed(m mark) (owner *level, firstUse int) {
	l := b.level
	for _, uses := range m.uses {
		if len(l.uses) > uses {
			return l, uses
		}
		l = l.outer
	}
	return b.level, m.uses[0]
}

// aggregateCall adds an aggregate to the query that it belongs to, which is the
// innermost one whose columns it reads.
func (b *binder) aggregateCall(n *pg.FuncCall, call *plan.Call, before mark) plan.Expr {
	location := n.GetLocation()
	if len(call.Args) == 0 && !n.GetAggStar() {
		panic(pgerr.New(pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function",
			dotted(n.GetFuncname())).At(location))
	}
	refuse(len(n.GetAggOrder()) > 0, "ORDER BY in an aggregate", location)
	bound := &plan.AggregateCall{
		Func: call.Func, Args: call.Args, Distinct: n.GetAggDistinct(),
		Filter: b.condition(filterClause, n.GetAggFilter(), "FILTER"),
	}
	for i := 0; bound.Distinct && i < len(call.Args); i++ {
		checkComparable(operand{call.Args[i], n.GetArgs()[i]}, "equality")
	}
	b.checkNoSetsSince(before.sets, "aggregate function calls cannot contain set-returning function calls")
	owner, firstUse := b.innermostUsed(before)
	if nested, ok := firstAggregate(owner.uses[firstUse:]); ok {
		panic(pgerr.New(pgerr.GroupingError, "aggregate function calls cannot be nested").At(nested))
	}
	if !owner.clause.aggregates {
		panic(errAggregateIn(owner.clause).At(location))
	}
	owner.uses = append(owner.uses[:firstUse], use{location: location})
	b.spend(len(owner.aggregates))
	if i := slices.IndexFunc(owner.aggregates, func(a aggregate) bool { return sameAggregate(a.call, bound) }); i >= 0 {
		return owner.aggregates[i].column
	}
	column := b.stmt.NewColumn(call.Func.Name, call.Typ)
	if owner.aggregates = append(owner.aggregates, aggregate{bound, column}); len(owner.aggregates) > maxAggregates {
		panic(pgerr.New(pgerr.ProgramLimitExceeded, "a query can have at most %d aggregates", maxAggregates).At(location))
	}
	return column
}

const maxAggregates = 10_000

func errAggregateIn(c *clause) *pgerr.Error {
	return pgerr.New(pgerr.GroupingError, "aggregate functions are not allowed in %s", c.name)
}

func firstAggregate(uses []use) (location int32, found bool) {
	for _, u := range uses {
		if u.field == nil {
			return u.location, true
		}
	}
	return nowhere, false
}

func sameAggregate(a, b *plan.AggregateCall) bool {
	volatile := func(e plan.Expr) bool { return plan.Volatility(e) == builtin.Volatile }
	return a.Func == b.Func && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, plan.EqualExprs) &&
		plan.EqualExprs(a.Filter, b.Filter) && !slices.ContainsFunc(a.Args, volatile) && !volatile(a.Filter)
}

// groupBy finds or adds the target for each item of GROUP BY.
func (b *binder) groupBy(list *targetList, items []*pg.Node) (groups []int) {
	for _, item := range items {
		if set := item.GetGroupingSet(); set != nil {
			refuse(set.GetKind() != pg.GroupingSetKind_GROUPING_SET_EMPTY, "GROUPING SETS, ROLLUP or CUBE", set.GetLocation())
			continue
		}
		if row := item.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			groups = append(groups, b.groupBy(list, row.GetArgs())...)
			continue
		}
		i := b.findTarget(list, groupClause, item)
		t := list.targets[i]
		if location, ok := firstAggregate(b.level.uses[t.firstUse:t.endUse]); ok {
			panic(errAggregateIn(groupClause).At(location))
		}
		checkComparable(operand{t.expr, item}, "equality")
		groups = append(groups, i)
	}
	return groups
}

// grouping rewrites expressions over a query's rows as ones over its groups.
type grouping struct {
	*binder
	node *plan.Aggregate
	// exprs are the groups as written, before set-returning calls left them.
	exprs []plan.Expr
	// ungrouped has the columns of the input that are not groups.
	ungrouped map[plan.ColumnID]bool
}

// aggregated puts an Aggregate above input, and rewrites the targets to read it.
func (b *binder) aggregated(input plan.Node, groups []plan.Expr, targets ...[]target) plan.Node {
	g := grouping{binder: b, exprs: groups, ungrouped: columnSet(input)}
	g.node = &plan.Aggregate{Groups: slices.Clone(groups)}
	g.node.Input = b.generate(input, g.node.Groups)
	g.node.Columns = b.outputColumns(g.node.Input, g.node.Groups, nil)
	for _, column := range g.node.Columns {
		delete(g.ungrouped, column.ID)
	}
	for _, list := range targets {
		for i := range list {
			list[i].expr = g.rewrite(list[i])
		}
	}
	for _, a := range b.level.aggregates {
		g.node.Calls, g.node.Columns = append(g.node.Calls, a.call), append(g.node.Columns, a.column)
	}
	return g.node
}

func (g *grouping) rewrite(t target) plan.Expr {
	return plan.RewriteExpr(t.expr, func(e plan.Expr) plan.Expr {
		g.spend(len(g.exprs))
		if i := slices.IndexFunc(g.exprs, func(group plan.Expr) bool { return plan.EqualExprs(group, e) }); i >= 0 {
			return g.node.Columns[i]
		}
		switch e := e.(type) {
		case *plan.Column:
			g.require(e, t, `column "%s.%s" must appear in the GROUP BY clause or be used in an aggregate function`)
		case *plan.Subquery:
			// A group that is a plain column keeps its id, so the subquery needs no change.
			for _, column := range plan.OuterColumns(e.Query) {
				g.require(column, t, `subquery uses ungrouped column "%s.%s" from outer query`)
			}
		}
		return nil
	})
}

// require makes sure that a column has one value in each group. One that depends
// on a grouped primary key becomes a group itself.
func (g *grouping) require(column *plan.Column, t target, message string) {
	if !g.ungrouped[column.ID] {
		return
	}
	if slices.ContainsFunc(g.level.relations, func(r *relation) bool { return g.determines(r.scan, column) }) {
		g.node.Groups, g.node.Columns = append(g.node.Groups, column), append(g.node.Columns, column)
		delete(g.ungrouped, column.ID)
		return
	}
	for _, u := range g.level.uses[t.firstUse:t.endUse] {
		if u.field != nil && u.field.column.ID == column.ID {
			panic(pgerr.New(pgerr.GroupingError, message, u.field.relation, u.field.name).At(u.location))
		}
	}
	panic(pgerr.New(pgerr.GroupingError, message, column.Relation, column.Name))
}

func (g *grouping) determines(scan *plan.Scan, column *plan.Column) bool {
	return scan != nil && scan.Table.HasDeclaredKey() && slices.Contains(scan.Columns, column) &&
		!slices.ContainsFunc(scan.Table.Key, func(key catalog.KeyField) bool { return g.ungrouped[scan.Columns[key.Column].ID] })
}
