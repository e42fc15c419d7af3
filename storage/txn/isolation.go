package txn

import (
	"cairn/sql/pgerr"
	"cairn/storage/keys"
)

// Isolation is how much a transaction is shielded from others.
type Isolation uint8

// The levels.
const (
	// ReadCommitted gives each statement a snapshot of its own.
	ReadCommitted Isolation = iota
	// RepeatableRead keeps one snapshot, and may not write what has changed since.
	RepeatableRead
	// Serializable also fails where no order of the Serializable transactions
	// could explain what each of them read.
	Serializable
)

// SetIsolation sets the level, before the transaction's first View, and whether
// it promises not to write. The next transaction starts as ReadCommitted again.
func (t *Txn) SetIsolation(level Isolation, readOnly bool) {
	if t.snapshot == nil {
		t.isolation, t.readOnly = level, readOnly
	}
}

// Isolation returns the level.
func (t *Txn) Isolation() Isolation { return t.isolation }

// CheckUnchanged fails with 40001 if another transaction has committed to one of
// the rows since the snapshot. It is for after the rows are locked, and passes
// under ReadCommitted, where the caller reads the rows again instead.
func (t *Txn) CheckUnchanged(id uint32, rowKeys []string) error {
	return t.checkChanges(id, func(c *tableChanges, since uint64) (last change) {
		for _, key := range rowKeys {
			if last = c.ofRow(key, since); last.commit > since {
				break
			}
		}
		return last
	})
}

// CheckSpansUnchanged is CheckUnchanged for every key in normalized spans.
func (t *Txn) CheckSpansUnchanged(id uint32, spans []keys.Span) error {
	return t.checkChanges(id, func(c *tableChanges, since uint64) change { return c.inSpans(spans, since) })
}

func (t *Txn) checkChanges(id uint32, find func(c *tableChanges, since uint64) change) error {
	if t.snapshot == nil {
		return nil
	}
	h := &t.db.history
	h.mu.Lock()
	defer h.mu.Unlock()
	changes, own := h.tables[id], t.edits[id]
	if changes == nil || own != nil && own.replaces {
		return nil
	}
	switch found := find(changes, t.snapshot.commits); {
	case found.commit <= t.snapshot.commits:
		return nil
	case found.deleted:
		return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent delete")
	}
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update")
}

// NoteRead records that the transaction's outcome depends on the rows in spans,
// and on there being no others. It costs nothing below Serializable, is safe
// from several goroutines, and does not keep the slice or its strings.
func (t *Txn) NoteRead(id uint32, spans []keys.Span) {
	if t != nil && t.isolation == Serializable {
		t.noteRead(id, spans)
	}
}

// NoteRowsRead is NoteRead for the rows that have some whole keys.
func (t *Txn) NoteRowsRead(id uint32, rowKeys []string) {
	if t.isolation == Serializable {
		for _, key := range rowKeys {
			t.noteRead(id, []keys.Span{keys.Prefix(key)})
		}
	}
}
