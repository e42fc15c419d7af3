package store

import (
	"context"
	"slices"
	"sync"

	"cairn/catalog"
	"cairn/storage/txn"
)

// Editor changes the catalog within one statement of a transaction. Its methods
// see the newest commit, so that what they read after a lock is current.
//
// A table's descriptor is guarded by the table's lock, which the caller takes. A
// free name is guarded by the lock on the row that it would have.
type Editor struct {
	store *Store
	ctx   context.Context
	tx    *txn.Txn
}

// Edit returns an editor whose waits end with ctx.
func (s *Store) Edit(ctx context.Context, tx *txn.Txn) Editor { return Editor{s, ctx, tx} }

// Catalog returns the catalog as it is now.
func (e Editor) Catalog() (*catalog.Catalog, error) {
	view := e.tx.View()
	defer view.Release()
	return e.store.Catalog(view)
}

// IsIndex reports whether a name is that of an index.
func (e Editor) IsIndex(schema, name string) (bool, error) {
	var record relationRecord
	_, err := relations.get(e.tx, relationKey(schema, name), &record)
	return record.IndexOf != 0, err
}

func (e Editor) nameTaken(schema, name string) (bool, error) {
	return relations.get(e.tx, relationKey(schema, name), &struct{}{})
}

// ClaimName reports whether a name is free, and if so keeps others from taking
// it until the transaction ends. It waits for one that has claimed it already.
func (e Editor) ClaimName(schema, name string) (free bool, err error) {
	// Looking first spares CREATE TABLE IF NOT EXISTS a lock on a table that exists.
	if taken, err := e.nameTaken(schema, name); taken || err != nil {
		return false, err
	}
	if err := e.lock(relationKey(schema, name)); err != nil {
		return false, err
	}
	taken, err := e.nameTaken(schema, name)
	return !taken, err
}

func (e Editor) lock(key recordKey) error {
	if err := e.tx.LockTable(e.ctx, uint32(relations), txn.LockUse); err != nil {
		return err
	}
	return e.tx.LockRows(e.ctx, uint32(relations), relations.stored(key), txn.ReadsRow)
}

// Replace stores the descriptor next in place of previous. Either may be nil.
// The caller has claimed the names that are new.
func (e Editor) Replace(previous, next *catalog.Table) error {
	before, after := relationRecords(previous), relationRecords(next)
	for _, old := range before {
		if err := e.lock(old.key); err != nil {
			return err
		}
		if slices.ContainsFunc(after, func(kept keyedRecord) bool { return kept.key == old.key }) {
			continue
		}
		if err := relations.delete(e.tx, old.key); err != nil {
			return err
		}
	}
	for _, current := range after {
		if err := relations.put(e.tx, current.key, current.record); err != nil {
			return err
		}
	}
	return nil
}

type keyedRecord struct {
	key    recordKey
	record relationRecord
}

func relationRecords(t *catalog.Table) []keyedRecord {
	if t == nil {
		return nil
	}
	records := []keyedRecord{{relationKey(t.Schema, t.Name), relationRecord{Table: recordOf(t)}}}
	if t.KeyConstraint != "" {
		records = append(records, keyedRecord{relationKey(t.Schema, t.KeyConstraint), relationRecord{IndexOf: t.OID}})
	}
	return records
}

// bigObjectClaims lists the big objects that transactions have set out to create,
// until each is known to be gone.
type bigObjectClaims struct {
	sync.Mutex
	oids []uint32
}

// add returns the claims before this one.
func (c *bigObjectClaims) add(oid uint32) []uint32 {
	c.Lock()
	defer c.Unlock()
	earlier := slices.Clone(c.oids)
	c.oids = append(c.oids, oid)
	return earlier
}

func (c *bigObjectClaims) remove(gone []uint32) {
	c.Lock()
	defer c.Unlock()
	c.oids = slices.DeleteFunc(c.oids, func(oid uint32) bool { return slices.Contains(gone, oid) })
}

// ClaimBigObject reports whether the database has room, under limit, for one
// more big object, whose table the caller has locked. It waits for the creators
// that came before it only if the answer depends on whether they commit.
func (e Editor) ClaimBigObject(oid uint32, limit int) (room bool, err error) {
	count, unseen, err := e.countBigObjects(e.store.claims.add(oid))
	if err != nil || count+len(unseen) < limit {
		return err == nil, err
	}
	for _, claimed := range unseen {
		if err := e.tx.LockTable(e.ctx, claimed, txn.LockUse); err != nil {
			return false, err
		}
	}
	count, gone, err := e.countBigObjects(unseen)
	e.store.claims.remove(gone)
	return count < limit, err
}

// countBigObjects also returns those of claimed that are not in the catalog.
func (e Editor) countBigObjects(claimed []uint32) (count int, unseen []uint32, err error) {
	current, err := e.Catalog()
	if err != nil {
		return 0, nil, err
	}
	for _, t := range current.Tables() {
		if t.Kind == catalog.BigObject {
			count++
		}
	}
	return count, slices.DeleteFunc(claimed, func(oid uint32) bool {
		_, seen := current.ByOID(oid)
		return seen
	}), nil
}
