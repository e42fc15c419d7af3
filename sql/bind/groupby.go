package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// groupBy is a bound GROUP BY.
type groupBy struct {
	// targets has, once each, the positions in the select list of what is grouped by.
	targets []int
	// sets holds ascending positions in targets. It is nil if there is only one set.
	sets [][]int
}

// PostgreSQL's limits.
const (
	maxGroupingSets      = 4096
	maxCubeElements      = 12
	maxGroupingArguments = 31
)

// groupExpander multiplies out the items of a GROUP BY.
type groupExpander struct {
	*binder
	list    *targetList
	targets []int
}

func (b *binder) groupBy(list *targetList, items []*pg.Node, distinct bool) groupBy {
	if len(items) == 0 {
		return groupBy{}
	}
	x := groupExpander{binder: b, list: list}
	sets := [][]int{nil}
	for _, item := range items {
		sets = x.product(sets, x.setsOf(item))
	}
	if distinct {
		slices.SortFunc(sets, func(a, b []int) int { return slices.Compare(b, a) })
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	if len(sets) == 1 {
		sets = nil
	}
	return groupBy{x.targets, sets}
}

func checkSetCount(sets int) {
	if sets > maxGroupingSets {
		panic(pgerr.New(pgerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
	}
}

// product joins each set of left with each of right.
func (x *groupExpander) product(left, right [][]int) (sets [][]int) {
	checkSetCount(len(left) * len(right))
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, x.joined(l, r))
		}
	}
	return sets
}

func (x *groupExpander) joined(a, b []int) []int {
	x.spend(8 * (len(a) + len(b)))
	set := slices.Concat(a, b)
	slices.Sort(set)
	return slices.Compact(set)
}

// setsOf lists the grouping sets that one item stands for.
func (x *groupExpander) setsOf(item *pg.Node) (sets [][]int) {
	construct := item.GetGroupingSet()
	if construct == nil {
		return [][]int{x.unit(item)}
	}
	content := construct.GetContent()
	switch sets = [][]int{nil}; construct.GetKind() {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, element := range content {
			sets = append(sets, x.joined(sets[len(sets)-1], x.unit(element)))
			checkSetCount(len(sets))
		}
		slices.Reverse(sets)
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(content) > maxCubeElements {
			panic(pgerr.New(pgerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements).At(construct.GetLocation()))
		}
		for _, element := range content {
			sets = x.product(sets, [][]int{x.unit(element), nil})
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, element := range content {
			sets = append(sets, x.setsOf(element)...)
			checkSetCount(len(sets))
		}
	default:
	}
	return sets
}

// unit finds or adds the targets of an expression, or of a list in parentheses.
func (x *groupExpander) unit(item *pg.Node) (set []int) {
	if row := item.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, element := range row.GetArgs() {
			set = append(set, x.unit(element)...)
		}
		return set
	}
	position := x.findTarget(x.list, groupClause, item)
	t := x.list.targets[position]
	if u, ok := firstUse(x.level.uses[t.firstUse:t.endUse], aggregateUse, groupingUse, windowUse); ok {
		if u.kind == groupingUse {
			u.kind = aggregateUse
		}
		panic(errMisplaced(u.kind, groupClause).At(u.location))
	}
	checkComparable(operand{t.expr, item}, "equality")
	i := slices.Index(x.targets, position)
	if i < 0 {
		i, x.targets = len(x.targets), append(x.targets, position)
	}
	return []int{i}
}

// groupingCall is a call of GROUPING, and the column that stands for its result.
type groupingCall struct {
	args   []operand
	column *plan.Column
}

func (b *binder) groupingFunc(n *pg.GroupingFunc) plan.Expr {
	if len(n.GetArgs()) > maxGroupingArguments {
		panic(pgerr.New(pgerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArguments+1).At(n.GetLocation()))
	}
	before := b.mark()
	args := b.exprs(n.GetArgs())
	for i := range args {
		args[i].expr = b.settled(args[i].expr)
	}
	owner, _ := b.claim(before, use{kind: groupingUse, location: n.GetLocation()})
	b.spend(fieldWork + len(owner.groupings))
	for _, other := range owner.groupings {
		if slices.EqualFunc(args, other.args, func(x, y operand) bool { return plan.EqualExprs(x.expr, y.expr) }) {
			return other.column
		}
	}
	call := groupingCall{args, b.stmt.NewColumn("grouping", types.Int4)}
	owner.groupings = append(owner.groupings, call)
	return call.column
}
