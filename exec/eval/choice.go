package eval

import (
	"cairn/sql/plan"
	"cairn/sql/types"
)

// CASE and COALESCE append each operand's values to their result as they come,
// and make it a dictionary to put them in the order of the rows. A constant
// takes one slot, so what is computed from a CASE of constants stays cheap.

// take makes v, which has a row for each of rows, their result.
func (n *narrowing) take(rows types.Selection, v *types.Vector) {
	first, outcome := uint16(n.out.Len()), n.outcome
	if v.Shape == types.Constant {
		n.out.AppendRow(v, 0)
		for _, row := range rows {
			outcome[row] = first
		}
		return
	}
	n.out.AppendRows(v, types.AllRows(len(rows)))
	for i, row := range rows {
		outcome[row] = first + uint16(i)
	}
}

// finish gives the pending rows the value of last, and returns every row's.
func (n *narrowing) finish(batch *types.Batch, rows types.Selection, last Expr) (*types.Vector, error) {
	if len(n.pending) > 0 {
		v, err := last.Eval(batch, n.pending)
		if err != nil {
			return nil, err
		}
		n.take(n.pending, v)
	}
	n.out.Shape, n.out.Codes = types.Dictionary, types.Resize(n.out.Codes, len(rows))
	codes, outcome := n.out.Codes, n.outcome
	if len(rows) == batch.Rows {
		copy(codes, outcome)
		return n.out, nil
	}
	for i, row := range rows {
		codes[i] = outcome[row]
	}
	return n.out, nil
}

type caseWhen struct {
	*narrowing
	conds     []Predicate
	results   []Expr
	otherwise Expr
}

func (c *compilation) caseWhen(e *plan.Case) Expr {
	compiled := &caseWhen{narrowing: c.narrowing(e.Typ), otherwise: c.expr(e.Else)}
	for _, when := range e.Whens {
		compiled.conds = append(compiled.conds, c.predicate(when.Cond))
		compiled.results = append(compiled.results, c.expr(when.Result))
	}
	return compiled
}

func (c *caseWhen) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	rows = selected(batch, rows)
	c.begin(batch, rows)
	for arm := 0; arm < len(c.conds) && len(c.pending) > 0; arm++ {
		taken, err := c.conds[arm].Select(batch, c.pending)
		if err != nil {
			return nil, err
		}
		if len(taken) == 0 {
			continue
		}
		v, err := c.results[arm].Eval(batch, taken)
		if err != nil {
			return nil, err
		}
		c.take(taken, v)
		c.pending = subtract(c.pending, taken)
	}
	return c.finish(batch, rows, c.otherwise)
}

type coalesce struct {
	*narrowing
	args []Expr
	// found lists the places among the pending rows at which an argument has a value.
	found types.Selection
}

func (c *compilation) coalesce(e *plan.Coalesce) Expr {
	compiled := &coalesce{narrowing: c.narrowing(e.Typ), args: c.list(e.Args)}
	c.frame.own(&compiled.found)
	return compiled
}

func (c *coalesce) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	rows = selected(batch, rows)
	c.begin(batch, rows)
	last := len(c.args) - 1
	for arg := 0; arg < last && len(c.pending) > 0; arg++ {
		v, err := c.args[arg].Eval(batch, c.pending)
		if err != nil {
			return nil, err
		}
		if arg == 0 && !v.HasNulls() && v.Type == c.out.Type {
			return v, nil
		}
		if v.Shape == types.Dictionary && v.Len() < len(c.pending) && c.out.Len()+v.Len() <= len(rows)/2 {
			c.takeSlots(v)
		} else {
			c.takeValues(v)
		}
	}
	return c.finish(batch, rows, c.args[last])
}

// takeValues decides the pending rows for which v is not NULL.
func (c *coalesce) takeValues(v *types.Vector) {
	first, found, null := c.out.Len(), c.found[:0], c.pending[:0]
	for i, row := range c.pending {
		if v.IsNull(i) {
			null = append(null, row)
			continue
		}
		c.outcome[row] = uint16(first + len(found))
		found = append(found, uint16(i))
	}
	c.out.AppendRows(v, found)
	c.found, c.pending = found, null
}

// takeSlots is takeValues for a small dictionary, whose slots it keeps. The NULLs among them go unused.
func (c *coalesce) takeSlots(v *types.Vector) {
	first, null, outcome := uint16(c.out.Len()), c.pending[:0], c.outcome
	slots := *v
	slots.Shape = types.Flat
	c.out.AppendRows(&slots, types.AllRows(v.Len()))
	for i, row := range c.pending {
		code := v.Codes[i]
		if outcome[row] = first + code; v.SlotIsNull(int(code)) {
			null = append(null, row)
		}
	}
	c.pending = null
}
