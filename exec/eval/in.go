package eval

import (
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func (c *compilation) in(e *plan.In) Expr {
	left := c.list(e.Left)
	list := &rowList{rows: make([][]Expr, len(e.List)), fields: make([]*types.Vector, len(left))}
	listPace := c.paceOf(func() {
		for i, row := range e.List {
			list.rows[i] = c.list(row)
		}
	})
	if listPace != perRow {
		return c.inSet(left, TypesOf(e.Left), list, listPace)
	}
	return &inList{
		narrowing: c.narrowing(types.Bool), frame: c.frame, list: list,
		left: left, fields: make([]*types.Vector, len(left)),
	}
}

// rowList is the list of an IN.
type rowList struct {
	rows [][]Expr
	// fields is the row that was last evaluated.
	fields []*types.Vector
}

func (l *rowList) addTo(set *valueSet) error {
	for _, row := range l.rows {
		if err := List(row, OneRow, nil, l.fields); err != nil {
			return err
		}
		if err := set.addRow(l.fields, 0); err != nil {
			return err
		}
	}
	return set.flush()
}

// inList is an IN whose list depends on the row. It works as an OR of equalities.
type inList struct {
	*narrowing
	frame  *Frame
	left   []Expr
	fields []*types.Vector
	list   *rowList
}

func (e *inList) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	if err := List(e.left, batch, rows, e.fields); err != nil {
		return nil, err
	}
	rows = selected(batch, rows)
	e.start(batch, rows, isFalse)
	for _, member := range e.list.rows {
		if err := e.frame.Interrupted(); err != nil {
			return nil, err
		}
		if err := List(member, batch, e.pending, e.list.fields); err != nil {
			return nil, err
		}
		place := 0 // of the pending row among the selected ones
		e.settle(isTrue, func(i int) truth {
			for rows[place] != e.pending[i] {
				place++
			}
			return equalRows(e.fields, place, e.list.fields, i)
		})
		if len(e.pending) == 0 {
			break
		}
	}
	return e.truths(rows), nil
}

func (c *compilation) quantified(e *plan.Quantified) Expr {
	elem := types.Type{Def: e.Array.Type().Elem, Mod: types.NoMod}
	left := c.expr(e.Left)
	var array Expr
	arrayPace := c.paceOf(func() { array = c.expr(e.Array) })
	isIn, isNotIn := e.Op.Comparison == builtin.Equal && !e.All, e.Op.Comparison == builtin.NotEqual && e.All
	if arrayPace == perRow || !isIn && !isNotIn {
		return &quantified{
			left: left, array: array, op: c.call(e.Op, make([]plan.Expr, 2), types.Bool), decisive: truthOf(!e.All),
			value: c.frame.NewVector(e.Left.Type()), elems: c.frame.NewVector(elem), out: c.frame.NewVector(types.Bool),
		}
	}
	in := c.inSet([]Expr{left}, []types.Type{elem}, arrayMembers{array}, arrayPace)
	if isNotIn {
		return c.not(in)
	}
	return in
}

// readElements refills elems with up to a batch of elements, and counts them.
func readElements(reader *types.ArrayReader, elems *types.Vector) (count int) {
	for elems.Reset(); reader.More() && count < types.BatchRows; count++ {
		reader.Next(elems)
	}
	return count
}

// arrayMembers is the array of an "= ANY".
type arrayMembers struct{ array Expr }

func (a arrayMembers) addTo(set *valueSet) error {
	array, err := a.array.Eval(OneRow, nil)
	if err != nil {
		return err
	}
	if array.IsNull(0) {
		// One NULL member makes every test unknown, as a NULL array does.
		set.members.Columns[0].AppendNull()
		set.members.Rows++
		return set.flush()
	}
	for reader := types.ReadArray(array.Text(0)); reader.More() && err == nil; {
		set.members.Rows = readElements(&reader, set.members.Columns[0])
		err = set.flush()
	}
	return err
}

// quantified is ANY, which true decides, or ALL, which false does. It applies
// its operator to one left value and many elements at a time.
type quantified struct {
	left, array Expr
	op          *call
	decisive    truth

	value, elems, out *types.Vector
}

func (q *quantified) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	left, array, err := evalPair(q.left, q.array, batch, rows)
	if err != nil {
		return nil, err
	}
	q.out.Reset()
	for row := range selected(batch, rows) {
		result := isUnknown
		if !array.IsNull(row) {
			if result, err = q.test(setConstant(q.value, left, row), array.Text(row)); err != nil {
				return nil, err
			}
		}
		appendTruth(q.out, result)
	}
	return q.out, nil
}

func (q *quantified) test(value *types.Vector, array string) (truth, error) {
	result := isTrue - q.decisive
	q.op.values[0], q.op.values[1] = value, q.elems
	for reader := types.ReadArray(array); reader.More(); {
		count := readElements(&reader, q.elems)
		if err := q.op.apply(count); err != nil {
			return isUnknown, err
		}
		for i := range count {
			switch truthAt(q.op.out, i) {
			case q.decisive:
				return q.decisive, nil
			case isUnknown:
				result = isUnknown
			}
		}
	}
	return result, nil
}
