package exec

import (
	"slices"

	"cairn/sql/plan"
	"cairn/sql/types"
)

// partingPolicy is when a grouping leaves rows to partitions.
type partingPolicy uint8

const (
	// partWhenFull leaves those of the groups that there is no memory for.
	partWhenFull partingPolicy = iota
	// partEarly also leaves whole batches, if that is quicker.
	partEarly
	partAll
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

func (g *grouping) neededColumns() []int {
	if g.needed != nil {
		return g.needed
	}
	var exprs []plan.Expr
	for _, call := range g.node.Calls {
		exprs = append(append(exprs, sortedExprs(call)...), call.Filter)
	}
	g.needed = []int{}
	for position, read := range columnsRead(g.node.Input.Output(), exprs...) {
		if read {
			g.needed = append(g.needed, position)
		}
	}
	return g.needed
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
	s := &g.scratch
	s.columns = append(s.columns[:0], g.keys...)
	for _, position := range g.neededColumns() {
		s.columns = append(s.columns, batch.Columns[position])
	}
	return g.overflow.Add(g.keys, s.columns, rows, s.part)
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
