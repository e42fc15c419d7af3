package exec

import (
	"cairn/exec/rowstore"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// windowCall is one function of a window.
type windowCall struct {
	fn *builtin.Func
	// positions has the stored column of each argument.
	positions []int
	args      []*types.Vector
	frame     *windowFrame

	// One of these is in use, as the function is a ranker, a locator or an aggregate.
	ranker    builtin.Ranker
	reader    rowstore.Reader
	aggregate *windowAggregate

	out *types.Vector
}

func (b *builder) windowCall(node *plan.Window, planned *plan.WindowCall, layout *windowLayout, result types.Type) (_ *windowCall, err error) {
	c := &windowCall{fn: planned.Func, args: make([]*types.Vector, len(planned.Args)), out: b.frame.NewVector(result)}
	for _, arg := range planned.Args {
		c.positions = append(c.positions, layout.position(onlyIf(planned.Filter, arg)))
	}
	if c.fn.Window == nil {
		c.aggregate = b.windowAggregate(planned, c.positions, layout)
	}
	c.frame, err = b.windowFrame(node, planned.Frame)
	return c, err
}

func (c *windowCall) open(store *rowstore.Store) error {
	switch c.reader.Reset(store); {
	case c.aggregate != nil:
		c.aggregate.open(store)
	case c.fn.Window.NewRanker != nil:
		c.ranker = c.fn.Window.NewRanker()
	}
	return c.frame.open(store)
}

func (c *windowCall) close() {
	c.reader.Reset(nil)
	c.frame.close()
	if clear(c.args); c.aggregate != nil {
		c.aggregate.close()
	}
}

// compute makes out the call's results for rows.
func (c *windowCall) compute(rows *windowRows) (err error) {
	c.out.Reset()
	for i, position := range c.positions {
		c.args[i] = rows.Columns[position]
	}
	if c.ranker != nil {
		return c.ranker(rows.places, c.args, c.out)
	}
	var pieces [][]rowSpan
	if c.aggregate != nil || c.fn.Window.InFrame {
		if pieces, err = c.frame.pieces(rows); err != nil {
			return err
		}
	}
	if c.aggregate != nil {
		return c.aggregate.compute(pieces, c.out)
	}
	for row := 0; row < rows.Rows && err == nil; row++ {
		err = c.locate(rows, row, pieces)
	}
	return err
}

// locate appends the value that a locator chooses for a row: from the pieces of its
// frame, or if there are none, from its partition.
func (c *windowCall) locate(rows *windowRows, row int, pieces [][]rowSpan) error {
	place, start := &rows.places[row], rows.partitionStart(row)
	spans := append(make([]rowSpan, 0, maxFramePieces), rowSpan{start, start + place.Rows})
	count := place.Rows
	if pieces != nil {
		spans, count = spans[:0], 0
		for _, piece := range pieces {
			spans, count = append(spans, piece[row]), count+piece[row].rows()
		}
	}
	chosen, null, err := c.fn.Window.Locate(c.args, row, place.Row, count)
	switch missing := chosen < 0 || chosen >= count; {
	case null || err != nil || missing && len(c.args) < 3:
		c.out.AppendNull()
	case missing:
		c.out.AppendRow(c.args[2], row)
	default:
		for ; chosen >= spans[0].rows(); spans = spans[1:] {
			chosen -= spans[0].rows()
		}
		at := c.reader.Locate(spans[0].start + chosen)
		c.out.AppendRow(c.reader.Columns[c.positions[0]], at)
	}
	return err
}
