package store

import (
	"context"
	"slices"

	"cairn/catalog"
	"cairn/storage/keys"
	"cairn/storage/txn"
)

// Editor changes the catalog within one statement of a transaction. Its methods
// see the newest commit, so that what they read after a lock is current.
//
// The descriptor of a table or a type is guarded by the table lock on its OID,
// which the caller takes. A free name is guarded by the lock on the row that it
// would have.
type Editor struct {
	conn *Connection
	ctx  context.Context
	tx   *txn.Txn
}

// Edit returns an editor whose waits end with ctx.
func (c *Connection) Edit(ctx context.Context, tx *txn.Txn) Editor { return Editor{c, ctx, tx} }

// Catalog returns the catalog as it is now.
func (e Editor) Catalog() (*catalog.Catalog, error) {
	view := e.tx.Newest()
	defer view.Release()
	return e.conn.Catalog(view)
}

// NewOIDs returns the first of a few consecutive OIDs that no object has ever had.
func (e Editor) NewOIDs(count uint32) (uint32, error) { return e.conn.store.newOIDs(count) }

// ClaimName reports whether a name is free for a relation or an index, and if so
// keeps others from taking it until the transaction ends. It waits for one that
// has claimed it already.
func (e Editor) ClaimName(schema, name string) (free bool, err error) {
	return e.claim(e.conn.relationKey(schema, name))
}

// ClaimTypeName is ClaimName for a declared type.
func (e Editor) ClaimTypeName(schema, name string) (free bool, err error) {
	return e.claim(e.conn.typeKey(schema, name))
}

// ClaimSchemaName is ClaimName for a schema.
func (e Editor) ClaimSchemaName(name string) (free bool, err error) {
	return e.claim(e.conn.schemaKey(name))
}

func (e Editor) claim(key recordKey) (free bool, err error) {
	// Looking first spares CREATE TABLE IF NOT EXISTS a lock on a table that exists.
	if taken, err := objects.get(e.tx, key, &struct{}{}); taken || err != nil {
		return false, err
	}
	taken, err := e.lock(key, exclusive)
	return !taken && err == nil, err
}

func (e Editor) lock(key recordKey, mode txn.RowMode) (exists bool, err error) {
	if err := objects.lock(e.ctx, e.tx, key, mode); err != nil {
		return false, err
	}
	return objects.get(e.tx, key, &struct{}{})
}

// UseSchema reports whether a schema exists, and keeps it from changing.
func (e Editor) UseSchema(name string) (exists bool, err error) {
	return e.lock(e.conn.schemaKey(name), shared)
}

// LockSchema reports whether a schema exists, and keeps others from using it.
func (e Editor) LockSchema(name string) (exists bool, err error) {
	return e.lock(e.conn.schemaKey(name), exclusive)
}

// Replace stores the descriptor next in place of previous. Either may be nil. The
// caller has claimed the names that are new. What only previous has is dropped:
// its rows, the entries of an index, the state of a sequence.
func (e Editor) Replace(previous, next *catalog.Table) error {
	if previous != nil {
		if err := dropStorage(e.tx, previous, next); err != nil {
			return err
		}
	}
	return e.replace(e.tableRecords(previous), e.tableRecords(next))
}

// ReplaceType is Replace for a type.
func (e Editor) ReplaceType(previous, next *catalog.Type) error {
	records := func(t *catalog.Type) []keyedRecord {
		if t == nil {
			return nil
		}
		return []keyedRecord{{e.conn.typeKey(t.Schema, t.Name), objectRecord{Type: recordOfType(t)}}}
	}
	return e.replace(records(previous), records(next))
}

// ReplaceSchema is Replace for a schema, apart from what is in it.
func (e Editor) ReplaceSchema(previous, next *catalog.Schema) error {
	records := func(s *catalog.Schema) []keyedRecord {
		if s == nil {
			return nil
		}
		return []keyedRecord{{e.conn.schemaKey(s.Name), objectRecord{Schema: s}}}
	}
	return e.replace(records(previous), records(next))
}

type keyedRecord struct {
	key    recordKey
	record objectRecord
}

func (e Editor) tableRecords(t *catalog.Table) []keyedRecord {
	if t == nil {
		return nil
	}
	records := []keyedRecord{{e.conn.relationKey(t.Schema, t.Name), objectRecord{Table: recordOfTable(t)}}}
	for _, name := range t.IndexNames() {
		records = append(records, keyedRecord{e.conn.relationKey(t.Schema, name), objectRecord{IndexOf: t.OID}})
	}
	return records
}

func (e Editor) replace(before, after []keyedRecord) error {
	kept := map[recordKey]bool{}
	for _, current := range after {
		kept[current.key] = true
	}
	for _, old := range before {
		if err := objects.lock(e.ctx, e.tx, old.key, exclusive); err != nil {
			return err
		}
		if kept[old.key] {
			continue
		}
		if err := objects.delete(e.tx, old.key); err != nil {
			return err
		}
	}
	for _, current := range after {
		if err := objects.put(e.tx, current.key, current.record); err != nil {
			return err
		}
	}
	return nil
}

// dropStorage drops what previous keeps in storage and next, which may be nil,
// does not.
func dropStorage(tx *txn.Txn, previous, next *catalog.Table) error {
	var kept []uint32
	if next != nil {
		kept = next.StorageIDs()
	}
	for _, id := range previous.StorageIDs() {
		if !slices.Contains(kept, id) {
			tx.DropTable(id)
		}
	}
	if old := previous.Sequence; old != nil && (next == nil || next.Sequence.State != old.State) {
		return sequences.delete(tx, stateKey(old.State))
	}
	return dropRefreshes(tx, previous, next)
}

// DropTemp drops all of the session's temporary objects.
func (e Editor) DropTemp() error {
	if !e.conn.UsesTemp() {
		return nil
	}
	return dropObjects(e.tx, e.conn.temp.span())
}

// dropObjects drops the objects of whole spaces, which nobody else is using.
func dropObjects(tx *txn.Txn, span keys.Span) error {
	return scanObjects(tx, span, func(key recordKey, record *objectRecord) error {
		if record.Table != nil {
			if err := dropStorage(tx, &record.Table.Table, nil); err != nil {
				return err
			}
		}
		return objects.delete(tx, key)
	})
}

func scanObjects(tx *txn.Txn, span keys.Span, visit func(recordKey, *objectRecord) error) error {
	return objects.scan(tx, span, func(key recordKey, encoded string) error {
		var record objectRecord
		if err := decodeRecord(encoded, &record); err != nil {
			return err
		}
		return visit(key, &record)
	})
}
