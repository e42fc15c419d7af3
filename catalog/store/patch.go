package store

import (
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// maxPatchedRecords is the most records that are looked up one by one, in place of
// a scan of them all.
const maxPatchedRecords = 256

// patch is what turns the tables of one catalog into those of another.
type patch struct {
	base           *cachedCatalog
	removed, added []*catalog.Table
}

// patched returns the catalog of rows, made from one of an earlier version. That is
// nil unless the two differ in a few tables, whose row types nothing uses.
func (d *decoder) patched(base *cachedCatalog, rows *table.View, spaces []space) *catalog.Catalog {
	rowKeys, ok := rows.Differences(base.rows, maxPatchedRecords)
	if !ok {
		return nil
	}
	if d.holdsTooMany(len(base.catalog.Tables()) + len(base.catalog.Types()) + len(base.catalog.Schemas()) + len(base.catalog.Roles())) {
		return nil
	}
	d.reads, d.current, d.byOID = d.reads+1, d.current[:0], base.typeMakers
	p := patch{base: base}
	for _, key := range rowKeys {
		seen := slices.ContainsFunc(spaces, func(s space) bool { return s.span().Contains(key) })
		if seen && !d.patchRecord(&p, rows, key) {
			return nil
		}
	}
	if p.removed == nil && p.added == nil {
		return base.catalog
	}
	return base.catalog.WithTables(p.removed, p.added)
}

// patchRecord adds the change of one record to p, and reports whether it could. An
// error is left for the scan to meet again.
func (d *decoder) patchRecord(p *patch, rows *table.View, key string) bool {
	before, wasTable := d.tableEntry(p.base.rows, key)
	after, isTable := d.tableEntry(rows, key)
	if !wasTable || !isTable || before == after {
		return wasTable && isTable
	}
	if before != nil {
		old, found := p.base.catalog.ByOID(before.record.oid())
		if !found || p.base.typeMakers[old.OID] != nil {
			return false
		}
		p.removed = append(p.removed, old)
	}
	if after != nil {
		b, err := d.build(after)
		if err != nil {
			return false
		}
		p.added = append(p.added, b.table)
	}
	return true
}

// tableEntry returns the entry of the table that has a key, or nil if nothing has it
// or an index does. It fails for any other kind of record.
func (d *decoder) tableEntry(rows *table.View, key string) (e *entry, ok bool) {
	err := scanRecords(rows, keys.Prefix(key), func(_ recordKey, encoded string) (err error) {
		if !strings.HasPrefix(encoded, indexRecordPrefix) {
			e, err = d.entryOf(encoded)
		}
		return err
	})
	return e, err == nil && (e == nil || e.record.Table != nil)
}

// typeMakers returns, of the latest read, the entries of the declared types and of
// the tables whose row types are in use.
func (d *decoder) typeMakers() map[uint32]*entry {
	makers := map[uint32]*entry{}
	for _, e := range d.current {
		if e.record.Type != nil {
			makers[e.record.oid()] = e
		}
		if e.built == nil {
			continue
		}
		for _, used := range e.built.uses {
			makers[used.oid] = d.find(used.oid)
		}
	}
	return makers
}
