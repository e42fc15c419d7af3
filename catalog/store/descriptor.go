package store

import (
	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/row"
	"cairn/storage/table"
)

// relationRecord is a row of relations. The JSON names here are part of the
// storage format, which is why descriptors are not marshalled directly.
type relationRecord struct {
	// IndexOf is set in the record of an index, which only holds its name.
	IndexOf uint32       `json:"index_of,omitempty"`
	Table   *tableRecord `json:"table,omitempty"`
}

// indexRecordPrefix lets a load pass over an index without decoding it.
const indexRecordPrefix = `{"index_of":`

type tableRecord struct {
	OID           uint32         `json:"oid"`
	Schema        string         `json:"schema"`
	Name          string         `json:"name"`
	Kind          catalog.Kind   `json:"kind"`
	Status        catalog.Status `json:"status,omitempty"`
	Columns       []columnRecord `json:"columns"`
	LastColumnID  uint16         `json:"last_column_id"`
	Key           []keyRecord    `json:"key,omitempty"`
	KeyConstraint string         `json:"key_constraint,omitempty"`
	Checks        []checkRecord  `json:"checks,omitempty"`
}

type columnRecord struct {
	ID      uint16 `json:"id"`
	Name    string `json:"name"`
	Type    uint32 `json:"type"`
	Mod     int32  `json:"mod"`
	NotNull bool   `json:"not_null,omitempty"`
	Default string `json:"default,omitempty"`
	Missing []byte `json:"missing,omitempty"`
	Hidden  bool   `json:"hidden,omitempty"`
}

type keyRecord struct {
	Column int  `json:"column"`
	Desc   bool `json:"desc,omitempty"`
}

type checkRecord struct {
	Name     string `json:"name"`
	Expr     string `json:"expr"`
	NotValid bool   `json:"not_valid,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

func recordOf(t *catalog.Table) *tableRecord {
	record := &tableRecord{
		OID: t.OID, Schema: t.Schema, Name: t.Name, Kind: t.Kind, Status: t.Status,
		LastColumnID: t.LastColumnID, KeyConstraint: t.KeyConstraint,
	}
	for _, column := range t.Columns {
		var missing []byte
		if column.Missing != nil {
			missing = row.Append(nil, column.Missing, 0)
		}
		record.Columns = append(record.Columns, columnRecord{
			ID: column.ID, Name: column.Name, Type: column.Type.OID, Mod: column.Type.Mod,
			NotNull: column.NotNull, Default: column.Default, Missing: missing, Hidden: column.Hidden,
		})
	}
	for _, field := range t.Key {
		record.Key = append(record.Key, keyRecord(field))
	}
	for _, check := range t.Checks {
		record.Checks = append(record.Checks, checkRecord(check))
	}
	return record
}

func (r *tableRecord) descriptor() (*catalog.Table, error) {
	t := &catalog.Table{
		OID: r.OID, Schema: r.Schema, Name: r.Name, Kind: r.Kind, Status: r.Status,
		LastColumnID: r.LastColumnID, KeyConstraint: r.KeyConstraint,
	}
	for _, stored := range r.Columns {
		typ, ok := types.ByOID(stored.Type)
		if !ok {
			return nil, pgerr.New(pgerr.DataCorrupted,
				`column "%s" of relation "%s" has unknown type %d`, stored.Name, r.Name, stored.Type)
		}
		column := catalog.Column{
			ID: stored.ID, Name: stored.Name, Type: typ.WithMod(stored.Mod),
			NotNull: stored.NotNull, Default: stored.Default, Hidden: stored.Hidden,
		}
		if stored.Missing != nil {
			column.Missing = types.NewVector(column.Type)
			row.Decode(string(stored.Missing), column.Missing)
			column.Missing.Shape = types.Constant
		}
		t.Columns = append(t.Columns, column)
	}
	for _, field := range r.Key {
		t.Key = append(t.Key, catalog.KeyField(field))
	}
	for _, check := range r.Checks {
		t.Checks = append(t.Checks, catalog.Check(check))
	}
	return t, nil
}

// SchemaOf returns what storage needs to know of a table.
func SchemaOf(t *catalog.Table) *table.Schema {
	schema := &table.Schema{}
	for _, column := range t.Columns {
		schema.Columns = append(schema.Columns, table.Column{ID: column.ID, Type: column.Type, Missing: column.Missing})
	}
	for _, field := range t.Key {
		schema.Key = append(schema.Key, table.KeyField(field))
	}
	return schema
}
