package main

import (
	"fmt"
	"strings"
)

// statement is one statement to run on both servers.
type statement struct {
	sql string
	// writes is set if later statements depend on it, and ordered if the order of
	// its rows is defined.
	writes, ordered bool
}

const (
	tablesPerRound = 4
	// maxNesting bounds subqueries, whose cost multiplies.
	maxNesting = 2
)

// setUp returns the statements that make the round's schema and rows.
func (g *generator) setUp() []string {
	statements := []string{
		"DROP TABLE IF EXISTS t1, t2, t3, t4 CASCADE", "DROP VIEW IF EXISTS v",
		"SET TIME ZONE " + pick(g, "'UTC'", "'Europe/London'", "'America/St_Johns'"),
	}
	for i := range tablesPerRound {
		t := relation{name: fmt.Sprint("t", i+1), types: append(g.someTypes(), g.anyType(), g.anyType()), key: g.random.IntN(3)}
		definition := list(t.types, func(position int, t *sqlType) string { return fmt.Sprintf("c%d %s", position, t.name) })
		if t.key > 0 {
			definition += ", PRIMARY KEY (" + columnNames(t.types[:t.key]) + ")"
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, definition))
		for range pick(g, 0, 2, 3, 4, 5, 6) {
			statements = append(statements, g.insertValues(t), pick(g, "ANALYZE ", "VACUUM ")+t.name)
			if g.oneIn(2) {
				statements = append(statements, g.index(&t))
			}
		}
		g.tables = append(g.tables, t)
	}
	view := relation{name: "v", types: g.someTypes()}
	statements = append(statements, "CREATE VIEW v AS "+g.query(view.types, scope{nesting: 1}))
	g.views = append(g.views, view)
	return statements
}

func (g *generator) statement() statement {
	if g.oneIn(16) {
		return statement{sql: g.write(pick(g, g.tables...)), writes: true}
	}
	if t := pick(g, g.tables...); t.indexes != nil && g.oneIn(4) {
		return g.indexQuery(t)
	}
	types := []*sqlType{g.anyType()}
	for range g.random.IntN(3) {
		types = append(types, g.anyType())
	}
	query := g.query(types, scope{nesting: g.random.IntN(maxNesting + 1)})
	if g.oneIn(3) {
		return statement{sql: "SELECT * FROM (" + query + ") sorted" + g.orderBy(types), ordered: true}
	}
	return statement{sql: query}
}

// storable returns a value for a column. Keys are never NULL.
func (g *generator) storable(t relation, position int, value string) string {
	if typ := t.types[position-1]; position <= t.key {
		return fmt.Sprintf("coalesce(%s, (%s)::%s)", value, typ.literals[0], typ.name)
	}
	return value
}

func (g *generator) valuesRow(t relation) string {
	return "(" + list(t.types, func(position int, typ *sqlType) string { return g.storable(t, position, g.literal(typ)) }) + ")"
}

func (g *generator) insertValues(t relation) string {
	rows := make([]string, 1+g.random.IntN(6))
	for i := range rows {
		rows[i] = g.valuesRow(t)
	}
	return fmt.Sprintf("INSERT INTO %s VALUES %s ON CONFLICT DO NOTHING", t.name, strings.Join(rows, ", "))
}

// write never changes a key, where the order of the rows would decide the outcome.
// It stores only values that are there already, so that they cannot grow.
func (g *generator) write(t relation) string {
	s := scope{own: t.columns(t.name), nesting: 1}
	last := len(t.types)
	set := func(from scope) string { return fmt.Sprintf("SET c%d = %s", last, g.leaf(t.types[last-1], from)) }
	other := pick(g, g.tables...)
	switch choice := g.random.IntN(8); {
	case choice == 0:
		return "VACUUM " + t.name
	case choice == 1:
		return fmt.Sprintf("DELETE FROM %s WHERE c1 = %s AND %s RETURNING *", t.name, g.literal(intType), g.expr(boolType, s, 3))
	case choice == 2:
		return "UPDATE " + t.name + " " + set(s) + g.where(s) + " RETURNING *"
	case choice == 3:
		both := scope{own: append(other.columns("o"), s.own...)}
		return fmt.Sprintf("UPDATE %s %s FROM %s o WHERE %[1]s.c1 = o.c1 AND %[4]s", t.name, set(s), other.name, g.expr(boolType, both, 2))
	case choice == 4 && t.key > 0:
		return fmt.Sprintf("INSERT INTO %s VALUES %s ON CONFLICT (%s) DO UPDATE %s WHERE %s RETURNING *",
			t.name, g.valuesRow(t), columnNames(t.types[:t.key]), set(scope{own: t.columns("excluded")}), g.expr(boolType, s, 2))
	case choice == 5:
		// The new row has the c1 that no other has, and so repeats no key.
		unmatched := list(t.types, func(position int, typ *sqlType) string {
			if position == 1 {
				return "o.c1"
			}
			return g.storable(t, position, g.literal(typ))
		})
		return fmt.Sprintf("MERGE INTO %s USING (SELECT DISTINCT c1 FROM %s WHERE c1 < 3) o ON %[1]s.c1 = o.c1 "+
			"WHEN MATCHED AND %[3]s THEN DELETE WHEN MATCHED THEN UPDATE %s WHEN NOT MATCHED AND o.c1 = 1 THEN INSERT VALUES (%s)",
			t.name, other.name, g.expr(boolType, scope{own: s.own}, 2), set(s), unmatched)
	default:
		return g.insertValues(t)
	}
}
