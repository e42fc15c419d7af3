package exec

import (
	"cmp"
	"errors"
	"slices"

	"cairn/exec/copydata"
	"cairn/exec/eval"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// insert is the write pipeline of INSERT and COPY FROM, for one row or a billion.
//
//  1. Proposers turn the input into whole rows, and sort them by key and then by
//     place in the input. They spill as they need to.
//  2. Resolvers read them back. They settle each row against the stored one with
//     its key and against the statement's earlier ones, which are now next to it.
//  3. A small write goes to the transaction's recent rows, under row locks. A
//     large one becomes a run of pages, a key range on each core, under a lock on
//     its range.
//  4. The changes to indexes that the resolvers have gathered are written likewise.
type insert struct {
	builder *builder
	node    *plan.Insert
	input   operator // nil for COPY
	// These are the statement's own. Other goroutines build theirs for each run.
	proposer *proposer
	resolver *resolver
	// sharable is set if other goroutines can run the statement's expressions.
	sharable bool
	// counted is set if the rows written are those of the command's tag.
	counted bool

	proposers []*proposer
	sorted    spill.Iterator
	// skipped counts the rows that a COPY has dropped as bad.
	skipped  int64
	done     bool
	returned *spill.Iterator
	decoder  rowDecoder
}

const (
	// maxLoadWorkers bounds a load's memory on a large machine.
	maxLoadWorkers = 8
	// minPartBytes keeps a modest load from being cut into tiny segments.
	minPartBytes = 4 << 20
	// maxSecondLookBytes is the most that a statement goes on to resolve once it has failed.
	maxSecondLookBytes = 64 << 10
)

func (b *builder) insert(node *plan.Insert) (_ operator, err error) {
	if goesRowByRow(node) {
		return b.upsert(node)
	}
	var input operator
	if _, copies := node.Input.(*plan.CopyIn); !copies {
		if input, err = b.build(node.Input); err != nil {
			return nil, err
		}
	}
	return b.insertFrom(node, input)
}

func (b *builder) insertFrom(node *plan.Insert, input operator) (n *insert, err error) {
	n = &insert{builder: b, node: node, input: input, counted: b.isMain(node)}
	if n.proposer, err = b.proposer(node); err != nil {
		return nil, err
	}
	if n.resolver, err = b.resolver(node); err != nil {
		return nil, err
	}
	n.decoder.batch = b.frame.NewBatch(eval.TypesOf(node.Output()))
	visible := slices.Concat(node.Input.Output(), node.Row)
	if node.Update != nil {
		visible = slices.Concat(visible, node.Update.Old, node.Update.Excluded)
	}
	n.sharable = eval.Portable(visible, plan.Exprs(node)...)
	return n, nil
}

func (n *insert) Open() error {
	n.done = false
	if n.input == nil {
		return nil
	}
	return n.input.Open()
}

func (n *insert) Close() {
	if n.input != nil {
		n.input.Close()
	}
	n.dropProposals()
	n.resolver.release()
	n.returned = nil
}

func (n *insert) dropProposals() {
	for _, p := range n.proposers {
		p.sorter.Reset()
	}
	clear(n.proposers)
	n.proposers = n.proposers[:0]
}

func (n *insert) Next() (_ *types.Batch, err error) {
	if !n.done {
		n.done = true
		if err := n.write(); err != nil {
			return nil, err
		}
		if n.dropProposals(); n.skipped > 0 {
			n.reportSkipped()
		}
		if n.node.Returning {
			if n.returned, err = n.resolver.returning.Sorted(); err != nil {
				return nil, err
			}
		}
	}
	if n.returned == nil {
		return nil, nil
	}
	return n.decoder.read(n.builder.frame, n.returned)
}

func (n *insert) workers() int {
	if !n.sharable {
		return 1
	}
	return min(max(n.builder.run().Workers, 1), maxLoadWorkers)
}

func (n *insert) write() (err error) {
	n.proposer.start()
	n.proposers = append(n.proposers, n.proposer)
	if source, copies := n.node.Input.(*plan.CopyIn); copies {
		err = n.proposeCopy(source)
	} else {
		err = drain(n.input, func(batch *types.Batch) error { return n.proposer.add(batch, nil) })
		n.proposer.sorter.Sort()
	}
	// A duplicate among the rows before a faulty one is the error to give, if it is
	// cheap to look.
	if _, faulty := errors.AsType[*rowError](err); faulty && n.proposer.bytes < maxSecondLookBytes {
		return cmp.Or(n.resolve(), err)
	} else if err != nil {
		return err
	}
	return n.resolve()
}

func (n *insert) resolve() error {
	var sorters []*spill.Sorter
	var bytes, lastPlace int64
	for _, p := range n.proposers {
		sorters, bytes, lastPlace = append(sorters, p.sorter), bytes+p.bytes, max(lastPlace, p.lastPlace)
	}
	db := n.builder.run().Txn.DB()
	var firstRowID int64
	if !n.node.Table.HasDeclaredKey() {
		firstRowID = db.NewRowIDs(lastPlace + 1)
	}
	n.resolver.start(firstRowID)
	if bytes > db.LargeWriteBytes() {
		return n.withLine(n.writeRun(sorters, bytes, firstRowID))
	}
	n.sorted.Open(sorters)
	defer n.sorted.Close()
	if err := n.resolver.resolveAll(&n.sorted); err != nil {
		return n.withLine(err)
	}
	n.count(n.resolver)
	return n.withLine(n.resolver.finish(n.resolver.duplicate))
}

func (n *insert) count(r *resolver) {
	if n.counted {
		n.builder.executor.rowsWritten += r.written
	}
}

// runPart is a key range of a large write.
type runPart struct {
	resolver   *resolver
	start, end []byte
	segments   []*table.Segment
}

func (n *insert) writeRun(sorters []*spill.Sorter, bytes, firstRowID int64) error {
	t, id := n.builder.run().Txn, n.node.Table.OID
	if n.node.Table.HasDeclaredKey() {
		first, last := spill.Bounds(sorters)
		span := keys.Span{Start: string(withoutPlace(first)), End: keys.After(string(withoutPlace(last)))}
		if err := t.LockSpan(n.builder.frame.Cancel, id, span, n.resolver.lockMode()); err != nil {
			return err
		}
	}
	parts, err := n.cutParts(sorters, bytes, firstRowID)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if log := part.resolver.log; log != nil {
			log.BeginRun(t)
		}
	}
	newest := t.Newest()
	defer newest.Release()
	err = inParallel(parts, func(part *runPart) (err error) {
		part.segments, err = part.resolver.resolveIntoRun(t.DB(), newest, spill.Merge(sorters, part.start, part.end))
		for _, index := range part.resolver.indexes {
			index.Sort()
		}
		return err
	})
	var segments []*table.Segment
	var others []*target
	var duplicate *placeError
	for i, part := range parts {
		segments = append(segments, part.segments...)
		n.count(part.resolver)
		if found := part.resolver.duplicate; found != nil && duplicate.follows(found.place) {
			duplicate = found
		}
		if i > 0 {
			others = append(others, part.resolver.target)
			defer part.resolver.release()
		}
	}
	if err != nil || duplicate != nil {
		t.Discard(segments)
	} else {
		err = t.AddRun(id, segments)
	}
	if err != nil {
		return err
	}
	// The proposals' memory is better spent on the indexes.
	n.dropProposals()
	return n.resolver.finish(duplicate, others...)
}

