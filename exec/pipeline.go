package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// pipelinePartRows is small enough for workers to finish at about the same time.
const pipelinePartRows = 32 << 10

// pipeline is the input of an operator that reads all of it, and can do so in
// pieces. If it is a large scan under filters, projections and the probes of hash
// joins, then it runs as several lanes, which take parts of the scan from a queue.
type pipeline struct {
	// The serial lane is opened even if others do the work: that finds the spans.
	serial *lane
	node   plan.Node
	// scan is nil if the pipeline cannot be shared out.
	scan *scan
	// joins has those of the serial lane, whose stored rows the others share.
	joins []*join
	lanes []*lane
}

// lane is one goroutine's copy of a pipeline.
type lane struct {
	// index is the lane's place among those that run.
	index   int
	builder *builder
	input   operator
	// reader is that of the scan at the bottom, if the pipeline has one.
	reader *scanReader
	// part numbers, in key order, the part that the latest batch came from.
	part int64
}

// pipeline builds node. shareable says whether its consumer can work in lanes.
func (b *builder) pipeline(node plan.Node, shareable bool) (_ *pipeline, err error) {
	p := &pipeline{node: node, serial: &lane{builder: b}}
	source := sharedScan(node)
	if source == nil || !shareable {
		p.serial.input, err = b.build(node)
		return p, err
	}
	if p.scan, err = b.scan(source, nil); err != nil {
		return nil, err
	}
	p.serial.reader = p.scan.reader
	p.serial.input, err = p.buildOver(b, node, p.scan)
	return p, err
}

// sharedScan returns the scan under node, if all from there up can run in lanes.
func sharedScan(node plan.Node) *plan.Scan {
	switch node := node.(type) {
	case *plan.Scan:
		if !node.Ordered && eval.Portable(node.Columns, node.Filter) {
			return node
		}
	case *plan.Filter:
		if eval.Portable(node.Input.Output(), node.Cond) {
			return sharedScan(node.Input)
		}
	case *plan.Project:
		if eval.Portable(node.Input.Output(), node.Exprs...) {
			return sharedScan(node.Input)
		}
	case *plan.Join:
		if len(node.LeftKeys) == 0 || node.Kind == plan.FullJoin {
			return nil
		}
		if eval.Portable(slices.Concat(node.Left.Output(), node.Right.Output()), append(slices.Clip(node.LeftKeys), node.Cond)...) {
			return sharedScan(node.Left)
		}
	}
	return nil
}

// buildOver builds a node that sharedScan accepts, with source as its scan.
func (p *pipeline) buildOver(b *builder, node plan.Node, source operator) (op operator, err error) {
	if node == plan.Node(p.scan.node) {
		return b.measure(node, source), nil
	}
	if op, err = p.buildOver(b, plan.Inputs(node)[0], source); err != nil {
		return nil, err
	}
	switch node := node.(type) {
	case *plan.Filter:
		op, err = b.filter(node, op, nil)
	case *plan.Project:
		op, err = b.project(node, op, nil)
	case *plan.Join:
		op, err = p.joinOver(b, node, op)
	}
	return b.measure(node, op), err
}

func (p *pipeline) joinOver(b *builder, node *plan.Join, left operator) (*join, error) {
	if b == p.serial.builder {
		j, err := b.joinOver(node, left)
		p.joins = append(p.joins, j)
		return j, err
	}
	j, err := b.joinProbe(node, left, node.Left.Output())
	j.stored = p.joins[slices.IndexFunc(p.joins, func(serial *join) bool { return serial.node == node })].stored
	j.table = j.stored.table.Reader()
	return j, err
}

// loadJoins stores the right side of each join, and reports whether all of them fit.
func (p *pipeline) loadJoins() (fit bool, err error) {
	for _, j := range p.joins {
		if err := j.loadRight(); err != nil || j.spilled != nil {
			return false, err
		}
	}
	return true, nil
}

// scanColumn returns which of the scan's columns an output column is, or -1.
func (p *pipeline) scanColumn(column *plan.Column) int {
	if p.scan == nil {
		return -1
	}
	for node := p.node; node != p.scan.node; node = plan.Inputs(node)[0] {
		if project, ok := node.(*plan.Project); ok {
			position := eval.Position(project.Columns, column)
			if position < 0 {
				return -1
			}
			if column, ok = project.Exprs[position].(*plan.Column); !ok {
				return -1
			}
		}
	}
	return eval.Position(p.scan.node.Columns, column)
}

func (p *pipeline) open() error { return p.serial.input.Open() }

func (p *pipeline) close() {
	p.serial.input.Close()
	p.lanes = nil
}

// divide chooses the lanes of an open pipeline. The first will run on the
// caller's goroutine, so it may feed a state that the caller's builder made.
func (p *pipeline) divide() ([]*lane, error) {
	var parts [][]keys.Span
	if p.scan != nil {
		parts = p.scan.split(pipelinePartRows)
	}
	if parts != nil {
		if fit, err := p.loadJoins(); err != nil {
			return nil, err
		} else if !fit {
			parts = nil
		}
	}
	if parts == nil {
		p.lanes = []*lane{p.serial}
		return p.lanes, nil
	}
	leader := p.serial.builder
	queue := &partQueue{view: p.scan.view, parts: parts}
	for index := range min(leader.run().Workers, len(parts)) {
		l := &lane{index: index, builder: leader.helper()}
		var err error
		if l.reader, err = l.builder.scanReader(p.scan.node, false); err != nil {
			return nil, err
		}
		l.reader.bounds = p.scan.reader.bounds
		if l.input, err = p.buildOver(l.builder, p.node, &queuedScan{queue: queue, lane: l}); err != nil {
			return nil, err
		}
		p.lanes = append(p.lanes, l)
	}
	return p.lanes, nil
}

// run calls consume for each lane that divide chose, all at the same time.
func (p *pipeline) run(consume func(*lane) error) error {
	if p.lanes[0] == p.serial {
		return consume(p.serial)
	}
	leader := p.serial.builder
	ctx, stop := context.WithCancelCause(leader.frame.Cancel)
	defer stop(nil)
	err := inParallel(p.lanes, func(l *lane) error {
		l.builder.frame.Cancel = ctx
		err := guarded(func() error {
			if err := l.input.Open(); err != nil {
				return err
			}
			return consume(l)
		})()
		if err != nil {
			stop(err) // the others then fail with the same error
		}
		return err
	})
	for _, l := range p.lanes {
		l.builder.frame.Cancel = leader.frame.Cancel
		leader.absorb(l.builder, len(p.lanes))
	}
	return err
}

type partQueue struct {
	view  *table.View
	parts [][]keys.Span
	taken atomic.Int64
}

// queuedScan is a lane's scan. It reads one part after another, in key order.
type queuedScan struct {
	queue   *partQueue
	lane    *lane
	reading bool
}

func (s *queuedScan) Open() error { return nil }

func (s *queuedScan) Next() (*types.Batch, error) {
	for {
		if s.reading {
			if batch, err := s.lane.reader.next(); batch != nil || err != nil {
				return batch, err
			}
		}
		s.lane.part = s.queue.taken.Add(1) - 1
		if s.reading = s.lane.part < int64(len(s.queue.parts)); !s.reading {
			return nil, nil
		}
		s.lane.reader.start(s.queue.view, s.queue.parts[s.lane.part], types.BatchRows)
	}
}

func (s *queuedScan) Close() {}
