package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// insertion is an Insert that is being bound.
type insertion struct {
	*plan.Insert
	// positions has the table column for each column of the input, and named is
	// the list that gave them, if any.
	positions []int
	named     []*pg.Node
}

func (b *binder) insert(n *pg.InsertStmt) query {
	table := b.writable(b.table(n.GetRelation()))
	target, row := b.written(table, n.GetRelation().GetAlias())
	ins := newInsertion(target, insertedColumns(table, n.GetCols()))
	ins.named = n.GetCols()
	if n.GetOnConflictClause() != nil {
		ins.OnConflict = plan.SkipRow
	}
	b.level.relations = []*relation{row}
	switch source := n.GetSelectStmt().GetSelectStmt(); {
	case source == nil:
		ins.Input = oneRow()
	case isBareValues(source):
		b.insertValues(ins, source.GetValuesLists())
	default:
		b.insertQuery(ins, source)
	}
	b.complete(ins)
	if clause := n.GetOnConflictClause(); clause != nil {
		b.onConflict(ins.Insert, n.GetRelation().GetAlias(), clause)
	} else {
		b.constrain(&ins.Target, effect{inserts: true})
	}
	return b.returning(ins.Insert, &ins.Target, row, n.GetReturningList())
}

func newInsertion(target plan.Target, positions []int) *insertion {
	node := &plan.Insert{Target: target, Values: make([]plan.Expr, len(target.Row))}
	if target.Table.Kind.Rules().MergesRepeatedKey {
		node.OnConflict = plan.MergeRow
	}
	return &insertion{Insert: node, positions: positions}
}

func insertedColumns(table *catalog.Table, list []*pg.Node) []int {
	if len(list) == 0 {
		return visibleColumns(table)
	}
	var positions []int
	for _, node := range list {
		entry := node.GetResTarget()
		position := assignedColumn(table, entry)
		if slices.Contains(positions, position) {
			panic(errRepeatedColumn(entry.GetName()).At(entry.GetLocation()))
		}
		positions = append(positions, position)
	}
	return positions
}

// isBareValues reports whether a query is VALUES and nothing more. Only then is
// each value cast to its column's type, and may be DEFAULT.
func isBareValues(n *pg.SelectStmt) bool {
	return len(n.GetValuesLists()) > 0 && len(n.GetSortClause()) == 0 && n.GetLimitCount() == nil &&
		n.GetLimitOffset() == nil && len(n.GetLockingClause()) == 0 && n.GetWithClause() == nil
}

func (ins *insertion) checkRow(row []operand) {
	if len(row) > len(ins.positions) {
		panic(pgerr.New(pgerr.SyntaxError, "INSERT has more expressions than target columns").At(row[len(ins.positions)].at()))
	}
	if len(row) < len(ins.named) {
		panic(pgerr.New(pgerr.SyntaxError, "INSERT has more target columns than expressions").At(locate(ins.named[len(row)])))
	}
}

func (b *binder) insertQuery(ins *insertion, source *pg.SelectStmt) {
	wanted := make([]types.Type, len(ins.positions))
	for i, position := range ins.positions {
		wanted[i] = ins.Table.Columns[position].Type
	}
	q := b.query(source, wanted)
	row := columnOperands(q.node.Output())
	for i := range row {
		row[i].node = q.targets[i].node
	}
	ins.checkRow(row)
	ins.Input = q.node
	for i, value := range row {
		ins.Values[ins.positions[i]] = b.assign(value, ins.Table.Columns[ins.positions[i]], "expression")
	}
}

func (b *binder) insertValues(ins *insertion, lists []*pg.Node) {
	if b.level.clause = valuesClause; len(lists) == 1 {
		b.level.clause = oneRowClause
	}
	rows := make([][]operand, len(lists))
	for i, list := range lists {
		rows[i] = b.valuesOrDefaults(list.GetList().GetItems())
		checkRowLength(rows[i], len(rows[0]))
		ins.checkRow(rows[i])
	}
	node := newValues(len(rows), len(rows[0]))
	cells := make([]operand, len(rows))
	for field := range rows[0] {
		for i, row := range rows {
			cells[i] = row[field]
		}
		b.insertColumn(ins, node, ins.positions[field], cells)
	}
	if ins.Input = node; len(b.level.setCalls) > 0 {
		exprs := node.Rows[0]
		ins.Input = &plan.Project{Input: b.generate(oneRow(), exprs), Exprs: exprs, Columns: node.Columns}
	}
}

