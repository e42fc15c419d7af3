package exec

import (
	"slices"

	"cairn/exec/eval"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// generate runs set-returning calls for each row of its input.
type generate struct {
	frame *eval.Frame
	input operator
	calls []*setCall

	// batch is the input's latest, of which row at is being expanded if started.
	batch   *types.Batch
	at      int
	started bool
	// sources has the input row of each row of out.
	sources types.Selection
	out     *types.Batch
	// ordinality, if set, is the last of out's columns, and ordinal its latest value.
	ordinality *types.Vector
	ordinal    int64
}

type setCall struct {
	generator builtin.Generator
	args      []eval.Expr
	values    []*types.Vector
	ended     bool
	out       *types.Vector
}

func (b *builder) generate(node *plan.Generate) (_ operator, err error) {
	g := &generate{frame: b.frame, out: b.frame.NewBatch(eval.TypesOf(node.Output()))}
	if g.input, err = b.build(node.Input); err != nil {
		return nil, err
	}
	if node.Ordinality != nil {
		g.ordinality = g.out.Columns[len(g.out.Columns)-1]
	}
	columns := node.Input.Output()
	for i, call := range node.Calls {
		g.input = b.throttle(g.input, call.Args...)
		args, err := b.compiler.CompileList(call.Args, columns)
		if err != nil {
			return nil, err
		}
		g.calls = append(g.calls, &setCall{
			generator: call.Func.NewGenerator(), args: args,
			values: make([]*types.Vector, len(args)), out: g.out.Columns[len(columns)+i],
		})
	}
	return g, nil
}

func (g *generate) Open() error {
	g.batch = nil
	return g.input.Open()
}

func (g *generate) Next() (*types.Batch, error) {
	g.out.Reset()
	for g.sources = g.sources[:0]; len(g.sources) == 0; {
		if g.batch == nil || g.at == g.batch.Rows {
			if err := g.fetch(); g.batch == nil || err != nil {
				return nil, err
			}
		}
		for g.at < g.batch.Rows && len(g.sources) < types.BatchRows {
			if err := g.expand(); err != nil {
				return nil, err
			}
		}
	}
	if err := g.frame.Work(len(g.sources), len(g.out.Columns)); err != nil {
		return nil, err
	}
	for i, v := range g.batch.Columns {
		g.out.Columns[i].Gather(v, g.sources)
	}
	g.out.Rows = len(g.sources)
	return g.out, g.frame.Interrupted()
}

func (g *generate) fetch() (err error) {
	g.at, g.started = 0, false
	g.batch, err = g.input.Next()
	for i := 0; i < len(g.calls) && g.batch != nil && err == nil; i++ {
		err = eval.List(g.calls[i].args, g.batch, nil, g.calls[i].values)
	}
	return err
}

// expand adds the values for the current row, until they end or out is full.
func (g *generate) expand() error {
	rows := len(g.sources)
	if !g.started {
		g.ordinal = 0
	}
	for _, call := range g.calls {
		if !g.started {
			call.ended = false
			if err := call.generator.Start(&g.frame.Context, call.values, g.at); err != nil {
				return err
			}
		}
		if err := call.fill(&g.frame.Context); err != nil {
			return err
		}
		rows = max(rows, call.out.Len())
	}
	for _, call := range g.calls {
		for range rows - call.out.Len() {
			call.out.AppendNull()
		}
	}
	for len(g.sources) < rows {
		g.sources = append(g.sources, uint16(g.at))
		if g.ordinal++; g.ordinality != nil {
			g.ordinality.Ints = append(g.ordinality.Ints, g.ordinal)
		}
	}
	if g.started = slices.ContainsFunc(g.calls, func(call *setCall) bool { return !call.ended }); !g.started {
		g.at++
	}
	return nil
}

func (c *setCall) fill(ctx *builtin.Context) error {
	for before := c.out.Len(); !c.ended && before < types.BatchRows; before = c.out.Len() {
		if err := c.generator.Next(ctx, types.BatchRows-before, c.out); err != nil {
			return err
		}
		c.ended = c.out.Len() == before
	}
	return nil
}

func (g *generate) Close() { g.input.Close() }
