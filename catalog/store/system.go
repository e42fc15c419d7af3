package store

import (
	"encoding/json"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// systemTable is the storage id of a table of the catalog. They all have one
// shape: a recordKey, then the record as JSON.
type systemTable uint32

// The system tables. Their numbers are part of the storage format.
const (
	counters systemTable = iota + 1
	databases
	roles
	// relations has a row for each table and each index, which share their names.
	relations
)

var systemTables = []systemTable{counters, databases, roles, relations}

const recordColumn = 3

// recordKey names a record. One that is in no database has only a name.
type recordKey struct {
	database     uint32
	schema, name string
}

func nameKey(name string) recordKey { return recordKey{name: name} }

func relationKey(schema, name string) recordKey {
	return recordKey{firstDatabaseOID, schema, catalog.FoldName(name)}
}

func (systemTable) schema() *table.Schema {
	return &table.Schema{
		Columns: []table.Column{
			{ID: 1, Type: types.Int8}, {ID: 2, Type: types.Text}, {ID: 3, Type: types.Text}, {ID: 4, Type: types.Text},
		},
		Key: []table.KeyField{{Column: 0}, {Column: 1}, {Column: 2}},
	}
}

func (k recordKey) row(record string) *types.Batch {
	return &types.Batch{Rows: 1, Columns: []*types.Vector{
		{Type: types.Int8, Ints: []int64{int64(k.database)}},
		{Type: types.Text, Texts: []string{k.schema}},
		{Type: types.Text, Texts: []string{k.name}},
		{Type: types.Text, Texts: []string{record}},
	}}
}

// stored returns the key as storage takes it: in a list of one.
func (t systemTable) stored(key recordKey) []string { return t.schema().Keys(key.row("")) }

func (t systemTable) put(tx *txn.Txn, key recordKey, record any) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return tx.Write(uint32(t), table.Put, t.stored(key), key.row(string(encoded)))
}

func (t systemTable) delete(tx *txn.Txn, key recordKey) error {
	return tx.Write(uint32(t), table.Delete, t.stored(key), nil)
}

// get reads the newest version of a record that tx can see.
func (t systemTable) get(tx *txn.Txn, key recordKey, record any) (found bool, err error) {
	view := tx.View()
	defer view.Release()
	rows := view.Table(uint32(t))
	if rows == nil {
		return false, nil
	}
	err = scanRecords(rows, keys.Prefix(t.stored(key)[0]), func(encoded string) error {
		found = true
		return decodeRecord(encoded, record)
	})
	return found, err
}

func scanRecords(rows *table.View, span keys.Span, visit func(encoded string) error) error {
	var scanner table.Scanner
	scanner.Open(rows, []keys.Span{span}, table.ScanOptions{})
	records := types.NewVector(types.Text)
	for {
		count, err := scanner.Next()
		if err != nil || count == 0 {
			return err
		}
		if err := scanner.Column(recordColumn, nil, records); err != nil {
			return err
		}
		for row := range count {
			if err := visit(records.Text(row)); err != nil {
				return err
			}
		}
	}
}

func decodeRecord(encoded string, record any) error {
	if err := json.Unmarshal([]byte(encoded), record); err != nil {
		return pgerr.New(pgerr.DataCorrupted, "could not read a record of the catalog: %v", err)
	}
	return nil
}
