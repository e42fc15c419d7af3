package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// query is a bound query, or a write with its RETURNING list.
type query struct {
	node plan.Node
	// targets has the name and source of each column of node. It is nil for a
	// write that returns nothing.
	targets []target
}

// openQuery is a query on which what encloses it still has a say.
type openQuery struct {
	query
	// exprs are the very slots in which the plan computes the targets. Those that
	// are untyped wait for settle.
	exprs []plan.Expr
	// union is set if the query is a UNION and nothing more, so that another may
	// take over its inputs. deduplicated tells it from UNION ALL.
	union        *plan.Append
	deduplicated bool
	// merged is set if the query leaves its select list and its row locks to the
	// one around it. node then yields the columns of its FROM.
	merged *locking
}

// placement is what a query gets from where it stands.
type placement struct {
	// defines is set for the query of a CTE that may read itself.
	defines *commonTable
	// lock is set for a subquery or view in a FROM whose rows are locked.
	lock *lockRequest
}

// query binds a SELECT or VALUES. An untyped value in its select list gets the
// type at its position in wanted, or else text.
func (b *binder) query(n *pg.SelectStmt, wanted []types.Type) query {
	return b.settle(b.open(n, placement{}), wanted)
}

func (b *binder) settle(q openQuery, wanted []types.Type) query {
	for i := range q.exprs {
		if i < len(wanted) {
			b.settleColumn(q, i, wanted[i])
		} else {
			b.settleColumn(q, i, types.Text)
		}
	}
	return q.query
}

// settleColumn gives a column of q a type, if it has none yet.
func (b *binder) settleColumn(q openQuery, i int, t types.Type) {
	if i >= len(q.exprs) {
		return
	}
	if u, ok := q.exprs[i].(*untyped); ok {
		e := b.give(u, t)
		q.exprs[i], q.targets[i].expr, q.node.Output()[i].Typ = e, e, e.Type()
	}
}

func (b *binder) open(n *pg.SelectStmt, at placement) (q openQuery) {
	if into := n.GetIntoClause(); into != nil {
		panic(pgerr.New(pgerr.SyntaxError, "SELECT ... INTO is not allowed here").At(into.GetRel().GetLocation()))
	}
	governed := b.governed
	with := b.enterWith(n.GetWithClause())
	b.level = &level{outer: b.level, query: n, locks: lockRequests(n.GetLockingClause(), at.lock)}
	var s selection
	switch {
	case n.GetLarg() != nil:
		q = b.setQuery(n, at.defines)
	case len(n.GetValuesLists()) > 0:
		s.input, s.list = b.values(n.GetValuesLists())
		checkValuesNotLocked(n)
		q = b.finish(n, &s)
	default:
		from := b.fromList(n.GetFromClause())
		s.input, s.locking.rechecks, s.mayMerge = from.node, from.rechecks, at.lock != nil
		q = b.finish(n, &s)
	}
	if b.governed != governed {
		b.noteCompound(n)
	}
	b.level = b.level.outer
	b.noteResults(n, q.query)
	if node := b.leaveWith(with, q.node); node != q.node {
		q.node, q.union = node, nil
	}
	return q
}

// selection is the bound clauses of a query.
type selection struct {
	input plan.Node
	list  targetList
	where plan.Expr
	// grouped is set by GROUP BY.
	grouped bool
	groups  groupBy
	// having has one entry or none.
	having   []target
	distinct bool
	// distinctOn has the positions of the targets of DISTINCT ON.
	distinctOn []int
	// order is ORDER BY, which has ordered items, and what DISTINCT ON adds to it.
	order         []sortItem
	ordered       int
	offset, count plan.Expr
	withTies      bool
	locking       locking
	// mayMerge is set if the query around this one locks its rows.
	mayMerge bool
}

// finish binds what follows the FROM of a query, and builds its plan.
func (b *binder) finish(n *pg.SelectStmt, s *selection) openQuery {
	b.bindClauses(n, s)
	b.bindLocks(n, s)
	return b.assemble(s)
}

