package exec

import (
	"bytes"
	"slices"

	"cairn/catalog"
	"cairn/exec/derive"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/spill"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// A foreign key holds for a value unless a child has it and no parent does. A write
// logs the values that children gain and parents lose, and tasks then look at those.
//
// Locks make that safe among transactions. Whoever finds a parent locks it FOR KEY
// SHARE, and whoever takes its key away locks it FOR UPDATE before looking for
// children. So one waits for the other, and then sees what the other committed.

// keyEvent is what a write did to a value of a foreign key.
type keyEvent uint8

const (
	parentDeleted keyEvent = iota
	parentUpdated
	childWritten
)

// keyWatch logs the events of one foreign key, for a writer of its parent or child.
// A value is known by its encoding in the parent's key or index.
type keyWatch struct {
	key *plan.ForeignKey
	// referrer is nil for the child's writer.
	referrer *plan.Referrer
	encoder  *derive.Encoder

	before, after derive.Records
	logs          [childWritten + 1]keyLog
	changed       types.Selection
	// last is the child's key that was logged last, if any.
	last      []byte
	lastPlace int64
}

func (b *builder) keyWatches(node *plan.Target) (watches []*keyWatch, err error) {
	for _, referrer := range node.Referrers {
		layout := derive.Layout{Leading: len(referrer.Pairs)}
		for _, pair := range referrer.Pairs {
			layout.Fields = append(layout.Fields, derive.Field{Value: node.Row[pair.Parent], Order: keys.Direction(pair.Desc)})
		}
		watch, err := b.keyWatch(referrer.ForeignKey, layout, node.Row)
		if err != nil {
			return nil, err
		}
		watch.referrer, watches = referrer, append(watches, watch)
	}
	for _, key := range node.References {
		watch, err := b.keyWatch(key, childLayout(key), key.Row)
		if err != nil {
			return nil, err
		}
		watches = append(watches, watch)
	}
	return watches, nil
}

func (b *builder) keyWatch(key *plan.ForeignKey, layout derive.Layout, input []*plan.Column) (_ *keyWatch, err error) {
	w := &keyWatch{key: key}
	for i := range w.logs {
		w.logs[i].builder = b
	}
	w.encoder, err = derive.NewEncoder(b.compiler, layout, input)
	return w, err
}

func childLayout(key *plan.ForeignKey) derive.Layout {
	layout := derive.Layout{Leading: len(key.Pairs)}
	for _, pair := range key.Pairs {
		layout.Fields = append(layout.Fields, derive.Field{Value: pair.Value, Order: keys.Direction(pair.Desc)})
	}
	return layout
}

// add takes rows as target.store does. It returns the parents whose key is updated.
func (w *keyWatch) add(before, after *types.Batch, places []int64) (_ types.Selection, err error) {
	if w.changed = w.changed[:0]; w.referrer == nil && after == nil || w.referrer != nil && before == nil {
		return nil, nil
	}
	if err := w.encoder.Encode(before, &w.before); err != nil {
		return nil, err
	}
	if err := w.encoder.Encode(after, &w.after); err != nil {
		return nil, err
	}
	for at := 0; at < len(places) && err == nil; at++ {
		switch was, is := w.before.Row(at), w.after.Row(at); {
		case bytes.Equal(was.Key, is.Key):
		case w.referrer == nil:
			err = w.addChild(is, places[at])
		case was.Nulls > 0:
		case after == nil:
			err = w.logs[parentDeleted].add(was.Key, places[at], was.Values)
		default:
			w.changed = append(w.changed, uint16(at))
			err = w.logs[parentUpdated].add(was.Key, places[at], was.Values, is.Values)
		}
	}
	return w.changed, err
}

func (w *keyWatch) addChild(record derive.Record, place int64) error {
	if record.Nulls == len(w.key.Pairs) || record.Nulls > 0 && !w.key.MatchFull {
		return nil
	}
	// The children of one parent tend to come together.
	log := &w.logs[childWritten]
	if log.sorter != nil && place > w.lastPlace && bytes.Equal(record.Key, w.last) {
		return nil
	}
	w.last, w.lastPlace = append(w.last[:0], record.Key...), place
	return log.add(record.Key, place, record.Values)
}

func (w *keyWatch) discard() {
	for i := range w.logs {
		if w.logs[i].sorter != nil {
			w.logs[i].sorter.Close()
			w.logs[i].sorter = nil
		}
	}
	w.before.Trim()
	w.after.Trim()
}

// task returns what is to be done about the keys that were logged for an event.
func (w *keyWatch) task(event keyEvent) *task {
	check := &referenceCheck{key: w.key, event: event, action: catalog.NoAction}
	switch event {
	case parentDeleted:
		check.action, check.reaction = w.key.OnDelete, w.referrer.Deleted
	case parentUpdated:
		check.action, check.reaction = w.key.OnUpdate, w.referrer.Updated
	case childWritten:
	}
	t := &task{constraint: w.key.OID, run: check.run}
	if check.action == catalog.NoAction {
		t.deferral = w.key.Deferral
	}
	return t
}

// referenceCheck is the task of a foreign key.
type referenceCheck struct {
	key      *plan.ForeignKey
	event    keyEvent
	action   catalog.Action
	reaction *plan.Reaction
	// alone is set if the tables are locked against all other writers.
	alone bool
}

func (c *referenceCheck) run(b *builder, logged []*spill.Sorter) error {
	if c.reaction != nil {
		// A default may be the very key that has gone.
		if err := b.react(c, logged); err != nil || c.action != catalog.SetDefault {
			return err
		}
	}
	var failed *placeError
	err := inChunks(b, logged, func(chunk *keyChunk) error {
		if c.action != catalog.Restrict {
			if err := c.dropThoseWithParents(b, chunk); err != nil || len(chunk.keys) == 0 {
				return err
			}
		}
		if c.event != childWritten || b.executor.writes.unsettled {
			if err := c.keepThoseWithChildren(b, chunk); err != nil || len(chunk.keys) == 0 {
				return err
			}
		}
		if first := slices.Index(chunk.places, slices.Min(chunk.places)); failed.follows(chunk.places[first]) {
			failed = &placeError{chunk.places[first], c.violation(b, chunk.values[first])}
		}
		return nil
	})
	if err != nil || failed == nil {
		return err
	}
	return failed
}

func (c *referenceCheck) dropThoseWithParents(b *builder, chunk *keyChunk) error {
	if err := b.run().Txn.LockTable(b.frame.Cancel, c.key.Parent.OID, txn.RowShare); err != nil {
		return err
	}
	parents := parentFinder{builder: b, key: c.key}
	rowKeys := make([]string, len(chunk.keys))
	for start := 0; start < len(rowKeys); start += types.BatchRows {
		end := min(start+types.BatchRows, len(rowKeys))
		if err := parents.find(chunk.keys[start:end], rowKeys[start:end], !c.alone); err != nil {
			return err
		}
	}
	chunk.keep(func(i int) bool { return rowKeys[i] == "" && !parents.dropped })
	return nil
}

func (c *referenceCheck) keepThoseWithChildren(b *builder, chunk *keyChunk) error {
	newest := b.run().Txn.Newest()
	defer newest.Release()
	children, err := b.childFinder(c.key, newest)
	if err != nil {
		return err
	}
	inUse := make([]bool, len(chunk.keys))
	if children != nil {
		rows := children.stored.Schema().NewBatch()
		err = children.search(chunk, func(i int) bool { return !inUse[i] }, func(rowKeys []string) error {
			// Waiting gives one who is deleting the child the chance to commit.
			found, err := children.lock(chunk, rowKeys, txn.ForKeyShare, rows)
			for _, i := range found.values {
				inUse[i] = true
			}
			return err
		})
	}
	chunk.keep(func(i int) bool { return inUse[i] })
	return err
}

// violation is the error for a logged value.
func (c *referenceCheck) violation(b *builder, packed string) *pgerr.Error {
	key, env := c.key, b.frame.Env
	shown, hasNull := shownKey{names: make([]string, len(key.Pairs)), values: make([]string, len(key.Pairs))}, false
	for _, pair := range key.Pairs {
		column, readable := key.Parent.Columns[pair.Parent], b.mayRead(key.Parent, pair.Parent)
		if c.event == childWritten {
			column = catalog.Column{Name: key.Child.Columns[pair.Child].Name, Type: pair.Value.Type()}
			readable = b.mayRead(key.Child, pair.Child)
		}
		shown.withheld = shown.withheld || !readable
		v := types.NewVector(column.Type)
		packed = row.Decode(packed, v)
		shown.names[pair.Declared], shown.values[pair.Declared], hasNull = column.Name, shownValue(env, v, 0), hasNull || v.IsNull(0)
	}
	if c.event != childWritten {
		return constraintError(pgerr.ForeignKeyViolation, key.Child, key.Name,
			`update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`, key.Parent.Name, key.Name, key.Child.Name).
			WithDetail(`%s is still referenced from table "%s".`, shown.subject(), key.Child.Name)
	}
	err := constraintError(pgerr.ForeignKeyViolation, key.Child, key.Name,
		`insert or update on table "%s" violates foreign key constraint "%s"`, key.Child.Name, key.Name)
	if hasNull {
		return err.WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
	}
	return err.WithDetail(`%s is not present in table "%s".`, shown.subject(), key.Parent.Name)
}

// parentFinder finds the parents that have given values of a foreign key.
type parentFinder struct {
	builder *builder
	key     *plan.ForeignKey
	finder  table.Finder
	lookup  derive.Lookup
	// dropped is set if the transaction has dropped the parent, and the key with it.
	dropped bool
}

// find sets each of rowKeys to the key of a value's parent, or to "" if there is none.
func (p *parentFinder) find(values, rowKeys []string, locks bool) error {
	for again := true; again; {
		if err := p.builder.frame.Interrupted(); err != nil {
			return err
		}
		tx := p.builder.run().Txn
		snapshot := tx.Newest
		if locks {
			snapshot = tx.View
		}
		view := snapshot()
		err := p.read(view, values, rowKeys)
		if again = false; err == nil && locks {
			again, err = p.lock(view, values, rowKeys)
		}
		if view.Release(); err != nil {
			return err
		}
	}
	return nil
}

func (p *parentFinder) read(view *txn.View, values, rowKeys []string) (err error) {
	id := p.key.ParentIndex
	if id == 0 {
		id = p.key.Parent.OID
	}
	stored := view.Table(id)
	p.dropped = stored == nil
	rowKey := derive.RowKeyFields(p.key.Parent, p.key.ParentRowKey)
	for i := 0; i < len(values) && err == nil && !p.dropped; i++ {
		found := false
		if p.key.ParentIndex != 0 {
			rowKeys[i], err = p.lookup.Row(stored, rowKey, values[i])
		} else if found, err = p.finder.Find(stored, values[i], nil); found {
			rowKeys[i] = values[i]
		} else {
			rowKeys[i] = ""
		}
	}
	return err
}

// lock locks the parents that were found in view, and reports whether any has lost
// its value since.
func (p *parentFinder) lock(view *txn.View, values, rowKeys []string) (stale bool, err error) {
	tx, id := p.builder.run().Txn, p.key.Parent.OID
	found := slices.DeleteFunc(slices.Clone(rowKeys), func(key string) bool { return key == "" })
	if err := tx.LockRows(p.builder.frame.Cancel, id, found, txn.ForKeyShare); err != nil || !tx.ChangedSince(view, id) {
		return false, err
	}
	newest := tx.Newest()
	defer newest.Release()
	now := make([]string, len(values))
	if err := p.read(newest, values, now); err != nil {
		return false, err
	}
	for i, key := range rowKeys {
		if stale = key != "" && now[i] != key; stale && tx.Isolation() != txn.ReadCommitted {
			return false, errConcurrentUpdate()
		} else if stale {
			return true, nil
		}
	}
	return false, nil
}

func errConcurrentUpdate() error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update")
}

func (b *builder) checkReferences(node *plan.CheckReferences) (operator, error) {
	input, err := b.build(node.Input)
	if err != nil {
		return nil, err
	}
	watch, err := b.keyWatch(node.Key, childLayout(node.Key), node.Input.Output())
	return utility{input, func() error {
		defer watch.discard()
		var order placer
		err := drain(input, func(rows *types.Batch) error {
			_, err := watch.add(nil, rows, order.next(rows.Rows))
			return err
		})
		if logged := appendLogged(nil, &watch.logs[childWritten]); logged != nil {
			check := &referenceCheck{key: node.Key, event: childWritten, alone: true}
			b.executor.writes.add(&task{keys: logged, run: check.run})
		}
		return err
	}}, err
}
