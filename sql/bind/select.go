package bind

import (
	"slices"
	"strings"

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

// query binds a SELECT or VALUES. An untyped value in its select list gets the
// type at its position in wanted, or else text.
func (b *binder) query(n *pg.SelectStmt, wanted []types.Type) query {
	refuseUnbuilt(n)
	b.level = &level{outer: b.level}
	var s selection
	if len(n.GetValuesLists()) > 0 {
		s.input, s.list = b.values(n.GetValuesLists())
	} else {
		s.input = b.from(n.GetFromClause())
	}
	b.bindClauses(n, &s)
	for i := range s.list.targets {
		t := &s.list.targets[i]
		if u, ok := t.expr.(*untyped); ok && i < len(wanted) && !s.distinct {
			t.expr = b.give(u, wanted[i])
		}
		t.expr = b.settled(t.expr)
	}
	q := query{b.assemble(&s), s.list.targets[:s.list.visible]}
	b.level = b.level.outer
	return q
}

func refuseUnbuilt(n *pg.SelectStmt) {
	refuseWith(n.GetWithClause())
	refuse(n.GetLarg() != nil, strings.TrimPrefix(n.GetOp().String(), "SETOP_"), nowhere)
	refuse(n.GetIntoClause() != nil, "SELECT INTO", nowhere)
	refuse(len(n.GetWindowClause()) > 0, "WINDOW", nowhere)
	refuse(len(n.GetLockingClause()) > 0, "FOR UPDATE or FOR SHARE", nowhere)
	refuse(n.GetLimitOption() == pg.LimitOption_LIMIT_OPTION_WITH_TIES, "WITH TIES", nowhere)
	refuse(len(n.GetDistinctClause()) > 0 && n.GetDistinctClause()[0].GetNode() != nil, "DISTINCT ON", nowhere)
}

func refuseWith(with *pg.WithClause) { refuse(with != nil, "WITH", with.GetLocation()) }

// selection is the bound clauses of a query.
type selection struct {
	input plan.Node
	list  targetList
	where plan.Expr
	// grouped is set by GROUP BY, and groups has the positions of its targets.
	grouped bool
	groups  []int
	// having has one entry or none.
	having        []target
	distinct      bool
	order         []sortItem
	offset, count plan.Expr
}

// bindClauses binds in PostgreSQL's order, which decides the error that is
// reported and the types of parameters.
func (b *binder) bindClauses(n *pg.SelectStmt, s *selection) {
	s.grouped, s.distinct = len(n.GetGroupClause()) > 0, len(n.GetDistinctClause()) > 0
	enclosing := b.matching
	matching := enclosing || s.grouped || len(n.GetSortClause()) > 0

	b.matching = matching
	if s.list.targets == nil {
		s.list = b.targetList(selectClause, n.GetTargetList())
	}
	b.matching = enclosing
	s.where = b.condition(whereClause, n.GetWhereClause(), "WHERE")
	b.matching = matching
	if node := n.GetHavingClause(); node != nil {
		s.having = []target{b.target(func() operand { return operand{b.condition(havingClause, node, "HAVING"), node} })}
	}
	s.order = b.orderBy(&s.list, n.GetSortClause())
	s.groups = b.groupBy(&s.list, n.GetGroupClause())
	b.matching = enclosing
	if s.distinct {
		checkDistinct(s)
	}
	s.offset, s.count = b.limit(offsetClause, n.GetLimitOffset()), b.limit(limitClause, n.GetLimitCount())
}

func checkDistinct(s *selection) {
	if s.list.visible == 0 {
		panic(pgerr.New(pgerr.SyntaxError, "SELECT DISTINCT must have at least one column"))
	}
	for _, item := range s.order {
		if item.target >= s.list.visible {
			panic(pgerr.New(pgerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list").
				At(s.list.targets[item.target].at()))
		}
	}
	for _, t := range s.list.targets[:s.list.visible] {
		checkComparable(t.operand, "equality")
	}
}

func (b *binder) limit(c *clause, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	uses := len(b.level.uses)
	rows := b.argument(b.exprIn(c, node), types.Int8, c.name)
	if len(b.level.uses) > uses {
		panic(pgerr.New(pgerr.InvalidColumnReference, "argument of %s must not contain variables", c.name).At(b.level.uses[uses].location))
	}
	return rows
}

// assemble stacks the nodes of a query in the order in which SQL applies its clauses.
func (b *binder) assemble(s *selection) plan.Node {
	node := filtered(s.input, s.where)
	if s.grouped || len(s.having) > 0 || len(b.level.aggregates) > 0 {
		node = b.aggregated(node, s.groupExprs(), s.list.targets, s.having)
	}
	for _, having := range s.having {
		node = filtered(node, having.expr)
	}
	// The hidden targets that only GROUP BY needed are dropped here.
	kept := s.list.visible
	for _, item := range s.order {
		kept = max(kept, item.target+1)
	}
	node = b.projectTargets(node, s.list.targets[:kept])
	columns := node.Output()
	if s.distinct {
		node = &plan.Aggregate{Input: node, Groups: columnExprs(columns), Columns: columns}
	}
	if len(s.order) > 0 {
		node = sorted(node, s.order)
	}
	if s.offset != nil || s.count != nil {
		node = &plan.Limit{Input: node, Count: s.count, Offset: s.offset}
	}
	if kept > s.list.visible {
		node = b.project(node, columnExprs(columns[:s.list.visible]), nil)
	}
	return node
}

func (s *selection) groupExprs() []plan.Expr {
	var exprs []plan.Expr
	seen := make([]bool, len(s.list.targets))
	for _, i := range s.groups {
		if !seen[i] {
			exprs, seen[i] = append(exprs, s.list.targets[i].expr), true
		}
	}
	return exprs
}

func filtered(input plan.Node, cond plan.Expr) plan.Node {
	if cond == nil {
		return input
	}
	return &plan.Filter{Input: input, Cond: cond}
}

// oneRow is the input of a query that has no FROM.
func oneRow() plan.Node { return &plan.Values{Rows: [][]plan.Expr{{}}} }

func columnExprs(columns []*plan.Column) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, column := range columns {
		exprs[i] = column
	}
	return exprs
}

func columnSet(node plan.Node) map[plan.ColumnID]bool {
	set := map[plan.ColumnID]bool{}
	for _, column := range node.Output() {
		set[column.ID] = true
	}
	return set
}

func (b *binder) projectTargets(input plan.Node, targets []target) plan.Node {
	exprs, names := make([]plan.Expr, len(targets)), make([]string, len(targets))
	for i, t := range targets {
		exprs[i], names[i] = t.expr, t.name
	}
	return b.project(b.generate(input, exprs), exprs, names)
}

// project computes exprs over input. names may be nil.
func (b *binder) project(input plan.Node, exprs []plan.Expr, names []string) plan.Node {
	columns := b.outputColumns(input, exprs, names)
	if slices.Equal(columns, input.Output()) {
		return input
	}
	return &plan.Project{Input: input, Exprs: exprs, Columns: columns}
}

// outputColumns makes a column for each of exprs. A column of input passes
// through as itself, the first time.
func (b *binder) outputColumns(input plan.Node, exprs []plan.Expr, names []string) []*plan.Column {
	unused := columnSet(input)
	columns := make([]*plan.Column, len(exprs))
	for i, e := range exprs {
		source, isColumn := e.(*plan.Column)
		if isColumn && unused[source.ID] {
			columns[i], unused[source.ID] = source, false
			continue
		}
		columns[i] = b.stmt.NewColumn(unnamedColumn, e.Type())
		if names != nil {
			columns[i].Name = names[i]
		}
		if isColumn {
			b.origins[columns[i].ID] = b.origins[source.ID]
		}
	}
	return columns
}
