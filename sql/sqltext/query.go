package sqltext

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/types"
)

// query is one SELECT among those that enclose an expression.
type query struct {
	outer *query
	// sources has its items of FROM, each join after its sides.
	sources []*source
	// qualifies is set if each column is written with the name of its source.
	qualifies             bool
	windows, commonTables []*pg.Node
	// targets is the select list, and names has the names of its columns.
	targets []term
	names   []string
	// sorts is set once a bare column has been written as a sort key.
	sorts bool
	// mentions counts the references to its columns so far.
	mentions int
}

// heading is what a query's surroundings say of the names of its columns.
type heading struct {
	// names, if set, replace the query's own.
	names []string
	// shown is set if the names matter outside, so that even ?column? must be written.
	shown bool
}

// subquery writes a whole query, from its WITH to its locks.
func (p *printer) subquery(n *pg.SelectStmt, h heading) string {
	enclosing, indent := p.query, p.indent
	defer func() { p.query, p.indent = enclosing, indent }()
	p.query = &query{windows: n.GetWindowClause(), commonTables: n.GetWithClause().GetCtes()}
	if enclosing.names != nil {
		p.query.outer = enclosing
	}
	p.query.names = []string{}
	for i, column := range p.Results(n) {
		if i < len(h.names) {
			column.Name = h.names[i]
		}
		p.query.names = append(p.query.names, column.Name)
	}
	p.declareSources(n.GetFromClause())
	text := p.with(n.GetWithClause())
	switch {
	case n.GetLarg() != nil:
		text += p.setOperation(n, h)
	case len(n.GetValuesLists()) > 0:
		text += p.valuesQuery(n, h)
	default:
		p.indent += queryIndent
		text += p.selection(n, h)
	}
	return text + p.orderAndLimit(n) + p.locks(n.GetLockingClause())
}

func (p *printer) with(clause *pg.WithClause) string {
	if clause == nil {
		return ""
	}
	p.indent += queryIndent
	text := " WITH " + textIf(clause.GetRecursive(), "RECURSIVE ") + joined(clause.GetCtes(), p.commonTable)
	p.indent -= queryIndent
	return text + p.line(0)
}

func (p *printer) commonTable(node *pg.Node) string {
	def := node.GetCommonTableExpr()
	text := catalog.QuoteName(def.GetCtename()) + textIf(len(def.GetAliascolnames()) > 0, parenthesized(nameList(def.GetAliascolnames()))) +
		" AS " + textIf(def.GetCtematerialized() == pg.CTEMaterialize_CTEMaterializeNever, "NOT ") +
		textIf(def.GetCtematerialized() != pg.CTEMaterialize_CTEMaterializeDefault, "MATERIALIZED ") +
		parenthesized(p.line(0)+p.subquery(def.GetCtequery().GetSelectStmt(), heading{shown: true})+p.line(0))
	if search := def.GetSearchClause(); search != nil {
		order := "DEPTH"
		if search.GetSearchBreadthFirst() {
			order = "BREADTH"
		}
		text += " SEARCH " + order + " FIRST BY " + nameList(search.GetSearchColList()) + " SET " + catalog.QuoteName(search.GetSearchSeqColumn())
	}
	if cycle := def.GetCycleClause(); cycle != nil {
		marks := " TO " + p.settled(p.expr(cycle.GetCycleMarkValue())).text + " DEFAULT " + p.settled(p.expr(cycle.GetCycleMarkDefault())).text
		text += " CYCLE " + nameList(cycle.GetCycleColList()) + " SET " + catalog.QuoteName(cycle.GetCycleMarkColumn()) +
			textIf(marks != " TO true DEFAULT false", marks) + " USING " + catalog.QuoteName(cycle.GetCyclePathColumn())
	}
	return text
}

// hasOwnClauses reports whether an arm of a set operation has more than its operands
// or its SELECT, and so is a subquery in parentheses.
func hasOwnClauses(n *pg.SelectStmt) bool {
	return n.GetWithClause() != nil || len(n.GetSortClause()) > 0 || n.GetLimitCount() != nil || n.GetLimitOffset() != nil ||
		len(n.GetLockingClause()) > 0
}

func (p *printer) setOperation(n *pg.SelectStmt, h heading) string {
	left, right := n.GetLarg(), n.GetRarg()
	isOperation := func(arm *pg.SelectStmt) bool { return arm.GetLarg() != nil && !hasOwnClauses(arm) }
	var text string
	if isOperation(left) && (left.GetOp() != n.GetOp() || left.GetAll() != n.GetAll()) {
		text = p.nestedOperation(left, h) + " "
	} else {
		text = p.arm(left, h) + p.line(0)
	}
	text += strings.TrimPrefix(n.GetOp().String(), "SETOP_") + " " + textIf(n.GetAll(), "ALL ")
	if h.shown = false; isOperation(right) {
		return text + p.nestedOperation(right, h)
	}
	return text + p.line(0) + p.arm(right, h)
}

