package exec

import (
	"cairn/exec/derive"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// indexBuild derives indexes and keyed views from every row of a table. Each core scans
// key ranges of the table and sorts their entries, and then takes a key range of the
// index and merges it into pages.
type indexBuild struct {
	builder *builder
	node    *plan.BuildIndex
	input   *pipeline
	// gathered has, for each that is derived, what each lane has made of it.
	gathered [][]*derive.Index
}

func (b *builder) buildIndex(node *plan.BuildIndex) (operator, error) {
	input, err := b.pipeline(node.Input, true)
	return &indexBuild{builder: b, node: node, input: input}, err
}

func (n *indexBuild) Open() error { return n.input.open() }

func (n *indexBuild) Close() {
	n.input.close()
	for _, parts := range n.gathered {
		discardAll(parts)
	}
	n.gathered = nil
}

func discardAll(parts []*derive.Index) {
	for _, part := range parts {
		part.Discard()
	}
}

func (n *indexBuild) Next() (*types.Batch, error) {
	if err := n.gather(); err != nil {
		return nil, err
	}
	for _, parts := range n.gathered {
		if err := n.finish(parts); err != nil {
			return nil, err
		}
		discardAll(parts)
	}
	return nil, nil
}

func (n *indexBuild) finish(parts []*derive.Index) error {
	switch compares := n.node.Mode == plan.CompareStored; {
	case compares && parts[0].IsRollUp():
		return n.compareLanes(parts)
	case compares:
		return n.compare(derive.Collect(parts...))
	}
	if err := derive.PutInLanes(n.builder.run().Txn, true, parts); err != nil {
		return err
	}
	return n.store(derive.Collect(parts...))
}

func (n *indexBuild) gather() error {
	run := n.builder.run()
	lanes, err := n.input.divide()
	if err != nil {
		return err
	}
	n.gathered = make([][]*derive.Index, len(n.node.Derived))
	for i, derived := range n.node.Derived {
		for _, l := range lanes {
			index, err := derive.NewIndex(l.builder.compiler, &n.node.Target, derived, n.node.Input.Output())
			if err != nil {
				return err
			}
			n.gathered[i] = append(n.gathered[i], index)
		}
	}
	run.Progress.Enter(derive.Scanning, run.View.Table(n.node.Table.OID).EstimatedRows())
	return n.input.run(n.gatherLane)
}

func (n *indexBuild) gatherLane(l *lane) error {
	run := n.builder.run()
	var places []int64 // all zero, since the rows have no order
	err := drain(l.input, func(rows *types.Batch) error {
		places = types.Resize(places, rows.Rows)
		for _, parts := range n.gathered {
			if err := parts[l.index].Add(run.Txn.DB(), nil, rows, places); err != nil {
				return err
			}
		}
		run.Progress.Advance(rows.Rows)
		return nil
	})
	for i := 0; i < len(n.gathered) && err == nil; i++ {
		n.gathered[i][l.index].Sort()
	}
	return err
}

func (n *indexBuild) store(changes derive.Changes) error {
	run := n.builder.run()
	run.Progress.Enter(derive.Loading, changes.Count)
	if n.node.Mode == plan.ReplaceStored {
		run.Txn.ReplaceTable(changes.OID, changes.Schema())
		if !changes.AreMany(run.Txn.DB()) {
			if err := changes.VerifyAlone(func(clash derive.Clash) error { return n.clashError(changes, clash) }); err != nil {
				return err
			}
			return changes.Write(run.Txn)
		}
	}
	segments, clash, err := n.builder.pack(changes, true)
	switch {
	case err != nil:
		return err
	case clash.Key != "":
		return n.clashError(changes, clash)
	case n.node.Mode == plan.ReplaceStored:
		return run.Txn.AddRun(changes.OID, segments)
	}
	if err := run.Txn.DB().Underlay(changes.OID, segments); err != nil || !changes.IsUnique() {
		return err
	}
	return n.confirmUnique(changes.Derived)
}

// pack writes changes as pages, on all cores. It returns none if it finds a clash.
func (b *builder) pack(changes derive.Changes, findsClash bool) (segments []*table.Segment, first derive.Clash, err error) {
	run := b.run()
	parts := changes.Split(min(run.Workers, maxLoadWorkers))
	err = inParallel(parts, func(part *derive.Part) error {
		part.FindsClash = findsClash
		return part.Pack(run.Txn.DB(), run.Progress)
	})
	for _, part := range parts {
		if segments = append(segments, part.Segments...); first.Key == "" {
			first = part.Clash
		}
	}
	if err != nil || first.Key != "" {
		run.Txn.Discard(segments)
		return nil, first, err
	}
	return segments, first, nil
}

// confirmUnique looks for the duplicates that writers let in while the index lacked the
// older rows. Those who begin from now on see all of it.
func (n *indexBuild) confirmUnique(index *plan.Derived) error {
	run := n.builder.run()
	if err := run.Progress.AwaitWriters(run.Cancel, run.Txn, n.node.Table.OID, derive.WaitingToConfirm); err != nil {
		return err
	}
	newest := run.Txn.Newest()
	defer newest.Release()
	stored := newest.Table(index.OID)
	run.Progress.Enter(derive.Confirming, stored.EstimatedRows())
	fields, at, err := derive.FindRepeat(stored, index.Index, keys.All, n.builder.frame.Interrupted)
	if fields == nil {
		return err
	}
	return n.errDuplicated(index, fields, at)
}

func (n *indexBuild) clashError(changes derive.Changes, clash derive.Clash) error {
	fields, err := changes.Values(clash)
	if err != nil {
		return err
	}
	return n.errDuplicated(changes.Derived, fields, 0)
}

func (n *indexBuild) errDuplicated(index *plan.Derived, fields []*types.Vector, at int) error {
	of := n.node.Table
	return constraintError(pgerr.UniqueViolation, of, index.Name, `could not create unique index "%s"`, index.Name).
		WithDetail("%s", n.builder.indexKey(of, index, fields, at).detail("is duplicated."))
}
