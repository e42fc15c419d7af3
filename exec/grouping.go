package exec

import (
	"cmp"
	"slices"

	"cairn/exec/eval"
	"cairn/exec/hashtable"
	"cairn/sql/budget"
	"cairn/sql/builtin"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/spill"
)

// soleGroup is the group of each row when there is only one. It is never changed.
var soleGroup [types.BatchRows]uint32

// grouping is the groups that one goroutine has met, numbered from 0, with the
// state of each aggregate for them.
type grouping struct {
	builder *builder
	node    *plan.Aggregate
	groups  []eval.Expr
	// values has the groups for the current batch. They are also the keys, unless
	// there are sets.
	values, keys []*types.Vector
	keyTypes     []types.Type
	sets         *groupingSets
	// table is nil if there is no GROUP BY.
	table *hashtable.Table
	calls []aggregateCall
	// makesText is set if the input must be throttled.
	makesText bool

	memoryBytes int
	quota       budget.Quota
	// overflow is set once the grouping is full. Its records have the key of a
	// group, and the values of the groups and of the input row.
	overflow *spill.Sorter
	// needed marks the input's columns that calls read. The rest spill as NULL. It
	// is worked out when they first do.
	needed []bool

	scratch groupingScratch
}

type groupingScratch struct {
	known, unknown types.Selection
	knownIDs       []uint32
	filteredIDs    []uint32
	encoder        rowEncoder
}

func (b *builder) grouping(node *plan.Aggregate) (_ *grouping, err error) {
	input := node.Input.Output()
	g := &grouping{builder: b, node: node, keyTypes: keyTypes(node), calls: make([]aggregateCall, len(node.Calls))}
	g.makesText = eval.MakesText(plan.Exprs(node)...)
	g.keys = make([]*types.Vector, len(g.keyTypes))
	if g.values = g.keys; node.Sets != nil {
		g.sets, g.values = newGroupingSets(node), make([]*types.Vector, len(node.Groups))
	}
	if g.groups, err = b.compiler.CompileList(node.Groups, input); err != nil {
		return nil, err
	}
	for i, planned := range node.Calls {
		if g.calls[i], err = b.aggregateCall(node, planned, input); err != nil {
			return nil, err
		}
	}
	g.makeTable()
	return g, nil
}

func (g *grouping) makeTable() {
	if len(g.keys) > 0 {
		g.table = hashtable.New(g.keyTypes, true)
	}
}

// twin returns a grouping for the same goroutine, which shares g's calls but not
// their state. It is given its keys.
func (g *grouping) twin() *grouping {
	twin := &grouping{builder: g.builder, node: g.node, keyTypes: g.keyTypes, keys: g.keys}
	for _, call := range g.calls {
		call.callState = callState{}
		twin.calls = append(twin.calls, call)
	}
	twin.makeTable()
	return twin
}

func (g *grouping) start(memoryBytes int) {
	g.memoryBytes = memoryBytes
	for i := range g.calls {
		g.calls[i].start(g.builder, g.table != nil, memoryBytes/len(g.calls))
	}
	// An empty grouping set has a group even if there are no rows.
	for set := 0; g.sets != nil && set < len(g.node.Sets); set++ {
		if len(g.node.Sets[set]) == 0 {
			g.sets.key(set, nil, g.keys)
			g.table.Insert(g.keys, types.AllRows(1))
		}
	}
	g.grow()
}

// release frees the groups, and leaves the rows that were spilled.
func (g *grouping) release() {
	if g.table != nil {
		g.table.Reset()
	}
	for i := range g.calls {
		g.calls[i].release(g.builder.frame)
	}
	g.quota.Release()
	g.scratch = groupingScratch{}
}

func (g *grouping) close() {
	g.release()
	if g.overflow != nil {
		g.overflow.Close()
		g.overflow = nil
	}
}

func (g *grouping) count() int {
	if g.table == nil {
		return 1
	}
	return g.table.Len()
}

func (g *grouping) grow() {
	for i := range g.calls {
		g.calls[i].grow(g.count())
	}
}

func (g *grouping) full() bool {
	bytes := g.table.Bytes()
	for i := range g.calls {
		bytes += g.calls[i].bytes()
	}
	return bytes > g.memoryBytes || !g.quota.Fits(g.builder.frame.Memory, bytes+bytes/2)
}

func (g *grouping) consume(input operator) error {
	if g.makesText {
		input = &throttled{input: input, frame: g.builder.frame}
	}
	err := drain(input, g.add)
	if err == nil && g.overflow != nil {
		g.overflow.Sort()
	}
	return err
}

func (g *grouping) add(batch *types.Batch) error {
	if g.table == nil {
		return g.fold(batch, types.AllRows(batch.Rows), soleGroup[:batch.Rows])
	}
	err := eval.List(g.groups, batch, nil, g.values)
	if g.sets == nil && err == nil {
		return g.addByKeys(batch)
	}
	for set := 0; set < len(g.node.Sets) && err == nil; set++ {
		g.sets.key(set, g.values, g.keys)
		err = cmp.Or(g.addByKeys(batch), g.builder.frame.Interrupted())
	}
	return err
}

func (g *grouping) addByKeys(batch *types.Batch) error {
	if g.overflow == nil && g.full() {
		g.overflow = g.builder.run().newSorter(g.memoryBytes / 2)
	}
	if g.overflow == nil {
		return g.foldAll(batch, g.keys, types.AllRows(batch.Rows))
	}
	known, ids, unknown := g.scratch.find(g.table, g.keys, batch.Rows)
	if err := g.fold(batch, known, ids); err != nil {
		return err
	}
	return g.spill(batch, unknown)
}

