package exec

import (
	"cairn/catalog"
	"cairn/exec/derive"
	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// writeIndexes verifies and writes the changes that t and others have gathered. Of
// several duplicates, failed among them, it reports the first in the input.
func (t *target) writeIndexes(failed *placeError, others []*target) error {
	for i, index := range t.indexes {
		t.parts = append(t.parts[:0], index)
		for _, other := range others {
			t.parts = append(t.parts, other.indexes[i])
		}
		if err := derive.PutInLanes(t.txn(), false, t.parts); err != nil {
			return err
		}
		changes := derive.Collect(t.parts...)
		duplicate, err := t.verify(changes)
		if duplicate != nil && failed.follows(duplicate.place) {
			failed = duplicate
		}
		if err == nil && failed == nil {
			err = t.builder.writeChanges(t.txn(), changes)
		}
		if err != nil {
			return err
		}
		discardAll(t.parts)
		clear(t.parts)
	}
	if failed != nil {
		return unlessSerializationFails(t.txn(), failed)
	}
	return nil
}

// requireSeen fails if the transaction keeps a snapshot, and one of some locked keys has
// another row there than in newest, which may be nil. The write would change the entries of
// the one, and the transaction would go on seeing those of the other.
func (t *target) requireSeen(rowKeys []string, newest *txn.View) error {
	tx, id := t.txn(), t.table.OID
	if len(t.indexes) == 0 || tx.CheckUnchanged(id, rowKeys) == nil {
		return nil
	}
	if newest == nil {
		newest = tx.Newest()
		defer newest.Release()
	}
	// The keys of a load are known only by their bounds, so this looks for itself.
	rows := types.NewBatch(eval.TypesOf(t.node.Row))
	for i, key := range rowKeys {
		if tx.CheckUnchanged(id, rowKeys[i:i+1]) == nil {
			continue
		}
		var versions [2]string
		for n, view := range []*txn.View{t.builder.run().View, newest} {
			rows.Reset()
			if found, err := t.finder.Find(view.Table(id), key, rows); err != nil {
				return err
			} else if found {
				versions[n] = string(row.AppendAll(nil, rows.Columns, 0))
			}
		}
		if versions[0] != versions[1] {
			return errConcurrentUpdate()
		}
	}
	return nil
}

// writeChanges stores changes, on all cores if they are many.
func (b *builder) writeChanges(tx *txn.Txn, changes derive.Changes) error {
	if !changes.AreMany(tx.DB()) {
		return changes.Write(tx)
	}
	segments, _, err := b.pack(changes, false)
	if err != nil {
		return err
	}
	return tx.AddRun(changes.OID, segments)
}

// verify returns the first duplicate among changes. A deferrable index has none
// yet, but gets a task.
func (t *target) verify(changes derive.Changes) (*placeError, error) {
	if changes.IsUnique() && changes.Derived.Index.Deferrable {
		return nil, t.verifyLater(changes)
	}
	var first derive.Clash
	err := changes.Verify(t.txn(), func(clash derive.Clash) error {
		if first.Key == "" || clash.Place < first.Place {
			first = clash
		}
		return nil
	})
	if first.Key == "" || err != nil {
		return nil, err
	}
	values, err := changes.Values(first)
	if err != nil {
		return nil, err
	}
	return &placeError{first.Place, errDuplicate(t.table, changes.Name, t.builder.indexKey(t.table, changes.Derived, values, 0))}, nil
}

func (b *builder) indexKey(of *catalog.Table, index *plan.Derived, values []*types.Vector, at int) (key shownKey) {
	for i, field := range index.Index.Fields {
		key.add(b.fieldName(of, index.Index, i), b.frame.Env, values[i], at, b.mayRead(of, field.Column))
	}
	return key
}

// fieldName is for an error's DETAIL, and so makes do with the stored text rather than
// put another error in its place.
func (b *builder) fieldName(of *catalog.Table, index *catalog.Index, i int) string {
	field := index.Fields[i]
	if field.Column >= 0 {
		return catalog.QuoteName(of.Columns[field.Column].Name)
	}
	if definitions, err := b.frame.Session.Definitions(); err == nil {
		if name, err := definitions.Index(of, index, i+1, true); err == nil {
			return name
		}
	}
	return field.Expr
}

// verifyLater queues a second look at the values that clash for now.
func (t *target) verifyLater(changes derive.Changes) error {
	log := keyLog{builder: t.builder}
	err := changes.Verify(t.txn(), func(clash derive.Clash) error { return log.add([]byte(clash.Key), clash.Place) })
	if log.sorter != nil {
		check := &uniqueCheck{table: t.table, index: changes.Derived}
		t.builder.executor.writes.add(&task{
			constraint: changes.OID, deferral: changes.Derived.Index.Deferral, table: t.table.OID,
			keys: []*spill.Sorter{log.take()}, run: check.run,
		})
	}
	return err
}

// uniqueCheck fails if a deferrable index holds one of some values twice.
type uniqueCheck struct {
	table *catalog.Table
	index *plan.Derived
}

func (c *uniqueCheck) run(b *builder, logged []*spill.Sorter) error {
	newest := b.run().Txn.Newest()
	defer newest.Release()
	stored := newest.Table(c.index.OID)
	if stored == nil {
		return nil // a later statement dropped it
	}
	var failed *placeError
	err := inChunks(b, logged, func(chunk *keyChunk) error {
		for i, key := range chunk.keys {
			if !failed.follows(chunk.places[i]) {
				continue
			}
			values, err := c.repeated(stored, key)
			if err != nil {
				return err
			}
			if values != nil {
				failed = &placeError{chunk.places[i], errDuplicate(c.table, c.index.Name, b.indexKey(c.table, c.index, values, 0))}
			}
		}
		return nil
	})
	if err != nil || failed == nil {
		return err
	}
	return failed
}

// repeated returns the fields of an entry that starts with key, if two do.
func (c *uniqueCheck) repeated(index *table.View, key string) ([]*types.Vector, error) {
	var scanner table.Scanner
	scanner.Open(index, []keys.Span{keys.Prefix(key)}, table.ScanOptions{FirstRows: 2})
	for seen := 0; seen < 2; {
		rows, err := scanner.Next()
		if seen += rows; rows == 0 {
			return nil, err
		}
	}
	fields := types.NewBatch(eval.TypesOf(c.index.Fields()))
	return fields.Columns, scanner.Columns(fields)
}

// utility is an operator that does some work on its input, and yields no rows.
type utility struct {
	operator
	work func() error
}

func (u utility) Next() (*types.Batch, error) { return nil, u.work() }