func (p *printer) nestedOperation(n *pg.SelectStmt, h heading) string {
	p.indent += queryIndent
	text := p.line(0) + p.setOperation(n, h)
	p.indent -= queryIndent
	return parenthesized(text + p.line(0))
}

func (p *printer) arm(n *pg.SelectStmt, h heading) string {
	switch {
	case hasOwnClauses(n):
		return parenthesized(p.subquery(n, h))
	case n.GetLarg() != nil:
		return p.setOperation(n, h)
	}
	return p.subquery(n, h)
}

// valuesSource names a VALUES list where it has to be read as a table.
const valuesSource = `"*VALUES*"`

// valuesQuery writes VALUES, within a SELECT if its columns are to have other names, or
// it is sorted by something else.
func (p *printer) valuesQuery(n *pg.SelectStmt, h heading) string {
	p.indent += queryIndent
	columns, renamed := p.Results(n), false
	rows := "VALUES " + joined(n.GetValuesLists(), func(row *pg.Node) string {
		cells := make([]string, len(columns))
		for i, cell := range p.expanded(row.GetList().GetItems()) {
			cells[i] = p.convert(cell, columns[i].Type).bare()
		}
		return parenthesized(strings.Join(cells, ","))
	})
	for i, column := range columns {
		p.query.targets = append(p.query.targets, p.valuesColumn(column.Name, column.Type))
		renamed = renamed || column.Name != p.query.names[i]
	}
	unlisted := func(by *pg.Node) bool { return p.Targets[by.GetSortBy().GetNode()] >= len(columns) }
	if !renamed && !slices.ContainsFunc(n.GetSortClause(), unlisted) {
		return " " + rows
	}
	return p.selectList(" SELECT", h) + p.clause(2) + " FROM " + parenthesized(rows) + " " + valuesSource
}

func (p *printer) valuesColumn(name string, t types.Type) term {
	return term{text: textIf(p.query.outer != nil, valuesSource+".") + name, typ: t, form: columnForm, name: name}
}

func (p *printer) targets(n *pg.SelectStmt) (targets []term) {
	results := p.Results(n)
	for _, node := range n.GetTargetList() {
		for _, target := range p.expanded([]*pg.Node{node.GetResTarget().GetVal()}) {
			if target.typ.Is(types.Unknown) {
				target = p.convert(target, results[len(targets)].Type)
			}
			targets = append(targets, target)
		}
	}
	return targets
}

func (p *printer) selection(n *pg.SelectStmt, h heading) string {
	// A sort key within the list depends on all of the list.
	if p.query.targets = p.targets(n); p.query.sorts {
		p.query.targets = p.targets(n)
	}
	text := " SELECT"
	if distinct := n.GetDistinctClause(); len(distinct) > 0 {
		if text += " DISTINCT"; distinct[0].GetNode() != nil {
			text += " ON " + parenthesized(joined(distinct, p.orderKey))
		}
	}
	text = p.selectList(text, h) + p.fromList(n.GetFromClause())
	if where := n.GetWhereClause(); where != nil {
		text += p.clause(1) + " WHERE " + p.as(where, types.Bool).bare()
	}
	if items := n.GetGroupClause(); len(items) > 0 {
		text += p.clause(1) + " GROUP BY " + textIf(n.GetGroupDistinct(), "DISTINCT ") + p.groupBy(items)
	}
	if having := n.GetHavingClause(); having != nil {
		text += p.clause(0) + " HAVING " + p.as(having, types.Bool).bare()
	}
	if len(n.GetWindowClause()) > 0 {
		text += p.clause(1) + " WINDOW " + joined(n.GetWindowClause(), func(node *pg.Node) string {
			return catalog.QuoteName(node.GetWindowDef().GetName()) + " AS " + p.window(node.GetWindowDef())
		})
	}
	return text
}

// selectList writes the targets after start.
func (p *printer) selectList(start string, h heading) string {
	items := list{text: []byte(start), wrap: p.Wrap, newLine: p.clause(itemIndent)}
	afterLines := false
	for i, target := range p.query.targets {
		text, name := target.text, p.query.names[i]
		if target.form == columnForm && target.name == "" {
			text += "::" + p.typeName(target.typ) // since t.* alone would be expanded
		}
		if name != target.name && (h.shown || name != "?column?" || target.form == columnForm) {
			text += " AS " + catalog.QuoteName(name)
		}
		items.add(text, afterLines)
		afterLines = strings.ContainsFunc(strings.TrimPrefix(text, lineBreak), isBreak)
	}
	return string(items.text)
}

// target returns what an item of ORDER BY, GROUP BY or DISTINCT ON stands for.
func (p *printer) target(item *pg.Node) term {
	if position := p.Targets[item]; position < len(p.query.targets) {
		return p.query.targets[position]
	}
	return p.expr(item)
}

func (p *printer) orderKey(item *pg.Node) string { return p.sortKey(p.target(item)) }

