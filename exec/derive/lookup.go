package derive

import (
	"cairn/catalog"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/table"
)

// Lookup finds rows through an index. The zero value is ready to use.
type Lookup struct {
	scanner table.Scanner
	field   types.Vector
	keys    [][]byte
}

// RowKeyFields returns the fields of a table's key, each with its column in an entry.
func RowKeyFields(of *catalog.Table, rowKey []int) []table.KeyField {
	fields := make([]table.KeyField, len(rowKey))
	for i, column := range rowKey {
		fields[i] = table.KeyField(of.Key[i])
		fields[i].Column = column
	}
	return fields
}

// Rows visits the key of each row whose entry is in spans, for as long as visit
// returns true. fields is from RowKeyFields.
func (l *Lookup) Rows(index *table.View, fields []table.KeyField, spans []keys.Span, visit func(rowKey string) (bool, error)) error {
	l.scanner.Open(index, spans, table.ScanOptions{FirstRows: 1})
	defer l.scanner.Close()
	for {
		rows, err := l.scanner.Next()
		if rows == 0 || err != nil {
			return err
		}
		l.keys = types.Resize(l.keys, rows)
		for at := range l.keys {
			l.keys[at] = l.keys[at][:0]
		}
		for _, field := range fields {
			l.field.Type = index.Schema().Columns[field.Column].Type
			if err := l.scanner.Column(field.Column, nil, &l.field); err != nil {
				return err
			}
			for at := range l.keys {
				l.keys[at] = keys.Append(l.keys[at], &l.field, at, field.Order())
			}
		}
		for _, key := range l.keys {
			if more, err := visit(string(key)); !more || err != nil {
				return err
			}
		}
	}
}

// Row returns the key of the first row whose entry starts with prefix, or "".
func (l *Lookup) Row(index *table.View, fields []table.KeyField, prefix string) (rowKey string, err error) {
	err = l.Rows(index, fields, []keys.Span{keys.Prefix(prefix)}, func(found string) (bool, error) {
		rowKey = found
		return false, nil
	})
	return rowKey, err
}
