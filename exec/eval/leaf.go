package eval

import "cairn/sql/types"

// selected lists the rows that an optional selection stands for.
func selected(batch *types.Batch, rows types.Selection) types.Selection {
	if rows == nil {
		return types.AllRows(batch.Rows)
	}
	return rows
}

// setConstant makes out a constant with the value of one row of src.
func setConstant(out, src *types.Vector, row int) *types.Vector {
	out.Reset()
	out.AppendRow(src, row)
	out.Shape = types.Constant
	return out
}

type constant struct{ value *types.Vector }

func (c constant) Eval(*types.Batch, types.Selection) (*types.Vector, error) { return c.value, nil }

type param struct {
	frame *Frame
	slot  int
}

func (p *param) Eval(*types.Batch, types.Selection) (*types.Vector, error) {
	return &p.frame.Params[p.slot], nil
}

type column struct {
	frame    *Frame
	position int
	// gathered is made when first needed, since most columns pass through whole.
	gathered *types.Vector
}

func (c *column) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	v := batch.Columns[c.position]
	if rows == nil || len(rows) == batch.Rows || v.Shape == types.Constant {
		return v, nil
	}
	if c.gathered == nil {
		c.gathered = c.frame.NewVector(v.Type)
	}
	c.gathered.Gather(v, rows)
	return c.gathered, nil
}

type outerColumn struct {
	outer    *OuterRow
	position int
	out      *types.Vector
}

func (c *outerColumn) Eval(*types.Batch, types.Selection) (*types.Vector, error) {
	return setConstant(c.out, c.outer.batch.Columns[c.position], c.outer.row), nil
}

type relabel struct {
	arg  Expr
	typ  types.Type
	view *types.Vector
}

func (r *relabel) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	v, err := r.arg.Eval(batch, rows)
	if err != nil {
		return nil, err
	}
	*r.view = *v
	r.view.Type = r.typ
	return r.view, nil
}

// cache tells whether something computed earlier still holds: it does until the
// version that it depends on changes. Versions in use are never zero.
type cache struct {
	current *uint64
	filled  uint64
}

func (c *cache) valid() bool { return c.filled == *c.current }

func (c *cache) fill() { c.filled = *c.current }

// invariant is an expression that does not depend on the row. It is computed
// only if a row reaches it, since it may fail or be costly.
type invariant struct {
	expr  Expr
	cache cache
	// out is the value, and own where it is copied to if need be.
	out, own *types.Vector
}

func (c *compilation) invariant(e Expr, result types.Type, p pace) Expr {
	compiled := &invariant{expr: e, cache: c.cacheFor(p)}
	// A call of constants gives a constant, which only its next run changes.
	if _, isCall := e.(*call); !isCall {
		compiled.own = c.frame.NewVector(result)
	}
	return compiled
}

func (e *invariant) Eval(*types.Batch, types.Selection) (_ *types.Vector, err error) {
	if !e.cache.valid() {
		if e.out, err = e.expr.Eval(OneRow, nil); err != nil {
			return nil, err
		}
		if e.own != nil {
			e.out = setConstant(e.own, e.out, 0)
		}
		e.cache.fill()
	}
	return e.out, nil
}