func (n *insert) cutParts(sorters []*spill.Sorter, bytes, firstRowID int64) ([]*runPart, error) {
	parts := []*runPart{{resolver: n.resolver}}
	if n.node.Returning || n.resolver.shared {
		return parts, nil
	}
	for _, cut := range spill.Cuts(sorters, min(n.workers(), int(bytes/minPartBytes)+1)) {
		if n.node.Table.HasDeclaredKey() {
			cut = withoutPlace(cut) // the rows of one key stay together
		}
		r, err := n.builder.fork().resolver(n.node)
		if err != nil {
			return nil, err
		}
		r.start(firstRowID)
		parts[len(parts)-1].end = cut
		parts = append(parts, &runPart{resolver: r, start: cut})
	}
	return parts, nil
}

// withLine gives a resolver's error the line of the COPY that caused it.
func (n *insert) withLine(err error) error {
	source, copies := n.node.Input.(*plan.CopyIn)
	failed, hasPlace := errors.AsType[*placeError](err)
	if !copies || !hasPlace {
		return err
	}
	located := pgerr.From(err)
	located.Where = copydata.LineContext(source.Table, failed.place)
	return located
}

// mergesBlindly reports whether nothing about a write depends on the stored row,
// so that storage can merge the two later.
func mergesBlindly(node *plan.Insert) bool {
	if node.OnConflict != plan.MergeRow || node.Returning || len(node.Checks)+len(node.Generated)+len(node.References) > 0 || !node.DerivesFromKeyAlone() {
		return false
	}
	for position, column := range node.Table.Columns {
		if column.NotNull && !node.Table.InKey(position) || node.Defaulted != nil && node.Defaulted[position] != nil {
			return false
		}
	}
	return true
}

func (r *resolver) lockMode() txn.RowMode {
	if r.blind {
		return txn.Blind
	}
	return txn.ForNoKeyUpdate
}
