package dataloader

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// The staging table holds rows on their way, where COPY alone cannot write them.
const (
	stagingTable = "pg_temp.cairn_load"
	lineColumn   = `"cairn line"`
)

// statements is the SQL that writes rows.
type statements struct {
	// prepare is run once. If there is one, each row ends with its line number.
	prepare string
	// write takes the rows as COPY data.
	write string
	// stageKeys takes them too, each with its number, and findStored then lists those whose key
	// is stored. They are set if that would be a reason to refuse a row.
	stageKeys, findStored string
}

// list spells each column by a format, in which NAME and TYPE stand for its own.
func list(columns []column, format, separator string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = strings.NewReplacer("NAME", pgx.Identifier{c.field.name}.Sanitize(), "TYPE", c.field.typeName).Replace(format)
	}
	return strings.Join(items, separator)
}

func splitByKey(columns []column) (key, others []column) {
	for _, c := range columns {
		if c.field.inKey {
			key = append(key, c)
		} else {
			others = append(others, c)
		}
	}
	return key, others
}

func newStatements(o *object, h *header, replace bool) (statements, error) {
	names, from := list(h.columns, "NAME", ", "), " FROM STDIN (FORMAT csv, DELIMITER '"+string(h.separator)+"')"
	var onward string
	switch {
	case replace && !o.rules.ReplacesRepeatedKey:
		if h.key(o) == nil {
			return statements{}, fmt.Errorf("--replace finds rows by key, and the file does not hold a key of %s", o.name)
		}
		onward = replacing(o, h)
	case o.rules.Writable:
		direct := statements{write: "COPY " + o.name + " (" + names + ")" + from}
		if key, _ := splitByKey(h.columns); h.key(o) != nil && !o.rules.MergesRepeatedKey && !o.rules.ReplacesRepeatedKey {
			direct.stageKeys = fmt.Sprintf("CREATE TABLE %s (%s, %s bigint); COPY %[1]s%[4]s", stagingTable, list(h.columns, "NAME text", ", "), lineColumn, from)
			direct.findStored = fmt.Sprintf("SELECT given.%s FROM %s AS given JOIN %s AS stored ON %s",
				lineColumn, stagingTable, o.name, list(key, "stored.NAME = given.NAME::TYPE", " AND "))
		}
		return direct, nil
	default:
		// A view may take an INSERT, and the server knows why any other kind does not.
		onward = fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %s ORDER BY %s", o.name, names, stagingTable, lineColumn)
	}
	return statements{
		prepare: fmt.Sprintf("CREATE TABLE %s (%s, %s bigint) ON COMMIT DROP", stagingTable, list(h.columns, "NAME TYPE", ", "), lineColumn),
		write:   fmt.Sprintf("TRUNCATE %s; COPY %[1]s%s; %s", stagingTable, from, onward),
	}, nil
}

// replacing writes the last staged row of each key. ON CONFLICT would refuse one that
// leaves out a NOT NULL field, even if the stored row has it.
func replacing(o *object, h *header) string {
	key, others := splitByKey(h.columns)
	names, keyNames, update := list(h.columns, "NAME", ", "), list(key, "NAME", ", "), ""
	if others != nil {
		update = "WHEN MATCHED THEN UPDATE SET " + list(others, "NAME = given.NAME", ", ")
	}
	last := fmt.Sprintf("SELECT DISTINCT ON (%s) %s FROM %s ORDER BY %[1]s, %[4]s DESC", keyNames, names, stagingTable, lineColumn)
	return fmt.Sprintf("MERGE INTO %s AS stored USING (%s) AS given ON %s %s WHEN NOT MATCHED THEN INSERT (%s) OVERRIDING SYSTEM VALUE VALUES (%s)",
		o.name, last, list(key, "stored.NAME = given.NAME", " AND "), update, names, list(h.columns, "given.NAME", ", "))
}
