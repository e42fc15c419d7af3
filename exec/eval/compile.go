// Package eval compiles typed expressions once, and evaluates them a vector at a
// time.
//
// An expression is only ever run on the rows that SQL says reach it: AND, OR,
// CASE and COALESCE pass a narrower selection to each later operand. What does
// not depend on the row is computed when first needed, and then kept for as long
// as it holds.
package eval

import (
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// Expr is a compiled expression. It belongs to one Frame.
type Expr interface {
	// Eval returns a vector of any shape, with a row for each selected row of
	// batch. rows is nil for all of them, or else ascending and not empty. The
	// result is read-only, and valid until the next call or until batch changes.
	Eval(batch *types.Batch, rows types.Selection) (*types.Vector, error)
}

// Predicate is a compiled condition. It belongs to one Frame.
type Predicate interface {
	// Select returns those of the selected rows for which the condition is true.
	// rows is as for Eval. The result is read-only and valid until the next call.
	// It lists every such row, so an empty one means none.
	Select(batch *types.Batch, rows types.Selection) (types.Selection, error)
}

// OneRow is the batch on which to evaluate an expression that reads no column.
var OneRow = &types.Batch{Rows: 1}

// Query is a running plan node.
type Query interface {
	// Open starts the rows from the first. It may be called again after Close.
	Open() error
	// Next returns a batch that is not empty, or nil at the end, after which it
	// is not called again. The batch is read-only, and valid until the next call
	// of Next or Close.
	Next() (*types.Batch, error)
	// Close may be called at any time, and more than once.
	Close()
}

// QueryBuilder turns the plans of subqueries into something that runs.
type QueryBuilder interface {
	// BuildQuery builds node with its expressions compiled by compiler. If wanted
	// is positive, no more than that many rows will be read.
	BuildQuery(compiler *Compiler, node plan.Node, wanted int64) (Query, error)
}

// Compiler compiles expressions for one Frame, at one level of a query.
type Compiler struct {
	frame   *Frame
	queries QueryBuilder
	// outer holds the enclosing rows, outermost first.
	outer []enclosing
	// lender, if set, has the results of the subqueries.
	lender *Frame
}

type enclosing struct {
	columns []*plan.Column
	row     *OuterRow
}

// NewCompiler returns a compiler for the top level of a statement. queries may
// be nil if there are no subqueries.
func NewCompiler(frame *Frame, queries QueryBuilder) *Compiler {
	return &Compiler{frame: frame, queries: queries}
}

// Frame returns the frame that the compiler's expressions belong to.
func (c *Compiler) Frame() *Frame { return c.frame }

// Nested returns a compiler whose expressions may also refer to columns, which
// they read from the returned row.
func (c *Compiler) Nested(columns []*plan.Column) (*Compiler, *OuterRow) {
	row := new(OuterRow)
	return &Compiler{frame: c.frame, queries: c.queries, outer: append(slices.Clip(c.outer), enclosing{columns, row})}, row
}

// Compile compiles e for batches that hold the input columns.
func (c *Compiler) Compile(e plan.Expr, input []*plan.Column) (Expr, error) {
	unit := compilation{Compiler: c, input: input}
	compiled := unit.expr(e)
	return compiled, unit.err
}

// CompileList compiles each of list. A nil entry stays nil.
func (c *Compiler) CompileList(list []plan.Expr, input []*plan.Column) ([]Expr, error) {
	unit := compilation{Compiler: c, input: input}
	compiled := unit.list(list)
	return compiled, unit.err
}

// CompilePredicate compiles a condition. A nil one gives nil.
func (c *Compiler) CompilePredicate(e plan.Expr, input []*plan.Column) (Predicate, error) {
	var compiled Predicate
	unit := compilation{Compiler: c, input: input}
	if e != nil {
		compiled = unit.predicate(e)
	}
	if MakesText(e) {
		throttled := &throttledPredicate{predicate: compiled, frame: c.frame}
		c.frame.own(&throttled.passed)
		compiled = throttled
	}
	return compiled, unit.err
}

// CompileQuery builds a subquery whose rows the caller will read itself.
func (c *Compiler) CompileQuery(node plan.Node) (Query, error) {
	return c.queries.BuildQuery(c, node, 0)
}

// List evaluates each of list into the same place of out.
func List(list []Expr, batch *types.Batch, rows types.Selection, out []*types.Vector) error {
	for i, e := range list {
		v, err := e.Eval(batch, rows)
		if err != nil {
			return err
		}
		out[i] = v
	}
	return nil
}

// TypesOf returns the type of each expression or column.
func TypesOf[E plan.Expr](list []E) []types.Type {
	result := make([]types.Type, len(list))
	for i, e := range list {
		result[i] = e.Type()
	}
	return result
}

// Position returns where column is among columns, or -1.
func Position(columns []*plan.Column, column *plan.Column) int {
	return slices.IndexFunc(columns, func(c *plan.Column) bool { return c.ID == column.ID })
}

// pace is how often a value may change: with each run, with the enclosing row at
// a depth from 1 upwards, or with each row.
type pace int

const (
	perRun pace = 0
	perRow pace = 1 << 30
)

// compilation is the compiling of one expression. It keeps the first error.
type compilation struct {
	*Compiler
	input []*plan.Column
	// lets has those whose body is being compiled, outermost first.
	lets []*let
	// pace is that of the fastest operand met so far.
	pace pace
	err  error
}

func (c *compilation) fail(err error) Expr {
	if c.err == nil {
		c.err = err
	}
	return nil
}

// paceOf runs compile and returns the pace of what it compiled.
func (c *compilation) paceOf(compile func()) pace {
	before := c.pace
	c.pace = perRun
	compile()
	own := c.pace
	c.pace = max(before, own)
	return own
}

// cacheFor returns a cache that lasts as long as a value of the given pace.
func (c *compilation) cacheFor(p pace) cache {
	if p == perRun {
		return cache{current: &c.frame.run}
	}
	return cache{current: &c.outer[p-1].row.version}
}

func (c *compilation) list(list []plan.Expr) []Expr {
	return c.appendList(make([]Expr, 0, len(list)), list)
}

func (c *compilation) appendList(compiled []Expr, list []plan.Expr) []Expr {
	for _, e := range list {
		if e == nil {
			compiled = append(compiled, nil)
		} else {
			compiled = append(compiled, c.expr(e))
		}
	}
	return compiled
}

func (c *compilation) expr(e plan.Expr) Expr {
	switch e := e.(type) {
	case *plan.Column:
		return c.column(e)
	case *plan.Const:
		return constant{e.Value}
	case *plan.Param:
		return &param{c.frame, e.Slot}
	case *plan.Relabel:
		return &relabel{c.expr(e.Arg), e.Typ, c.frame.newView()}
	}
	compiled := c.frame.constant(e)
	if compiled != nil {
		return compiled
	}
	if own := c.paceOf(func() { compiled = c.computed(e) }); own != perRow {
		return c.invariant(compiled, e.Type(), own)
	}
	return compiled
}

func (c *compilation) computed(e plan.Expr) Expr {
	switch e := e.(type) {
	case *plan.Call:
		if e.Func.Volatility == builtin.Volatile {
			c.pace = perRow
		}
		return c.call(e.Func, e.Args, e.Typ)
	case *plan.And:
		return c.junction(e.Args, isFalse)
	case *plan.Or:
		return c.junction(e.Args, isTrue)
	case *plan.Not:
		return c.not(c.expr(e.Arg))
	case *plan.IsNull:
		return &nullTest{c.expr(e.Arg), e.Negated, c.frame.NewVector(types.Bool)}
	case *plan.Case:
		return c.caseWhen(e)
	case *plan.Coalesce:
		return c.coalesce(e)
	case *plan.Let:
		return c.let(e)
	case *plan.RowCompare:
		return c.rowCompare(e)
	case *plan.In:
		return c.in(e)
	case *plan.Quantified:
		return c.quantified(e)
	case *plan.Subquery:
		if c.lender != nil {
			return c.borrow(e)
		}
		return c.subquery(e)
	default:
		return c.fail(pgerr.New(pgerr.InternalError, "cannot evaluate an expression of type %T", e))
	}
}

func (c *compilation) column(e *plan.Column) Expr {
	if value := c.letValue(e); value != nil {
		return value
	}
	if position := Position(c.input, e); position >= 0 {
		c.pace = perRow
		return &column{frame: c.frame, position: position}
	}
	for depth, outer := range slices.Backward(c.outer) {
		if position := Position(outer.columns, e); position >= 0 {
			c.pace = max(c.pace, pace(depth+1))
			outer.row.Refer()
			return &outerColumn{outer.row, position, c.frame.NewVector(e.Typ)}
		}
	}
	return c.fail(pgerr.New(pgerr.InternalError, "column %q is not in its expression's input", e.Name))
}
