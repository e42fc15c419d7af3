package remote

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Column is a column as its server has it, which may not be as it is declared here.
type Column struct {
	typeOID uint32
	mod     int32
	// inUTF8 is set if the server's text, compared as bytes, is in code point order.
	inUTF8 bool
}

// Describe returns the first columns of a query without running it. That locks its
// tables, so the answer holds for the transaction.
func (l *Link) Describe(ctx context.Context, sql string, count int) ([]Column, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	columns, known := l.described[sql]
	if known || count == 0 {
		return columns, nil
	}
	if err := l.readyForQuery(ctx); err != nil {
		return nil, err
	}
	inUTF8 := l.conn.ParameterStatus("server_encoding") == "UTF8"
	describe := &request{sql: sql, take: func(message pgproto3.BackendMessage) bool {
		if description, ok := message.(*pgproto3.RowDescription); ok {
			for _, field := range description.Fields {
				columns = append(columns, Column{field.DataTypeOID, field.TypeModifier, inUTF8})
			}
		}
		return false
	}}
	if err := l.exchange(ctx, describe, &pgproto3.Parse{Query: sql}, &pgproto3.Describe{ObjectType: 'S'}, &pgproto3.Sync{}); err != nil {
		return nil, err
	}
	if len(columns) != count {
		return nil, l.wrongColumnCount()
	}
	l.described[sql] = columns
	return columns, nil
}

func (l *Link) wrongColumnCount() error {
	return pgerr.New(pgerr.ProtocolViolation, `server "%s" answered with the wrong number of columns`, l.server.Name)
}

// HasFormOf reports whether the column's binary form is that of a declared type. Any
// other is read as text. Types that name objects have OIDs for their binary form.
func (c Column) HasFormOf(declared types.Type) bool {
	declared = declared.Underlying()
	element := declared
	if declared.Elem != nil {
		element = declared.ElemType()
	}
	return c.typeOID == declared.OID && declared.OID < types.FirstUserOID && !slices.ContainsFunc(types.RegTypes, element.Is)
}

// families are types among which a value that can be read at all stays the same.
var families = [][]uint32{{types.Int2.OID, types.Int4.OID, types.Int8.OID}, {types.Text.OID, types.Varchar.OID}}

// ComparesAs reports whether the server compares the column's values as they compare
// once they are read as a declared type. A modifier may round them, or cut them.
func (c Column) ComparesAs(declared types.Type) bool {
	declared = declared.Underlying()
	if declared.Mod != types.NoMod && declared.Mod != c.mod || declared.Category == types.CategoryString && !c.inUTF8 {
		return false
	}
	return c.typeOID == declared.OID || slices.ContainsFunc(families, func(family []uint32) bool {
		return slices.Contains(family, c.typeOID) && slices.Contains(family, declared.OID)
	})
}