// sortKey qualifies a column whose bare name would mean another in the select list.
func (p *printer) sortKey(key term) string {
	if q := p.query; key.form == columnForm && !q.qualifies && len(q.sources) == 1 {
		q.sorts = true
		for i, other := range q.targets {
			if q.names[i] == key.name && other.text != key.text {
				return catalog.QuoteName(q.sources[0].name) + "." + key.text
			}
		}
	}
	return p.groupKey(key)
}

func (p *printer) groupBy(items []*pg.Node) string {
	if slices.ContainsFunc(items, func(item *pg.Node) bool { return item.GetGroupingSet() != nil }) {
		return joined(items, func(item *pg.Node) string { return p.groupingSet(item, true) })
	}
	return p.groupKeys(items)
}

// groupKeys writes each key once, and those in parentheses as if they were not.
func (p *printer) groupKeys(items []*pg.Node) string {
	var keys []string
	for _, item := range flattened(items) {
		if key := p.groupKey(p.target(item)); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ", ")
}

func flattened(items []*pg.Node) (keys []*pg.Node) {
	for _, item := range items {
		if row := item.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			keys = append(keys, flattened(row.GetArgs())...)
		} else {
			keys = append(keys, item)
		}
	}
	return keys
}

// groupingSet writes one item among grouping sets. With bare, a lone key has no parentheses.
func (p *printer) groupingSet(item *pg.Node, bare bool) string {
	set := item.GetGroupingSet()
	if set == nil {
		keys := flattened([]*pg.Node{item})
		if bare && len(keys) == 1 {
			return p.groupKeys(keys)
		}
		return parenthesized(p.groupKeys(keys))
	}
	keyword := strings.TrimPrefix(set.GetKind().String(), "GROUPING_SET_")
	content := joined(set.GetContent(), func(item *pg.Node) string { return p.groupingSet(item, keyword != "SETS") })
	return strings.NewReplacer("EMPTY", "", "SETS", "GROUPING SETS ").Replace(keyword) + parenthesized(content)
}

func (p *printer) orderAndLimit(n *pg.SelectStmt) (text string) {
	var order []string
	var seen []int
	for _, node := range n.GetSortClause() {
		by := node.GetSortBy()
		position := p.Targets[by.GetNode()]
		switch {
		case slices.Contains(seen, position):
		case n.GetLarg() != nil:
			order = append(order, strconv.Itoa(position+1)+direction(by))
		default:
			order = append(order, p.orderKey(by.GetNode())+direction(by))
		}
		seen = append(seen, position)
	}
	if len(order) > 0 {
		text = p.clause(1) + " ORDER BY " + strings.Join(order, ", ")
	}
	if offset := n.GetLimitOffset(); offset != nil {
		text += p.clause(0) + " OFFSET " + p.as(offset, types.Int8).bare()
	}
	switch count := n.GetLimitCount(); {
	case count == nil:
		return text
	case n.GetLimitOption() == pg.LimitOption_LIMIT_OPTION_WITH_TIES:
		return text + p.clause(0) + " FETCH FIRST " + parenthesized(p.as(count, types.Int8).bare()) + " ROWS WITH TIES"
	case count.GetAConst().GetIsnull():
		return text + p.clause(0) + " LIMIT ALL"
	default:
		return text + p.clause(0) + " LIMIT " + p.as(count, types.Int8).bare()
	}
}

var (
	lockStrengths = map[pg.LockClauseStrength]string{
		pg.LockClauseStrength_LCS_FORKEYSHARE: "KEY SHARE", pg.LockClauseStrength_LCS_FORSHARE: "SHARE",
		pg.LockClauseStrength_LCS_FORNOKEYUPDATE: "NO KEY UPDATE", pg.LockClauseStrength_LCS_FORUPDATE: "UPDATE",
	}
	lockWaits = map[pg.LockWaitPolicy]string{pg.LockWaitPolicy_LockWaitSkip: " SKIP LOCKED", pg.LockWaitPolicy_LockWaitError: " NOWAIT"}
)

// locks writes a clause for each source that is locked, the strongest of those given.
func (p *printer) locks(clauses []*pg.Node) (text string) {
	for _, s := range p.query.sources {
		var strength pg.LockClauseStrength
		var wait pg.LockWaitPolicy
		for _, node := range clauses {
			clause := node.GetLockingClause()
			names := func(rel *pg.Node) bool { return catalog.SameName(rel.GetRangeVar().GetRelname(), s.Name) }
			if len(clause.GetLockedRels()) == 0 || slices.ContainsFunc(clause.GetLockedRels(), names) {
				strength, wait = max(strength, clause.GetStrength()), max(wait, clause.GetWaitPolicy())
			}
		}
		if strength != 0 && (s.Table != nil || s.item.GetRangeSubselect() != nil) {
			text += p.clause(0) + " FOR " + lockStrengths[strength] + " OF " + catalog.QuoteName(s.name) + lockWaits[wait]
		}
	}
	return text
}
