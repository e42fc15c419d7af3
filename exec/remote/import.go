package remote

import (
	"context"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Table is a relation of another server that can be read.
type Table struct {
	Name        string
	IsPartition bool
	Columns     []TableColumn
}

// TableColumn is a column of a Table. Type and Default are SQL.
type TableColumn struct {
	Name, Type, Default string
	NotNull             bool
}

// The outer joins give a row to an empty schema, and to a table with no columns.
const tablesSQL = `SELECT c.relname, c.relispartition, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
	CASE WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, d.adrelid) END
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
WHERE n.nspname = $1 ORDER BY c.relname, a.attnum`

// Tables lists the relations of a schema, by name.
func (l *Link) Tables(ctx context.Context, schema string) (tables []Table, err error) {
	text, truth := Result{Type: types.Text}, Result{Type: types.Bool}
	cursor, err := l.Open(ctx, Query{
		SQL: tablesSQL, Args: []*types.Vector{types.ConstantOf(types.Text, schema)}, Env: types.DefaultEnv(),
		Results: []Result{text, truth, text, text, truth, text},
	})
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	for found := false; ; found = true {
		batch, err := cursor.Next(ctx)
		switch {
		case batch != nil:
			tables = appendTables(tables, batch)
		case err == nil && !found:
			return nil, pgerr.New(pgerr.FDWSchemaNotFound, `schema "%s" is not present on foreign server "%s"`, schema, l.server.Name)
		default:
			return tables, err
		}
	}
}

func appendTables(tables []Table, batch *types.Batch) []Table {
	c := batch.Columns
	for row := range batch.Rows {
		if c[0].IsNull(row) {
			continue
		}
		if len(tables) == 0 || tables[len(tables)-1].Name != c[0].Text(row) {
			tables = append(tables, Table{Name: c[0].Text(row), IsPartition: c[1].IsTrue(row)})
		}
		if table := &tables[len(tables)-1]; !c[2].IsNull(row) {
			table.Columns = append(table.Columns, TableColumn{Name: c[2].Text(row), Type: c[3].Text(row), NotNull: c[4].IsTrue(row), Default: c[5].Text(row)})
		}
	}
	return tables
}
