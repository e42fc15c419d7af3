package eval

import "cairn/sql/plan"

// sharedConstant is one of a statement's constants. The expressions that it is part of use
// its compiled form, so computing it ahead of them costs nothing more.
type sharedConstant struct {
	source   plan.Expr
	compiled Expr
}

// CompileConstants compiles the Constants of a statement, before the rest of it.
func (c *Compiler) CompileConstants(constants []plan.Expr) error {
	for _, source := range constants {
		compiled, err := c.Compile(source, nil)
		if err != nil {
			return err
		}
		c.frame.constants = append(c.frame.constants, sharedConstant{source, compiled})
	}
	return nil
}

// ComputeConstants computes them for the run that has begun.
func (f *Frame) ComputeConstants() error {
	for _, shared := range f.constants {
		if _, err := shared.compiled.Eval(OneRow, nil); err != nil {
			return err
		}
	}
	return nil
}

// constant returns the compiled form of e if it is one of them, or else nil.
func (f *Frame) constant(e plan.Expr) Expr {
	for _, shared := range f.constants {
		if shared.source == e {
			return shared.compiled
		}
	}
	return nil
}
