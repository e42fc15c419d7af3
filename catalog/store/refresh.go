package store

import (
	"math"
	"time"

	"cairn/catalog"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// Refresh is how the refreshes of a scheduled index, or of a materialized data model
// object, or the expiries of a table, have gone. It commits with them.
type Refresh struct {
	// Last is when the last refresh or build that succeeded began, and Rows is how many
	// rows it processed.
	Last time.Time `json:"last,omitzero"`
	Rows int64     `json:"rows,omitzero"`
	// Next is when the next is due, or zero if the schedule sets no time.
	Next time.Time `json:"next,omitzero"`
	// Failures counts the attempts that have failed since, and Error is why the last did.
	Failures int    `json:"failures,omitzero"`
	Error    string `json:"error,omitzero"`
	// Generation is the first of the change log that an index may lack.
	Generation int64 `json:"generation,omitzero"`

	// The rest spares the scheduler a look into each database. Watched is the change log
	// whose backlog may start a refresh early, or 0.
	Database uint32 `json:"database,omitzero"`
	Table    uint32 `json:"table,omitzero"`
	Watched  uint32 `json:"watched,omitzero"`
}

// Tables is a snapshot of the tables of storage.
type Tables interface {
	Table(id uint32) *table.View
}

func refreshKey(oid uint32) recordKey { return recordKey{space: space(oid)} }

// RefreshOf returns the record of an index or a relation, as of a view. It is zero
// for one that has no schedule.
func RefreshOf(view Tables, oid uint32) (record Refresh, err error) {
	span := keys.Prefix(refreshes.stored(refreshKey(oid))[0])
	err = scanRecords(view.Table(uint32(refreshes)), span, func(_ recordKey, encoded string) error {
		return decodeRecord(encoded, &record)
	})
	return record, err
}

// RefreshesVersion differs between two views in which any record may differ.
func RefreshesVersion(view *txn.View) uint64 { return view.Table(uint32(refreshes)).Version() }

// Scheduled is an index or a relation, of any database, that has a schedule.
type Scheduled struct {
	OID uint32
	Refresh
}

// scheduledList is all of them at one version of their records.
type scheduledList struct {
	version uint64
	objects []Scheduled
}

// Scheduled lists all that has a schedule. The caller must not change it.
func (s *Store) Scheduled(view *txn.View) ([]Scheduled, error) {
	list := &scheduledList{version: RefreshesVersion(view)}
	if known := s.scheduled.Load(); known != nil && known.version == list.version {
		return known.objects, nil
	}
	err := scanRecords(view.Table(uint32(refreshes)), keys.All, func(key recordKey, encoded string) error {
		list.objects = append(list.objects, Scheduled{OID: uint32(key.space)})
		return decodeRecord(encoded, &list.objects[len(list.objects)-1].Refresh)
	})
	if err == nil {
		s.scheduled.Store(list)
	}
	return list.objects, err
}

// DatabaseName returns the name of a database, or "" if it has gone.
func (s *Store) DatabaseName(oid uint32) (name string, err error) {
	tx := s.db.Begin()
	defer tx.Rollback()
	err = databases.scan(tx, keys.All, func(key recordKey, encoded string) error {
		var record databaseRecord
		err := decodeRecord(encoded, &record)
		if record.OID == oid {
			name = key.name
		}
		return err
	})
	return name, err
}

// PutRefresh stores a record. The caller's lock on the table keeps others from it.
func PutRefresh(tx *txn.Txn, oid uint32, record Refresh) error {
	return refreshes.put(tx, refreshKey(oid), record)
}

// dropRefreshes drops the records of what has a schedule in previous, but not in next.
func dropRefreshes(tx *txn.Txn, previous, next *catalog.Table) error {
	scheduled := func(t *catalog.Table) map[uint32]bool {
		if t == nil {
			return nil
		}
		oids := map[uint32]bool{t.OID: t.OwnSchedule() != ""}
		for i := range t.Indexes {
			oids[t.Indexes[i].OID] = t.Indexes[i].Refresh != ""
		}
		return oids
	}
	kept := scheduled(next)
	for oid, had := range scheduled(previous) {
		if !had || kept[oid] {
			continue
		}
		if err := refreshes.delete(tx, refreshKey(oid)); err != nil {
			return err
		}
	}
	return nil
}

// ChangeLogSchema returns the schema of every change log: a generation, and the key of
// a row that was written in it.
func ChangeLogSchema() *table.Schema {
	return &table.Schema{
		Columns: []table.Column{{ID: 1, Type: types.Int8}, {ID: 2, Type: types.Bytea}},
		Key:     []table.KeyField{{Column: 0}, {Column: 1}},
	}
}

// PendingSpan is the part of the change log that the index may lack.
func (r Refresh) PendingSpan() keys.Span {
	return keys.Span{Start: string(keys.AppendInt(nil, r.Generation)), End: keys.Max}
}

// VisitPending gives the row keys of that part, a batch at a time. One that was written
// in several generations comes as often.
func (r Refresh) VisitPending(log *table.View, visit func(rowKeys *types.Vector, rows int) error) error {
	const keyColumn = 1
	var scanner table.Scanner
	rowKeys := types.NewVector(types.Bytea)
	scanner.Open(log, []keys.Span{r.PendingSpan()}, table.ScanOptions{})
	for {
		rows, err := scanner.Next()
		if err != nil || rows == 0 {
			return err
		}
		if err := scanner.Column(keyColumn, nil, rowKeys); err != nil {
			return err
		}
		if err := visit(rowKeys, rows); err != nil {
			return err
		}
	}
}

// PendingRows counts those keys, for an index of a table. It may stop once it has come to enough.
func (r Refresh) PendingRows(view *txn.View, of *catalog.Table, enough int64) (count int64, err error) {
	log := view.Table(of.ChangeLog)
	if log == nil {
		return 0, nil
	}
	return log.Count(r.PendingSpan(), enough)
}

// maxExactPending is the largest backlog in which a row counts once, however often it was written.
const maxExactPending = 100_000

// Backlog is the number of rows that have been written since an index was refreshed.
func Backlog(view *txn.View, of *catalog.Table, index *catalog.Index) (rows int64, err error) {
	record, err := RefreshOf(view, index.OID)
	if err != nil || !index.Lags() {
		return 0, err
	}
	if rows, err = record.PendingRows(view, of, math.MaxInt64); err != nil || rows == 0 || rows > maxExactPending {
		return rows, err
	}
	distinct := map[string]struct{}{}
	err = record.VisitPending(view.Table(of.ChangeLog), func(rowKeys *types.Vector, rows int) error {
		for at := range rows {
			distinct[rowKeys.Text(at)] = struct{}{}
		}
		return nil
	})
	return int64(len(distinct)), err
}
