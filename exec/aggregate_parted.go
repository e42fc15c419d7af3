package exec

import (
	"slices"
	"sync"

	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// partedGroups aggregates the rows that groupings have left to partitions. In a round, each
// worker finishes a partition, whose groups are then handed on. A partition with too many
// groups leaves rows to partitions of its own.
type partedGroups struct {
	// main has the groups of the lanes. mainLock guards it during a round.
	main     *grouping
	mainLock sync.Mutex
	// shared has the keys of main, and their numbers, if the first partitions may have them too.
	shared *rowstore.Partitions
	// pending is a stack, of which the last is being read.
	pending []*partedRows
	workers []*partWorker
	// round has the workers whose groups have yet to be handed on.
	round       []*partWorker
	memoryBytes int
}

type partedRows struct {
	from []*rowstore.Partitions
	// depth counts the times that the rows were parted before.
	depth int
	// unread lists the partitions that no worker has taken.
	unread []int
}

func newPartedRows(depth int, from ...*rowstore.Partitions) *partedRows {
	return &partedRows{from: from, depth: depth, unread: rowstore.LargestFirst(from)}
}

type partWorker struct {
	groups       *grouping
	rows, shared *rowstore.PartitionReader
	partition    int
	// moves takes the first groups to those of main that have the same keys.
	moves   []builtin.Move
	results []*types.Batch
}

// readParted returns nil if the lanes have left no rows to partitions.
func (a *aggregate) readParted() (*partedGroups, error) {
	var from []*rowstore.Partitions
	for _, g := range a.lanes {
		if g.overflow != nil {
			from, g.overflow = append(from, g.overflow), nil
		}
	}
	if from == nil {
		return nil, nil
	}
	run := a.builder.run()
	workers := 1
	if a.shareable {
		workers = min(run.Workers, rowstore.Fanout)
	}
	p := &partedGroups{main: a.main, pending: []*partedRows{newPartedRows(0, from...)}, memoryBytes: run.MemoryBytes / 2 / workers}
	for range workers {
		model, err := a.main, error(nil)
		if workers > 1 {
			if model, err = a.builder.helper().grouping(a.node); err != nil {
				return p, err
			}
		}
		p.workers = append(p.workers, &partWorker{
			groups: model.twin(), rows: rowstore.NewPartitionReader(a.main.partedTypes()),
			shared: rowstore.NewPartitionReader(append(slices.Clip(a.main.keyTypes), types.Int8)),
		})
	}
	if a.ordered {
		return p, nil // A group is then all in one place.
	}
	return p, p.shareKeys(run)
}

func (p *partedGroups) shareKeys(run *Run) error {
	p.shared = run.newPartitions(run.MemoryBytes/8, 0)
	numbers, count := types.NewVector(types.Int8), int64(0)
	return eachKeyBatch(p.main.builder.frame, p.main.table, types.NewBatch(p.main.keyTypes), func(keys *types.Batch) error {
		for numbers.Reset(); len(numbers.Ints) < keys.Rows; count++ {
			numbers.Ints = append(numbers.Ints, count)
		}
		return p.shared.Add(keys.Columns, append(slices.Clip(keys.Columns), numbers), types.AllRows(keys.Rows), 0)
	})
}

// next returns a grouping that is finished and the first of its groups to hand on, or nil if there are no more.
func (p *partedGroups) next(frame *eval.Frame) (_ *grouping, first int, _ error) {
	if len(p.round) == 0 {
		if err := p.runRound(frame); err != nil || len(p.round) == 0 {
			return nil, 0, err
		}
	}
	w := p.round[0]
	p.round = p.round[1:]
	return w.groups, len(w.moves), nil
}

func (p *partedGroups) runRound(frame *eval.Frame) error {
	for len(p.pending) > 0 && len(p.pending[len(p.pending)-1].unread) == 0 {
		p.pending[len(p.pending)-1].close()
		p.pending = p.pending[:len(p.pending)-1]
	}
	if len(p.pending) == 0 {
		return nil
	}
	rows := p.pending[len(p.pending)-1]
	p.round = p.workers[:min(len(p.workers), len(rows.unread))]
	for _, w := range p.round {
		w.groups.builder.frame.Cancel, w.partition, rows.unread = frame.Cancel, rows.unread[0], rows.unread[1:]
	}
	err := inParallel(p.round, func(w *partWorker) error { return p.finishPartition(w, rows) })
	for _, w := range p.round {
		if g := w.groups; g.overflow != nil {
			p.pending, g.overflow = append(p.pending, newPartedRows(g.depth, g.overflow)), nil
		}
	}
	return err
}

func (p *partedGroups) finishPartition(w *partWorker, rows *partedRows) error {
	g := w.groups
	g.restart(p.memoryBytes, rows.depth+1)
	if w.moves = w.moves[:0]; rows.depth == 0 && p.shared != nil {
		w.shared.Open([]*rowstore.Partitions{p.shared}, w.partition)
		if err := drain(w.shared, w.share); err != nil {
			return err
		}
	}
	w.rows.Open(rows.from, w.partition)
	if err := drain(w.rows, g.addParted); err != nil {
		return err
	}
	if err := p.moveToMain(w); err != nil {
		return err
	}
	if err := g.finish(); err != nil || slices.ContainsFunc(g.node.Calls, func(call *plan.AggregateCall) bool { return call.Func.OrderMatters }) {
		return err
	}
	return w.makeResults()
}

// makeResults spares the one goroutine that hands them on. It is not for results that may be long.
func (w *partWorker) makeResults() error {
	g, count := w.groups, 0
	for first := len(w.moves); first < g.count(); first, count = first+types.BatchRows, count+1 {
		if count == len(w.results) {
			w.results = append(w.results, types.NewBatch(eval.TypesOf(g.node.Output())))
		}
		if err := g.results(first, min(first+types.BatchRows, g.count()), w.results[count]); err != nil {
			return err
		}
	}
	g.ready = w.results[:count]
	return nil
}

// share adds groups that main has too. They come first, so the rest are those to hand on.
func (w *partWorker) share(batch *types.Batch) error {
	last := len(batch.Columns) - 1
	for row, id := range w.groups.table.Insert(batch.Columns[:last], types.AllRows(batch.Rows)) {
		w.moves = append(w.moves, builtin.Move{From: id, Into: uint32(batch.Columns[last].Ints[row])})
	}
	w.groups.grow()
	return nil
}

func (p *partedGroups) moveToMain(w *partWorker) error {
	if len(w.moves) == 0 {
		return nil
	}
	p.mainLock.Lock()
	defer p.mainLock.Unlock()
	return p.main.mergeStates(w.groups, w.moves)
}

func (r *partedRows) close() {
	for _, partitions := range r.from {
		partitions.Close()
	}
}

func (p *partedGroups) close() {
	p.shared.Close()
	for _, rows := range p.pending {
		rows.close()
	}
	for _, w := range p.workers {
		w.groups.close()
	}
}
