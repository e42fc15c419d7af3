package eval

import (
	"slices"

	"cairn/sql/plan"
	"cairn/sql/types"
)

// let computes a value once, for the references in its body.
type let struct {
	value, body Expr
	column      plan.ColumnID
	pace        pace
	// While the body runs, row r of the batch has the value at row places[r] of current.
	current *types.Vector
	places  types.Selection
}

func (c *compilation) let(e *plan.Let) Expr {
	compiled := &let{column: e.Column.ID}
	c.frame.own(&compiled.places)
	compiled.pace = c.paceOf(func() { compiled.value = c.expr(e.Value) })
	c.lets = append(c.lets, compiled)
	compiled.body = c.expr(e.Body)
	c.lets = c.lets[:len(c.lets)-1]
	return compiled
}

func (l *let) Eval(batch *types.Batch, rows types.Selection) (_ *types.Vector, err error) {
	if l.current, err = l.value.Eval(batch, rows); err != nil {
		return nil, err
	}
	l.places = types.Resize(l.places, batch.Rows)
	for i, row := range selected(batch, rows) {
		l.places[row] = uint16(i)
	}
	return l.body.Eval(batch, rows)
}

// letValue is a reference to the value of a let.
type letValue struct {
	let      *let
	rows     types.Selection
	gathered *types.Vector
}

// letValue compiles a reference to an enclosing Let's column, or returns nil.
func (c *compilation) letValue(e *plan.Column) Expr {
	for _, enclosing := range slices.Backward(c.lets) {
		if enclosing.column == e.ID {
			c.pace = max(c.pace, enclosing.pace)
			compiled := &letValue{let: enclosing, gathered: c.frame.NewVector(e.Typ)}
			c.frame.own(&compiled.rows)
			return compiled
		}
	}
	return nil
}

func (v *letValue) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	if v.let.current.Shape == types.Constant {
		return v.let.current, nil
	}
	v.rows = v.rows[:0]
	for _, row := range selected(batch, rows) {
		v.rows = append(v.rows, v.let.places[row])
	}
	v.gathered.Gather(v.let.current, v.rows)
	return v.gathered, nil
}
