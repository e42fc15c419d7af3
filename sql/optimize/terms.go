package optimize

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/plan"
)

// index is an order in which a table's rows can be read.
type index struct {
	name   string
	fields []catalog.KeyField
}

func primaryIndex(table *catalog.Table) index {
	return index{name: table.IndexName(), fields: table.Key}
}

// indexesOf lists the indexes of a table, the primary one first.
func indexesOf(table *catalog.Table) []index { return []index{primaryIndex(table)} }

// access is a scan seen through one index. It reads the scan's filter as terms
// on the index's fields, which both the rules and the key ranges are made from.
type access struct {
	scan    *plan.Scan
	index   index
	columns *columnSet
	// keyColumns has the scan's column for each field, or nil if it has none.
	keyColumns []*plan.Column
	// room is how many more copies of terms may be made in multiplying out ORs.
	room int
}

func newAccess(scan *plan.Scan, by index) *access {
	a := &access{scan: scan, index: by, columns: columnsOf(scan.Columns), keyColumns: make([]*plan.Column, len(by.fields))}
	for field, keyField := range by.fields {
		if i := slices.Index(scan.Fields, keyField.Column); i >= 0 {
			a.keyColumns[field] = scan.Columns[i]
		}
	}
	return a
}

func keyColumnsOf(scan *plan.Scan) *columnSet {
	set := &columnSet{}
	for _, field := range scan.Table.Key {
		if i := slices.Index(scan.Fields, field.Column); i >= 0 {
			set.add(scan.Columns[i])
		}
	}
	return set
}

// fieldOf returns the place in the index of a column, which may be nil, or NotInKey.
func (a *access) fieldOf(column *plan.Column) int {
	return slices.IndexFunc(a.keyColumns, func(own *plan.Column) bool { return own != nil && column != nil && own.ID == column.ID })
}

// termKind is what a term says about a row.
type termKind uint8

const (
	opaqueTerm     termKind = iota // nothing that an index could answer
	tooComplexTerm                 // an OR with too many combinations to expand
	guardTerm                      // the same for every row
	pointsTerm                     // its columns equal one of some rows
	boundTerm                      // its columns lie on one side of a row
	notNullTerm
)

// term is a condition that holds no AND or OR.
type term struct {
	kind termKind
	cond plan.Expr
	// origin is the place among the filter's conjuncts of the one it is part of.
	origin int
	// columns stand bare in the term, and fields has the place of each in the
	// index, or NotInKey.
	columns []*plan.Column
	fields  []int
	// loose is set if points or bound may pass rows that cond does not.
	loose  bool
	points *plan.KeyPoints
	bound  *plan.KeyBound // nil unless the first column is in the index
}

// narrows reports whether the term could play a part in a key range.
func (t *term) narrows() bool {
	inIndex := slices.ContainsFunc(t.fields, func(field int) bool { return field != plan.NotInKey })
	return t.kind == guardTerm || t.bound != nil || t.kind != boundTerm && inIndex
}

// single reports whether the term leaves its columns at most one value.
func (t *term) single() bool {
	return t.kind == pointsTerm && t.points.Listed() && len(t.points.Rows) <= 1
}

// term reads one condition.
func (a *access) term(cond plan.Expr) *term {
	if a.columns.constantOver(cond) {
		return &term{kind: guardTerm, cond: cond}
	}
	t := a.termOnColumns(cond)
	if t == nil {
		t = &term{kind: opaqueTerm}
	}
	t.cond = cond
	return t
}

func (a *access) termOnColumns(cond plan.Expr) *term {
	switch e := cond.(type) {
	case *plan.Column:
		return a.pointsTerm([]plan.Expr{e}, plan.KeyPoints{Rows: [][]plan.Expr{{boolConst(true)}}})
	case *plan.Not:
		return a.pointsTerm([]plan.Expr{e.Arg}, plan.KeyPoints{Rows: [][]plan.Expr{{boolConst(false)}}})
	case *plan.IsNull:
		// Key fields are never NULL, so IS NULL is a list of no values.
		if e.Negated {
			return a.bareTerm(notNullTerm, []plan.Expr{e.Arg})
		}
		return a.pointsTerm([]plan.Expr{e.Arg}, plan.KeyPoints{})
	case *plan.In:
		return a.pointsTerm(e.Left, plan.KeyPoints{Rows: e.List})
	case *plan.Quantified:
		if !e.All && e.Op.Comparison == builtin.Equal {
			return a.pointsTerm([]plan.Expr{e.Left}, plan.KeyPoints{Array: e.Array})
		}
	case *plan.Subquery:
		if e.Kind == plan.InSubquery {
			return a.pointsTerm(e.Left, plan.KeyPoints{Query: &plan.Subquery{Kind: e.Kind, Query: e.Query, Typ: e.Typ}})
		}
	case *plan.RowCompare:
		return a.comparisonTerm(e.Op, e.Left, e.Right)
	case *plan.Call:
		op, left, right := comparison(e)
		return a.comparisonTerm(op, []plan.Expr{left}, []plan.Expr{right})
	}
	return nil
}

// bareTerm starts a term on some operands, if each is a bare column of the scan.
func (a *access) bareTerm(kind termKind, operands []plan.Expr) *term {
	t := &term{kind: kind}
	for _, operand := range operands {
		column, match := bareColumn(operand)
		if column == nil || !a.columns.has(column) {
			return nil
		}
		t.columns, t.fields = append(t.columns, column), append(t.fields, a.fieldOf(column))
		t.loose = t.loose || match == plan.LooseMatch
	}
	return t
}

func (a *access) allConstant(values []plan.Expr) bool {
	return !slices.ContainsFunc(values, func(value plan.Expr) bool { return !a.columns.constantOver(value) })
}

func (a *access) pointsTerm(operands []plan.Expr, points plan.KeyPoints) *term {
	t := a.bareTerm(pointsTerm, operands)
	if t == nil || !a.allConstant(points.Exprs()) {
		return nil
	}
	points.Fields, t.points = t.fields, &points
	return t
}

func (a *access) comparisonTerm(op builtin.Comparison, operands, values []plan.Expr) *term {
	if op == builtin.NotComparison || op == builtin.NotEqual {
		return nil
	}
	if a.allConstant(operands) {
		op, operands, values = op.Mirror(), values, operands
	}
	if op == builtin.Equal {
		return a.pointsTerm(operands, plan.KeyPoints{Rows: [][]plan.Expr{values}})
	}
	t := a.bareTerm(boundTerm, operands)
	if t == nil || !a.allConstant(values) {
		return nil
	}
	// The bound takes the columns that follow the index, up to the first loose one.
	usable := t.consecutiveFields()
	for i, operand := range operands[:usable] {
		if _, match := bareColumn(operand); match == plan.LooseMatch {
			usable = i + 1
			break
		}
	}
	if t.loose = t.loose || usable < len(values); t.loose {
		op = relatives[op].inclusive
	}
	if usable > 0 {
		t.bound = &plan.KeyBound{First: t.fields[0], Op: op, Values: values[:usable]}
	}
	return t
}

// consecutiveFields counts the term's first columns that follow one another in
// the index.
func (t *term) consecutiveFields() int {
	for i, field := range t.fields {
		if field == plan.NotInKey || field != t.fields[0]+i {
			return i
		}
	}
	return len(t.fields)
}
