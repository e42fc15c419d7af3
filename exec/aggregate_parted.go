package exec

import (
	"slices"
	"sync"

	"cairn/exec/eval"
	"cairn/exec/rowstore"
	"cairn/sql/builtin"
	"cairn/sql/types"
)

// A hash table of up to cachedKeys keys stays in the processor's cache. Up to quickKeys,
// it is still quicker than partitions.
const cachedKeys, quickKeys = 16 << 10, 96 << 10

// admission keeps batches away from a table that would outgrow the cache for little gain.
// It lets one in now and then, so a table that is worth having fills in the end.
type admission struct{ turnedAway int }

// admits is asked once for each batch.
func (a *admission) admits() bool {
	if a.turnedAway == 0 {
		return true
	}
	a.turnedAway--
	return false
}

// learn takes what a batch did to the table. The share of its rows that were known hints at
// how many keys there are in all.
func (a *admission) learn(rows, keysBefore, keysAfter int) {
	const batchesPerTrial = 48
	if added := keysAfter - keysBefore; keysBefore > cachedKeys && 4*added > rows && keysBefore*rows > quickKeys*(rows-added) {
		a.turnedAway = batchesPerTrial
	}
}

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
	// depth counts the times that the rows were parted before. taken counts the partitions.
	depth, taken int
}

type partWorker struct {
	groups       *grouping
	rows, shared *rowstore.PartitionReader
	partition    int
	// moves takes the first groups to those of main that have the same keys.
	moves []builtin.Move
}

// readParted returns nil if the lanes have left no rows to partitions.
func (a *aggregate) readParted() (*partedGroups, error) {
	first := new(partedRows)
	for _, g := range a.lanes {
		if g.overflow != nil {
			first.from, g.overflow = append(first.from, g.overflow), nil
		}
	}
	if first.from == nil {
		return nil, nil
	}
	run := a.builder.run()
	workers := min(run.Workers, 1+rowstore.Fanout*int(types.Truth(a.shareable)), rowstore.Fanout)
	p := &partedGroups{main: a.main, pending: []*partedRows{first}, memoryBytes: run.MemoryBytes / 2 / workers}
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
	for len(p.pending) > 0 && p.pending[len(p.pending)-1].taken == rowstore.Fanout {
		p.pending[len(p.pending)-1].close()
		p.pending = p.pending[:len(p.pending)-1]
	}
	if len(p.pending) == 0 {
		return nil
	}
	rows := p.pending[len(p.pending)-1]
	p.round = p.workers[:min(len(p.workers), rowstore.Fanout-rows.taken)]
	for _, w := range p.round {
		w.groups.builder.frame.Cancel, w.partition = frame.Cancel, rows.taken
		rows.taken++
	}
	err := inParallel(p.round, func(w *partWorker) error { return p.finishPartition(w, rows) })
	for _, w := range p.round {
		if g := w.groups; g.overflow != nil {
			p.pending, g.overflow = append(p.pending, &partedRows{from: []*rowstore.Partitions{g.overflow}, depth: g.depth}), nil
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
	return g.finish()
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

// partedTypes lists the columns of the rows that a grouping leaves to partitions: the keys, and
// then the columns of the input that calls read.
func (g *grouping) partedTypes() []types.Type {
	columns, input := slices.Clone(g.keyTypes), g.node.Input.Output()
	for _, position := range g.neededColumns() {
		columns = append(columns, input[position].Typ)
	}
	return columns
}

// part leaves rows of a batch, whose keys are in g.keys, to partitions.
func (g *grouping) part(batch *types.Batch, rows types.Selection) error {
	if g.overflow == nil {
		g.overflow = g.builder.run().newPartitions(g.memoryBytes*3/4, g.depth)
	}
	columns := append(g.scratch.columns[:0], g.keys...)
	for _, position := range g.neededColumns() {
		columns = append(columns, batch.Columns[position])
	}
	g.scratch.columns = columns
	return g.overflow.Add(g.keys, columns, rows, g.scratch.part)
}

// addParted takes rows that have come back from partitions.
func (g *grouping) addParted(parted *types.Batch) error {
	input := &g.scratch.input
	input.Columns, input.Rows = types.Resize(input.Columns, len(g.node.Input.Output())), parted.Rows
	copy(g.keys, parted.Columns)
	for i, position := range g.neededColumns() {
		input.Columns[position] = parted.Columns[len(g.keys)+i]
	}
	if err := g.addByKeys(input, nil); err != nil {
		return err
	}
	return g.builder.frame.Interrupted()
}