// valuesOrDefaults binds a list in which DEFAULT becomes an operand with no expression.
func (b *binder) valuesOrDefaults(nodes []*pg.Node) []operand {
	row := make([]operand, len(nodes))
	for i, node := range nodes {
		if row[i].node = node; node.GetSetToDefault() == nil {
			row[i] = b.expr(node)
		}
	}
	return row
}

func isDefault(cell operand) bool { return cell.expr == nil }

// insertColumn adds the cells of one column to a VALUES list. As much of their
// cast as they share is left to the Insert, which runs it a batch at a time.
func (b *binder) insertColumn(ins *insertion, node *plan.Values, position int, cells []operand) {
	column := ins.Table.Columns[position]
	if !slices.ContainsFunc(cells, func(cell operand) bool { return !isDefault(cell) }) {
		return
	}
	var fallback plan.Expr
	if slices.ContainsFunc(cells, isDefault) {
		fallback = b.defaultOf(column)
		b.markDefaultedCells(ins, node, position, cells)
	}
	t := sharedType(cells, column.Type)
	exprs := make([]plan.Expr, len(cells))
	for i, cell := range cells {
		if isDefault(cell) {
			cell.expr = fallback
		}
		if !convertible(cell.typ(), column.Type, builtin.Assignment) {
			panic(errNotAssignable(cell, column, "expression"))
		}
		exprs[i], _ = b.convert(cell, t, builtin.Assignment)
	}
	input := b.stmt.NewColumn(column.Name, t.WithMod(types.NoMod))
	addColumn(node, input, exprs)
	ins.Values[position] = b.assign(operand{expr: input}, column, "expression")
}

// sharedType is the type of all cells but NULLs, if they have one, and otherwise
// that of their column.
func sharedType(cells []operand, column types.Type) types.Type {
	var shared types.Type
	for _, cell := range cells {
		if u, ok := cell.expr.(*untyped); ok && u.null {
			continue
		}
		if isDefault(cell) || cell.isUntyped() || cell.typ().Is(types.Record) || shared.Def != nil && !shared.Is(cell.typ()) {
			return column
		}
		shared = cell.typ()
	}
	if shared.Def == nil {
		return column
	}
	return shared
}

// markDefaultedCells adds a column that tells a merge which cells said DEFAULT.
func (b *binder) markDefaultedCells(ins *insertion, node *plan.Values, position int, cells []operand) {
	if !ins.tracksDefault(position) {
		return
	}
	flags := make([]plan.Expr, len(cells))
	yes, no := truth(true), truth(false)
	for i, cell := range cells {
		if flags[i] = no; isDefault(cell) {
			flags[i] = yes
		}
	}
	column := b.stmt.NewColumn("defaulted", types.Bool)
	addColumn(node, column, flags)
	ins.setDefaulted(position, column)
}

// tracksDefault reports whether a column has a default that a merge must keep
// from replacing a stored value.
func (ins *insertion) tracksDefault(position int) bool {
	return ins.OnConflict == plan.MergeRow && ins.Table.Columns[position].Default != "" && !ins.Table.InKey(position)
}

func (ins *insertion) setDefaulted(position int, cond plan.Expr) {
	if ins.Defaulted == nil {
		ins.Defaulted = make([]plan.Expr, len(ins.Values))
	}
	ins.Defaulted[position] = cond
}

// complete gives the columns that have no value their defaults.
func (b *binder) complete(ins *insertion) {
	for _, position := range visibleColumns(ins.Table) {
		if ins.Values[position] != nil || ins.Table.Columns[position].Generated != "" {
			continue
		}
		ins.Values[position] = b.defaultOf(ins.Table.Columns[position])
		if ins.tracksDefault(position) {
			ins.setDefaulted(position, truth(true))
		}
	}
}
