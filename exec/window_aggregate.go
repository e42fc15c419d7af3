package exec

import (
	"slices"

	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// windowAggregate computes an aggregate over frames, in one of two ways.
//
// Frames that only grow, and narrow ones, are folded row by row into one state,
// which starts again whenever a frame loses a row. That is PostgreSQL's order of
// work, so floats are rounded as they are there. Wide frames that lose rows are put
// together from partial states (window_slide.go), and so are many that only grow, where
// rounding is of no concern (window_running.go).
type windowAggregate struct {
	frame *eval.Frame
	fn    *builtin.Func
	// slideFrom is the width from which sliding pays, or 0 if it is never used.
	slideFrom int64
	// onlyGrows is set if runningTotals may be used.
	onlyGrows bool

	// positions has the stored column of each argument, and filter that of the
	// filter or -1.
	positions []int
	filter    int
	reader    rowstore.Reader
	view      rowstore.View
	columns   []*types.Vector
	passed    types.Selection
	passedIDs []uint32
	filtered  scratchBatch

	// running has one group, which holds the rows of held.
	running builtin.Accumulator
	held    rowSpan
	// last has the previous row's pieces.
	last   [maxFramePieces]rowSpan
	slider *slider
	totals *runningTotals
}

const (
	slideFromRows = 8
	// slideFloatsFromRows is higher, since sliding changes how floats are rounded.
	slideFloatsFromRows = 1024
)

func (b *builder) windowAggregate(call *plan.WindowCall, positions []int, layout *windowLayout) *windowAggregate {
	a := &windowAggregate{
		frame: b.frame, fn: call.Func, positions: positions, filter: -1,
		columns: make([]*types.Vector, len(positions)), filtered: b.scratchBatch(),
	}
	if call.Filter != nil {
		a.filter = layout.position(call.Filter)
	}
	losesRows := call.Frame.Start.Kind != plan.UnboundedPreceding || call.Frame.Exclusion != plan.ExcludeNothing
	switch rounds := len(call.Args) > 0 && call.Args[0].Type().Rep == types.RepFloat; {
	case call.Func.OrderMatters:
	case !losesRows:
		a.onlyGrows = !rounds
	case rounds:
		a.slideFrom = slideFloatsFromRows
	default:
		a.slideFrom = slideFromRows
	}
	return a
}

func (a *windowAggregate) open(store *rowstore.Store) {
	a.reader.Reset(store)
	a.running = a.fn.NewAccumulator()
	a.restart(0)
}

func (a *windowAggregate) close() {
	a.reader.Reset(nil)
	a.view.Clear()
	clear(a.columns)
	a.running, a.slider, a.totals, a.passed, a.passedIDs = nil, nil, nil, nil, nil
}

func (a *windowAggregate) restart(at int64) {
	a.running.Reset()
	a.running.Grow(1)
	a.held = rowSpan{at, at}
}

// compute appends the result for each row's frame to out.
func (a *windowAggregate) compute(pieces [][]rowSpan, out *types.Vector) error {
	if a.accumulates(pieces[0]) {
		return a.accumulate(pieces[0], out)
	}
	wide := func(span rowSpan) bool { return span.rows() >= a.slideFrom }
	if a.slideFrom > 0 && slices.ContainsFunc(pieces, func(piece []rowSpan) bool { return slices.ContainsFunc(piece, wide) }) {
		if a.slider == nil {
			a.slider = newSlider(a)
		}
		return a.slider.compute(pieces, out)
	}
	for row := range pieces[0] {
		var frame [maxFramePieces]rowSpan
		for i, piece := range pieces {
			frame[i] = piece[row]
		}
		if row > 0 && frame == a.last {
			out.AppendRow(out, row-1)
			continue
		}
		a.last = frame
		if err := a.appendResult(frame[:len(pieces)], out); err != nil {
			return err
		}
	}
	return nil
}

func (a *windowAggregate) appendResult(frame []rowSpan, out *types.Vector) error {
	if first := frame[0]; len(frame) > 1 || first.start != a.held.start || first.end < a.held.end {
		a.restart(first.start)
	}
	added := frame[0]
	added.start, a.held.end = a.held.end, added.end
	err := a.foldInto(a.running, 0, added)
	for i := 1; i < len(frame) && err == nil; i++ {
		err = a.foldInto(a.running, 0, frame[i])
	}
	if err == nil {
		err = a.running.AppendResults(0, 1, out)
	}
	if last := len(out.Texts) - 1; a.fn.OrderMatters && last >= 0 && !out.SlotIsNull(last) {
		// The result may share memory that more rows will change.
		out.Texts[last] = a.frame.Arena.Clone(out.Texts[last])
	}
	return err
}

// foldInto adds the rows of span to one group.
func (a *windowAggregate) foldInto(accumulator builtin.Accumulator, group uint32, span rowSpan) error {
	ids := soleGroup[:min(span.rows(), types.BatchRows)]
	if group != 0 {
		ids = slices.Repeat([]uint32{group}, len(ids))
	}
	for span.rows() > 0 {
		count := min(span.rows(), types.BatchRows)
		if err := a.fold(accumulator, span.start, ids[:count]); err != nil {
			return err
		}
		span.start += count
	}
	return nil
}

// fold adds the stored rows from first on to the groups ids.
func (a *windowAggregate) fold(accumulator builtin.Accumulator, first int64, ids []uint32) error {
	for len(ids) > 0 {
		from, to := a.reader.Span(first, first+int64(len(ids)))
		for i, position := range a.positions {
			a.columns[i] = a.reader.Columns[position]
		}
		args, groups := a.view.Of(a.columns, from, to).Columns, ids[:to-from]
		if first, ids = first+int64(to-from), ids[to-from:]; a.filter >= 0 {
			args, groups = a.applyFilter(args, groups, from)
		}
		if err := accumulator.Add(&a.frame.Context, groups, args); err != nil {
			return err
		}
		if to-from < slideFromRows {
			continue
		}
		if err := a.frame.Interrupted(); err != nil {
			return err
		}
	}
	return nil
}

// applyFilter narrows rows that begin at position from of the reader's block.
func (a *windowAggregate) applyFilter(args []*types.Vector, ids []uint32, from int) ([]*types.Vector, []uint32) {
	a.passed, a.passedIDs = a.passed[:0], a.passedIDs[:0]
	for row, id := range ids {
		if a.reader.Columns[a.filter].IsTrue(from + row) {
			a.passed, a.passedIDs = append(a.passed, uint16(row)), append(a.passedIDs, id)
		}
	}
	return a.filtered.gather(args, a.passed).Columns, a.passedIDs
}
