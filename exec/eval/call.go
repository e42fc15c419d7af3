package eval

import (
	"cmp"

	"cairn/sql/budget"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// call applies a kernel, to as few values as the shapes of its arguments allow.
type call struct {
	frame  *Frame
	fn     *builtin.Func
	args   []Expr
	values []*types.Vector
	result types.Type
	// out is made when first needed, which for a comparison in a filter may be never.
	out *types.Vector
	// heldBytes is the text that out had in the run numbered heldIn, if it was much.
	heldBytes int
	heldIn    uint64
	filled    Filled
	// flat and slots are made when an argument first arrives as a dictionary.
	flat  []*types.Vector
	slots *types.Vector
	// These hold args and values if they are few.
	fewArgs   [2]Expr
	fewValues [2]*types.Vector
}

// call leaves nil an argument that is.
func (c *compilation) call(fn *builtin.Func, args []plan.Expr, result types.Type) *call {
	compiled := &call{frame: c.frame, fn: fn, result: result}
	compiled.args = c.appendList(compiled.fewArgs[:0], args)
	compiled.values = types.Resize(compiled.fewValues[:0], len(args))
	return compiled
}

func (c *call) Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error) {
	if err := List(c.args, batch, rows, c.values); err != nil {
		return nil, err
	}
	err := c.apply(len(selected(batch, rows)))
	return c.out, err
}

// apply computes out from values.
func (c *call) apply(rows int) error {
	if c.out == nil {
		c.out = c.frame.NewVector(c.result)
	}
	varying, last := 0, 0
	for i, v := range c.values {
		if v.Shape != types.Constant {
			varying, last = varying+1, i
		}
	}
	if c.fn.Volatility != builtin.Volatile {
		if varying == 0 {
			err := c.runKernel(1)
			c.out.Shape = types.Constant
			return err
		}
		if varying == 1 && c.applyToSlots(last, rows) {
			return nil
		}
	}
	c.flatten(rows)
	return c.runKernel(rows)
}

// applyToSlots runs the kernel once per slot if the one varying argument is a
// small dictionary. It gives up on an error, which may be that of an unused slot.
func (c *call) applyToSlots(arg, rows int) bool {
	dictionary := c.values[arg]
	if dictionary.Shape != types.Dictionary || dictionary.Len() >= rows {
		return false
	}
	if c.slots == nil {
		c.slots = c.frame.newView()
	}
	*c.slots = *dictionary
	c.slots.Shape, c.slots.Codes = types.Flat, nil
	c.values[arg] = c.slots
	err := c.runKernel(dictionary.Len())
	c.values[arg] = dictionary
	if err != nil {
		return false
	}
	c.out.Shape, c.out.Codes = types.Dictionary, append(c.out.Codes[:0], dictionary.Codes[:rows]...)
	return true
}

func (c *call) flatten(rows int) {
	for i, v := range c.values {
		if v.Shape != types.Dictionary {
			continue
		}
		if c.flat == nil {
			c.flat = make([]*types.Vector, len(c.values))
		}
		if c.flat[i] == nil {
			c.flat[i] = c.frame.NewVector(v.Type)
		}
		c.values[i] = v.Flatten(rows, c.flat[i])
	}
}

func (c *call) runKernel(rows int) error {
	// One batch can be slow, under an expression of thousands of calls.
	if rows > 1 {
		if err := cmp.Or(c.frame.Interrupted(), c.frame.Fill(&c.filled, rows, 1)); err != nil {
			return err
		}
	}
	c.out.Reset()
	if c.heldBytes > 0 && c.heldIn == c.frame.run {
		c.frame.DropText(c.heldBytes)
	}
	c.heldBytes = 0
	err := c.fn.Kernel(&c.frame.Context, c.values, rows, c.out)
	if bytes := c.frame.CountText(c.out); bytes > budget.SmallBytes && err == nil {
		c.heldBytes, c.heldIn = bytes, c.frame.run
		return c.frame.HoldText(bytes)
	}
	return err
}