// bindClauses binds in PostgreSQL's order, which decides the error that is
// reported and the types of parameters.
func (b *binder) bindClauses(n *pg.SelectStmt, s *selection) {
	distinct := n.GetDistinctClause()
	s.grouped, s.distinct = len(n.GetGroupClause()) > 0, len(distinct) > 0 && distinct[0].GetNode() == nil
	enclosing := b.matching
	matching := enclosing || s.grouped || len(n.GetSortClause()) > 0 || len(distinct) > 0 && !s.distinct

	b.declareWindows(n.GetWindowClause())
	b.matching = matching
	if s.list.targets == nil {
		s.list = b.targetList(selectClause, n.GetTargetList())
		s.list.targets = append(s.list.targets, b.level.carried...)
		s.list.visible = len(s.list.targets)
	}
	b.matching = enclosing
	s.where = b.condition(whereClause, n.GetWhereClause(), "WHERE")
	b.matching = matching
	if node := n.GetHavingClause(); node != nil {
		s.having = []target{b.target(func() operand { return operand{b.condition(havingClause, node, "HAVING"), node} })}
	}
	s.order = b.orderBy(&s.list, n.GetSortClause())
	s.ordered = len(s.order)
	s.groups = b.groupBy(&s.list, n.GetGroupClause(), n.GetGroupDistinct())
	if s.distinct {
		b.checkDistinct(s)
	} else {
		b.bindDistinctOn(s, distinct)
	}
	b.matching = enclosing
	s.offset, s.count = b.limit(offsetClause, n.GetLimitOffset()), b.limit(limitClause, n.GetLimitCount())
	s.withTies = n.GetLimitOption() == pg.LimitOption_LIMIT_OPTION_WITH_TIES
	if s.withTies && n.GetLimitCount().GetAConst().GetIsnull() {
		panic(pgerr.New(pgerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
}

func (b *binder) checkDistinct(s *selection) {
	if s.list.visible == 0 {
		panic(pgerr.New(pgerr.SyntaxError, "SELECT DISTINCT must have at least one column"))
	}
	for _, item := range s.order {
		if item.target >= s.list.visible {
			panic(pgerr.New(pgerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list").
				At(s.list.targets[item.target].at()))
		}
	}
	for i := range s.list.visible {
		t := &s.list.targets[i]
		t.expr = b.settled(t.expr)
		checkComparable(t.operand, "equality")
	}
}

// bindDistinctOn finds the targets of DISTINCT ON, which must lead the order, and
// sorts by those that ORDER BY leaves out.
func (b *binder) bindDistinctOn(s *selection, items []*pg.Node) {
	written := make([]int, len(items))
	for i, item := range items {
		written[i] = b.findTarget(&s.list, distinctClause, item)
	}
	for _, item := range s.order {
		if !slices.Contains(written, item.target) {
			break
		}
		s.distinctOn = append(s.distinctOn, item.target)
	}
	for i, position := range written {
		if slices.Contains(s.distinctOn, position) {
			continue
		}
		if len(s.distinctOn) < len(s.order) {
			panic(pgerr.New(pgerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions").
				At(locate(items[i])))
		}
		checkComparable(operand{s.list.targets[position].expr, items[i]}, "equality")
		s.distinctOn = append(s.distinctOn, position)
		s.order = append(s.order, sortItem{position, plan.SortKey{Location: locate(items[i])}})
	}
}

func (b *binder) limit(c *clause, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	return b.invariant(c.name, func() plan.Expr { return b.argument(b.exprIn(c, node), types.Int8, c.name) })
}

// invariant binds the argument of a construct that may not vary from row to row.
func (b *binder) invariant(construct string, bind func() plan.Expr) plan.Expr {
	uses := len(b.level.uses)
	e := bind()
	if len(b.level.uses) > uses {
		panic(pgerr.New(pgerr.InvalidColumnReference, "argument of %s must not contain variables", construct).At(b.level.uses[uses].location))
	}
	return e
}
