package parse

import pg "github.com/pganalyze/pg_query_go/v6"

func (p *plainParser) statement() *pg.Node {
	switch {
	case p.take("insert"):
		return p.insert()
	case p.take("update"):
		update := &pg.UpdateStmt{Relation: p.aliasedTable()}
		p.expect("set")
		update.TargetList, update.WhereClause, update.ReturningList = p.list(p.assignment), p.after("where"), p.returning()
		return &pg.Node{Node: &pg.Node_UpdateStmt{UpdateStmt: update}}
	case p.take("delete"):
		p.expect("from")
		del := &pg.DeleteStmt{Relation: p.aliasedTable(), WhereClause: p.after("where"), ReturningList: p.returning()}
		return &pg.Node{Node: &pg.Node_DeleteStmt{DeleteStmt: del}}
	default:
		return p.query()
	}
}

func (p *plainParser) insert() *pg.Node {
	p.expect("into")
	insert := &pg.InsertStmt{Relation: p.table(), Override: pg.OverridingKind_OVERRIDING_NOT_SET}
	if p.symbol == "(" {
		insert.Cols = p.enclosedList(p.targetColumn)
	}
	if p.take("values") {
		values := newSelect()
		values.ValuesLists = p.list(func() *pg.Node { return pg.MakeListNode(p.enclosedList(p.expr)) })
		insert.SelectStmt = selectNode(values)
	} else {
		insert.SelectStmt = p.query()
	}
	insert.ReturningList = p.returning()
	return &pg.Node{Node: &pg.Node_InsertStmt{InsertStmt: insert}}
}

func (p *plainParser) newTarget() (*pg.Node, *pg.ResTarget) {
	c := new(cell[pg.Node_ResTarget, pg.ResTarget])
	c.node.Node, c.oneof.ResTarget, c.message.Location = &c.oneof, &c.message, p.location()
	return &c.node, &c.message
}

func (p *plainParser) targetColumn() *pg.Node {
	node, target := p.newTarget()
	target.Name = p.name()
	return node
}

func (p *plainParser) assignment() *pg.Node {
	node := p.targetColumn()
	p.expect("=")
	node.GetResTarget().Val = p.expr()
	return node
}

func (p *plainParser) target() *pg.Node {
	node, target := p.newTarget()
	if p.take("*") {
		target.Val = pg.MakeColumnRefNode([]*pg.Node{pg.MakeAStarNode()}, target.GetLocation())
	} else {
		target.Val, target.Name = p.expr(), p.alias()
	}
	return node
}

func (p *plainParser) returning() []*pg.Node {
	if !p.take("returning") {
		return nil
	}
	return p.list(p.target)
}

func newSelect() *pg.SelectStmt {
	return &pg.SelectStmt{LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}
}

func selectNode(query *pg.SelectStmt) *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
}

func (p *plainParser) query() *pg.Node {
	query := p.intersection()
	for p.symbol == "union" || p.symbol == "except" {
		op := pg.SetOperation_SETOP_UNION
		if p.symbol == "except" {
			op = pg.SetOperation_SETOP_EXCEPT
		}
		query = p.combine(op, query, p.intersection)
	}
	if p.take("order") {
		p.expect("by")
		query.SortClause = p.list(p.sortKey)
	}
	if query.LimitCount, query.LimitOffset = p.after("limit"), p.after("offset"); query.LimitCount != nil || query.LimitOffset != nil {
		query.LimitOption = pg.LimitOption_LIMIT_OPTION_COUNT
	}
	return selectNode(query)
}

func (p *plainParser) intersection() *pg.SelectStmt {
	query := p.selection()
	for p.symbol == "intersect" {
		query = p.combine(pg.SetOperation_SETOP_INTERSECT, query, p.selection)
	}
	return query
}

// combine reads a set operation from its keyword on.
func (p *plainParser) combine(op pg.SetOperation, left *pg.SelectStmt, right func() *pg.SelectStmt) *pg.SelectStmt {
	p.advance()
	query := newSelect()
	query.Op, query.Larg, query.All, query.Rarg = op, left, p.take("all"), right()
	return query
}

func (p *plainParser) selection() *pg.SelectStmt {
	p.expect("select")
	query := newSelect()
	if !p.take("all") && p.take("distinct") {
		query.DistinctClause = []*pg.Node{{}}
	}
	if query.TargetList = p.list(p.target); p.take("from") {
		query.FromClause = p.list(p.joinedItem)
	}
	if query.WhereClause = p.after("where"); p.take("group") {
		p.expect("by")
		query.GroupClause = p.list(p.expr)
	}
	query.HavingClause = p.after("having")
	return query
}

func (p *plainParser) sortKey() *pg.Node {
	key, direction := p.expr(), pg.SortByDir_SORTBY_DEFAULT
	if p.take("asc") {
		direction = pg.SortByDir_SORTBY_ASC
	} else if p.take("desc") {
		direction = pg.SortByDir_SORTBY_DESC
	}
	return pg.MakeSortByNode(key, direction, pg.SortByNulls_SORTBY_NULLS_DEFAULT, -1)
}

func (p *plainParser) joinedItem() *pg.Node {
	for item := p.fromItem(); ; {
		kind, isCross := pg.JoinType_JOIN_INNER, false
		switch {
		case p.take("left"):
			kind = pg.JoinType_JOIN_LEFT
			p.take("outer")
		case p.take("cross"):
			isCross = true
		case !p.take("inner") && p.symbol != "join":
			return item
		}
		p.expect("join")
		join := &pg.JoinExpr{Jointype: kind, Larg: item, Rarg: p.fromItem()}
		if !isCross {
			p.expect("on")
			join.Quals = p.expr()
		}
		item = &pg.Node{Node: &pg.Node_JoinExpr{JoinExpr: join}}
	}
}

func (p *plainParser) fromItem() *pg.Node {
	if !p.take("(") {
		return &pg.Node{Node: &pg.Node_RangeVar{RangeVar: p.aliasedTable()}}
	}
	if p.symbol == "select" {
		query := p.query()
		p.expect(")")
		return &pg.Node{Node: &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Subquery: query, Alias: p.tableAlias()}}}
	}
	join := p.joinedItem()
	if p.expect(")"); join.GetJoinExpr() == nil {
		p.giveUp()
	}
	return join
}

func (p *plainParser) table() *pg.RangeVar {
	table := &pg.RangeVar{Location: p.location(), Inh: true, Relpersistence: "p"}
	if table.Relname = p.name(); p.take(".") {
		table.Schemaname, table.Relname = table.GetRelname(), p.name()
	}
	return table
}

func (p *plainParser) aliasedTable() *pg.RangeVar {
	table := p.table()
	table.Alias = p.tableAlias()
	return table
}

func (p *plainParser) tableAlias() *pg.Alias {
	if name := p.alias(); name != "" {
		return &pg.Alias{Aliasname: name}
	}
	return nil
}
