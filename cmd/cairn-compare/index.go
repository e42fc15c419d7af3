package main

import (
	"fmt"
	"strings"
)

// index returns a CREATE INDEX of any form but unique, under which the order of rows
// would decide what a write does. It notes what queries have to say to use it.
func (g *generator) index(t *relation) string {
	columns := t.columns(t.name)
	var fields []string
	var matches indexMatch
	for _, i := range g.random.Perm(len(columns))[:1+g.random.IntN(2)] {
		field := columns[i]
		if g.oneIn(5) {
			field.sql = fmt.Sprintf("(coalesce(%s, %s))", field.sql, g.literal(field.typ))
		}
		matches.fields = append(matches.fields, field)
		fields = append(fields, field.sql+pick(g, "", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"))
	}
	sql := fmt.Sprintf("CREATE INDEX ON %s (%s)", t.name, strings.Join(fields, ", "))
	if g.oneIn(4) {
		sql += " INCLUDE (" + pick(g, columns...).sql + ")"
	}
	if g.oneIn(4) {
		tested := pick(g, columns...)
		if matches.predicate = tested.sql + " IS NOT NULL"; tested.typ == intType {
			matches.predicate = g.directMatch(tested, false)
		}
		sql += " WHERE " + matches.predicate
	}
	t.indexes = append(t.indexes, matches)
	return strings.ReplaceAll(sql, t.name+".", "")
}

// indexMatch is the fields of an index, and its predicate if it has one.
type indexMatch struct {
	fields    []column
	predicate string
}

// directMatch returns a condition that an index on a field can answer. With casts, the
// field may have to be converted to be compared.
func (g *generator) directMatch(field column, casts bool) string {
	value := func() string {
		if casts && field.typ == intType && g.oneIn(5) {
			return pick(g, "1.5", "2.0", "1e30", "-1e30", "2::float8", "5000000000")
		}
		return g.literal(field.typ)
	}
	switch choice := g.random.IntN(8); choice {
	case 0:
		return field.sql + pick(g, " IS NULL", " IS NOT NULL")
	case 1:
		return fmt.Sprintf("%s %sIN (%s, %s)", field.sql, pick(g, "", "", "NOT "), value(), value())
	case 2:
		return fmt.Sprintf("%s BETWEEN %s AND %s", field.sql, value(), value())
	default:
		return field.sql + pick(g, " = ", " = ", " = ", " < ", " <= ", " > ", " >= ", " <> ") + value()
	}
}

// indexFilter returns a condition that is likely to use one of a table's indexes.
func (g *generator) indexFilter(index indexMatch) string {
	var conds []string
	for _, field := range index.fields[:1+g.random.IntN(len(index.fields))] {
		conds = append(conds, g.directMatch(field, true))
	}
	if len(index.fields) > 1 && g.oneIn(6) {
		a, b := index.fields[0], index.fields[1]
		conds = []string{fmt.Sprintf("(%s, %s) %s (%s, %s)", a.sql, b.sql, pick(g, ">", ">=", "<", "<="), g.literal(a.typ), g.literal(b.typ))}
	}
	if index.predicate != "" && !g.oneIn(4) {
		conds = append(conds, index.predicate)
	}
	return strings.Join(conds, " AND ")
}

// indexQuery reads a table that has indexes, by one or two of them or in the order of one.
func (g *generator) indexQuery(t relation) statement {
	index := pick(g, t.indexes...)
	where := g.indexFilter(index)
	if g.oneIn(4) {
		where = "(" + where + ")" + pick(g, " OR ", " AND ") + "(" + g.indexFilter(pick(g, t.indexes...)) + ")"
	}
	from, first := " FROM "+t.name+" WHERE "+where, index.fields[0]
	switch choice := g.random.IntN(4); {
	case choice == 0:
		// Rows that tie look alike.
		sorted := strings.Join(mapped(index.fields, func(c column) string { return c.sql }), ", ")
		order := strings.Join(mapped(index.fields, func(c column) string { return c.sql + pick(g, "", " DESC", " NULLS FIRST", " DESC NULLS LAST") }), ", ")
		return statement{sql: "SELECT " + sorted + pick(g, from, " FROM "+t.name) + " ORDER BY " + order + pick(g, "", " LIMIT 3"), ordered: true}
	case choice == 1 && first.typ == intType:
		return statement{sql: fmt.Sprintf("SELECT min(%s), max(%[1]s)%s", first.sql, pick(g, from, " FROM "+t.name))}
	default:
		return statement{sql: "SELECT *" + from}
	}
}

func mapped(columns []column, text func(column) string) []string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = text(c)
	}
	return texts
}
