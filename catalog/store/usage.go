package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/storage/keys"
	"cairn/storage/txn"
)

// UsageKey is what usage is totalled by. It names the object, so that its past
// outlives it.
type UsageKey struct {
	Database uint32
	// Day is in UTC, as in 2026-01-31.
	Day, Role, Schema, Object string
}

// Usage is a row of cairn.usage.
type Usage struct {
	UsageKey  `json:"-"`
	Read      int64 `json:"read,omitzero"`
	Processed int64 `json:"processed,omitzero"`
	// Bytes is the size of the object and its indexes when it was last measured on
	// that day. It is in the row of the owner.
	Bytes int64 `json:"bytes,omitzero"`
}

// UsageSet is rows by their keys.
type UsageSet map[UsageKey]Usage

// Add adds the counts of a row to those that the set has for its key.
func (s UsageSet) Add(row Usage) {
	sum := s[row.UsageKey]
	sum.UsageKey, sum.Read, sum.Processed = row.UsageKey, sum.Read+row.Read, sum.Processed+row.Processed
	s[row.UsageKey] = sum
}

// nameSeparator is in no name.
const nameSeparator = "\x00"

func (k UsageKey) record() recordKey {
	return recordKey{space(k.Database), k.Day, k.Role + nameSeparator + k.Schema + nameSeparator + k.Object}
}

// dayBoundary is the key that parts a database's earlier days from this one.
func dayBoundary(database uint32, day string) string {
	return usage.stored(recordKey{space: space(database), schema: day})[0]
}

// Usage returns the rows of a database, in order. They include counts that have not
// been saved, and today's sizes are those of now.
func (s *Store) Usage(database uint32, unsaved UsageSet, today string) ([]Usage, error) {
	tx := s.db.Begin()
	defer tx.Rollback()
	rows, err := savedUsage(tx, database, "")
	if err == nil {
		err = s.updateUsage(tx, database, rows, unsaved, today)
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b Usage) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Object, b.Object))
	}), err
}

func savedUsage(tx *txn.Txn, database uint32, firstDay string) (UsageSet, error) {
	rows, span := UsageSet{}, keys.Span{Start: dayBoundary(database, firstDay), End: space(database).span().End}
	return rows, usage.scan(tx, span, func(key recordKey, encoded string) error {
		role, name, _ := strings.Cut(key.name, nameSeparator)
		schema, object, _ := strings.Cut(name, nameSeparator)
		row := Usage{UsageKey: UsageKey{database, key.schema, role, schema, object}}
		err := decodeRecord(encoded, &row)
		rows[row.UsageKey] = row
		return err
	})
}

// updateUsage adds to the rows of a database its unsaved counts, and measures its objects.
func (s *Store) updateUsage(tx *txn.Txn, database uint32, rows, unsaved UsageSet, today string) error {
	for _, counted := range unsaved {
		if counted.Database == database {
			rows.Add(counted)
		}
	}
	view := tx.Newest()
	defer view.Release()
	current, err := s.database(database).catalogs.get(view.Table(uint32(objects)))
	if err != nil {
		return err
	}
	// What has been dropped or renamed today is stored no more.
	for key, row := range rows {
		if row.Bytes = 0; key.Day == today {
			rows[key] = row
		}
	}
	for _, t := range current.Tables() {
		if bytes := storedBytes(view, t); bytes > 0 {
			key := UsageKey{database, today, current.RoleName(t.Owner), t.Schema, t.Name}
			rows[key] = Usage{key, rows[key].Read, rows[key].Processed, bytes}
		}
	}
	maps.DeleteFunc(rows, func(key UsageKey, row Usage) bool { return row == Usage{UsageKey: key} })
	return nil
}

func storedBytes(view *txn.View, t *catalog.Table) (bytes int64) {
	for _, id := range t.StorageIDs() {
		if stored := view.Table(id); stored != nil {
			bytes += stored.DiskBytes()
		}
	}
	return bytes
}

// SaveUsage adds counts to the rows of every database, records today's sizes, and
// forgets the days before firstKept. Only one call runs at a time.
func (s *Store) SaveUsage(unsaved UsageSet, today, firstKept string) error {
	firstDay := today
	for key := range unsaved {
		firstDay = min(firstDay, key.Day)
	}
	return s.commit(func(tx *txn.Txn) error {
		return databases.scan(tx, keys.All, func(_ recordKey, encoded string) error {
			var record databaseRecord
			if err := decodeRecord(encoded, &record); err != nil {
				return err
			}
			before, err := savedUsage(tx, record.OID, firstDay)
			after := maps.Clone(before)
			if err := cmp.Or(err, s.updateUsage(tx, record.OID, after, unsaved, today), replaceUsage(tx, before, after)); err != nil {
				return err
			}
			return dropUsage(tx, keys.Span{Start: space(record.OID).span().Start, End: dayBoundary(record.OID, firstKept)})
		})
	})
}

func replaceUsage(tx *txn.Txn, before, after UsageSet) (err error) {
	for key := range before {
		if _, kept := after[key]; !kept {
			err = cmp.Or(err, usage.delete(tx, key.record()))
		}
	}
	for key, row := range after {
		if row != before[key] {
			err = cmp.Or(err, usage.put(tx, key.record(), row))
		}
	}
	return err
}

func dropUsage(tx *txn.Txn, span keys.Span) error {
	return usage.scan(tx, span, func(key recordKey, _ string) error { return usage.delete(tx, key) })
}