func (g *grouping) spill(batch *types.Batch, rows types.Selection) error {
	if g.needed == nil {
		var exprs []plan.Expr
		for _, call := range g.node.Calls {
			exprs = append(append(exprs, sortedExprs(call)...), call.Filter)
		}
		g.needed = columnsRead(g.node.Input.Output(), exprs...)
	}
	columns := slices.Concat(g.keys, batch.Columns)
	for i, v := range batch.Columns {
		if !g.needed[i] {
			columns[len(g.keys)+i] = types.NullOf(v.Type)
		}
	}
	return g.scratch.encoder.addRows(g.overflow, g.keys, columns, rows)
}

// foldAll folds the selected rows into their groups, adding those that are new.
func (g *grouping) foldAll(batch *types.Batch, keys []*types.Vector, rows types.Selection) error {
	ids := g.table.Insert(keys, rows)
	g.grow()
	return g.fold(batch, rows, ids)
}

// find parts so many rows into those whose keys are in table, with their ids, and
// the others.
func (s *groupingScratch) find(table *hashtable.Table, keys []*types.Vector, rows int) (known types.Selection, ids []uint32, unknown types.Selection) {
	s.known, s.unknown, s.knownIDs = s.known[:0], s.unknown[:0], s.knownIDs[:0]
	for row, id := range table.Find(keys, types.AllRows(rows)) {
		if id == hashtable.Absent {
			s.unknown = append(s.unknown, uint16(row))
		} else {
			s.known, s.knownIDs = append(s.known, uint16(row)), append(s.knownIDs, id)
		}
	}
	return s.known, s.knownIDs, s.unknown
}

// fold adds row rows[i] to group ids[i].
func (g *grouping) fold(batch *types.Batch, rows types.Selection, ids []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	for i := range g.calls {
		if err := g.foldCall(&g.calls[i], batch, rows, ids); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouping) foldCall(call *aggregateCall, batch *types.Batch, rows types.Selection, ids []uint32) error {
	if call.filter != nil {
		passed, err := call.filter.Select(batch, rows)
		if len(passed) == 0 || err != nil {
			return err
		}
		rows, ids = passed, g.idsOf(passed, rows, ids)
	}
	return call.add(g.builder, batch, rows, ids)
}

// idsOf returns the groups of some of rows, given those of all.
func (g *grouping) idsOf(some, rows types.Selection, ids []uint32) []uint32 {
	if g.table == nil {
		return ids[:len(some)]
	}
	g.scratch.filteredIDs = types.Resize(g.scratch.filteredIDs, len(some))
	kept, found := g.scratch.filteredIDs, 0
	if int(rows[len(rows)-1]) == len(rows)-1 {
		for i, row := range some {
			kept[i] = ids[row]
		}
		return kept
	}
	for i := 0; found < len(some); i++ {
		kept[found] = ids[i]
		found += int(types.Truth(rows[i] == some[found]))
	}
	return kept
}

// merge moves the groups of other into g.
func (g *grouping) merge(other *grouping) error {
	defer other.release()
	ids := soleGroup[:1]
	if g.table != nil {
		ids = make([]uint32, 0, other.count())
		err := eachKeyBatch(g.builder.frame, other.table, types.NewBatch(g.keyTypes), func(keys *types.Batch) error {
			ids = append(ids, g.table.Insert(keys.Columns, types.AllRows(keys.Rows))...)
			return nil
		})
		if err != nil {
			return err
		}
		g.grow()
	}
	moves := make([]builtin.Move, len(ids))
	for i, id := range ids {
		moves[i] = builtin.Move{From: uint32(i), Into: id}
	}
	for i, call := range g.calls {
		var err error
		if call.distinct != nil {
			err = call.distinct.merge(other.calls[i].distinct, ids)
		} else {
			err = call.accumulator.Merge(other.calls[i].accumulator, moves)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachKeyBatch reads a table's keys into batch, and passes it to visit each time
// that it is filled.
func eachKeyBatch(frame *eval.Frame, table *hashtable.Table, batch *types.Batch, visit func(*types.Batch) error) error {
	for first := 0; first < table.Len(); first += types.BatchRows {
		if err := frame.Interrupted(); err != nil {
			return err
		}
		batch.Reset()
		batch.Rows = min(table.Len()-first, types.BatchRows)
		table.AppendKeys(first, first+batch.Rows, batch.Columns, &frame.Arena)
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

// finish must come between the last row and the first result.
func (g *grouping) finish() (err error) {
	for i := 0; i < len(g.calls) && err == nil; i++ {
		err = g.calls[i].finish(g.builder.frame)
	}
	return err
}

// results makes out the rows of the groups from first up to end.
func (g *grouping) results(first, end int, out *types.Batch) (err error) {
	out.Reset()
	out.Rows = end - first
	groups := len(g.node.Groups)
	if g.table != nil {
		keys := slices.Concat(out.Columns[:groups], out.Columns[groups+len(g.calls):])
		g.table.AppendKeys(first, end, keys, &g.builder.frame.Arena)
	}
	for i := 0; i < len(g.calls) && err == nil; i++ {
		err = g.calls[i].appendResults(first, out, out.Columns[groups+i])
	}
	return err
}
