package bind

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// values binds a VALUES list as the FROM and the select list of its query.
func (b *binder) values(lists []*pg.Node) (plan.Node, targetList) {
	b.level.clause = valuesClause
	rows := make([][]operand, len(lists))
	for i, list := range lists {
		rows[i] = b.expanded(list.GetList().GetItems())
		checkRowLength(rows[i], len(rows[0]))
	}
	checkWidth(len(rows[0]))
	node := newValues(len(rows), len(rows[0]))
	r := &relation{name: "*VALUES*"}
	cells := make([]operand, len(rows))
	for position := range rows[0] {
		for i, row := range rows {
			cells[i] = row[position]
		}
		exprs, t := b.unify(cells, "VALUES")
		column := b.stmt.NewColumn("column"+strconv.Itoa(position+1), t)
		addColumn(node, column, exprs)
		r.add(column.Name, column)
	}
	b.see(r)
	written := make([]target, len(r.fields))
	for i := range written {
		written[i].operand = rows[0][i]
	}
	return node, r.asTargets(written)
}

func checkRowLength(row []operand, length int) {
	if len(row) == length {
		return
	}
	err := pgerr.New(pgerr.SyntaxError, "VALUES lists must all be the same length")
	if len(row) > 0 {
		panic(err.At(row[0].at()))
	}
	panic(err)
}

// newValues returns rows of no columns, with room for this many.
func newValues(rows, columns int) *plan.Values {
	node := &plan.Values{Rows: make([][]plan.Expr, rows)}
	cells := make([]plan.Expr, rows*columns)
	for i := range node.Rows {
		node.Rows[i] = cells[i*columns : i*columns : (i+1)*columns]
	}
	return node
}

func addColumn(node *plan.Values, column *plan.Column, cells []plan.Expr) {
	node.Columns = append(node.Columns, column)
	for i, cell := range cells {
		node.Rows[i] = append(node.Rows[i], cell)
	}
}
