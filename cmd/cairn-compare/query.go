package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// relation is a table, a view or a CTE. Its columns are named c1, c2 and so on.
type relation struct {
	name  string
	types []*sqlType
	// key is how many of a table's first columns are its primary key.
	key     int
	indexes []indexMatch
}

func (r relation) columns(alias string) (columns []column) {
	for i, t := range r.types {
		columns = append(columns, column{fmt.Sprintf("%s.c%d", alias, i+1), t})
	}
	return columns
}

func (g *generator) someTypes() []*sqlType {
	types := []*sqlType{intType}
	for range g.random.IntN(3) {
		types = append(types, g.anyType())
	}
	return types
}

// list joins what item makes of each of types.
func list(types []*sqlType, item func(position int, t *sqlType) string) string {
	items := make([]string, len(types))
	for i, t := range types {
		items[i] = item(i+1, t)
	}
	return strings.Join(items, ", ")
}

func columnNames(types []*sqlType) string {
	return list(types, func(position int, _ *sqlType) string { return fmt.Sprint("c", position) })
}

func selectList(types []*sqlType, value func(position int, t *sqlType) string) string {
	return list(types, func(position int, t *sqlType) string { return fmt.Sprintf("%s AS c%d", value(position, t), position) })
}

// query returns a query whose columns have the given types.
func (g *generator) query(types []*sqlType, s scope) string {
	inner := scope{outer: s.outer, nesting: s.nesting - 1}
	switch choice := g.random.IntN(20); {
	case s.nesting > 0 && choice < 2:
		operator := pick(g, "UNION", "INTERSECT", "EXCEPT", "UNION") + pick(g, "", " ALL")
		return "(" + g.query(types, inner) + ") " + operator + " (" + g.query(types, inner) + ")"
	case s.nesting > 0 && choice < 4:
		return g.with(types, inner)
	case choice < 7:
		return g.grouped(types, s)
	case choice < 9:
		from, s := g.fromWhere(s)
		windowed := 1 + g.random.IntN(len(types))
		return "SELECT " + selectList(types, func(position int, t *sqlType) string {
			if position == windowed {
				return g.window(t, s.own)
			}
			return g.leaf(t, s)
		}) + from
	}
	from, s := g.fromWhere(s)
	body := selectList(types, func(_ int, t *sqlType) string { return g.expr(t, s, 3) }) + from
	switch g.random.IntN(8) {
	case 0:
		return "SELECT DISTINCT " + body
	case 1:
		return "SELECT DISTINCT ON (1) " + body + " ORDER BY " + list(types, func(position int, _ *sqlType) string { return strconv.Itoa(position) })
	case 2:
		return "SELECT " + body + g.orderBy(types) + pick(g, " LIMIT 1", " LIMIT 4 OFFSET 2", " OFFSET 3", " FETCH FIRST 2 ROWS WITH TIES")
	default:
		return "SELECT " + body
	}
}

func (g *generator) orderBy(types []*sqlType) string {
	positions := make([]column, len(types))
	for i := range positions {
		positions[i].sql = strconv.Itoa(i + 1)
	}
	return " ORDER BY " + g.totalOrder(positions)
}

func (g *generator) with(types []*sqlType, s scope) string {
	cte := relation{name: g.alias(), types: g.someTypes()}
	head, body := "WITH ", g.query(cte.types, s)
	if g.oneIn(3) {
		counted := scope{own: cte.columns(cte.name)}
		step := list(cte.types, func(position int, _ *sqlType) string {
			return counted.own[position-1].sql + strings.Repeat(" + 1", max(2-position, 0))
		})
		head = "WITH RECURSIVE "
		body = fmt.Sprintf("(%s) UNION%s SELECT %s FROM %s WHERE c1 BETWEEN 0 AND 2", body, pick(g, "", " ALL"), step, cte.name)
	}
	known := g.views
	defer func() { g.views = known }()
	g.views = append(slices.Clone(known), cte, cte, cte)
	return fmt.Sprintf("%s%s AS %s(%s) SELECT * FROM (%s) %s",
		head, cte.name, pick(g, "", "", "MATERIALIZED "), body, g.query(types, s), g.alias())
}

func (g *generator) grouped(types []*sqlType, s scope) string {
	from, s := g.fromWhere(s)
	groups := scope{outer: s.outer}
	var names []string
	for range g.random.IntN(3) {
		c := pick(g, s.own...)
		groups.own, names = append(groups.own, c), append(names, c.sql)
	}
	values := selectList(types, func(_ int, t *sqlType) string {
		if len(names) > 0 && g.oneIn(2) {
			return g.expr(t, groups, 1)
		}
		return g.aggregate(t, s.own)
	})
	if len(names) > 0 {
		from += " GROUP BY " + fmt.Sprintf(pick(g, "%s", "%s", "%s", "ROLLUP (%s)", "CUBE (%s)", "GROUPING SETS ((%s), ())"), strings.Join(names, ", "))
	}
	if g.oneIn(3) {
		from += " HAVING " + pick(g, g.aggregate(intType, s.own)+" > "+g.leaf(intType, groups), g.expr(boolType, groups, 2))
	}
	return "SELECT " + values + from
}

// fromWhere returns FROM and WHERE clauses, and s with their columns.
func (g *generator) fromWhere(s scope) (string, scope) {
	from, own := g.fromItem(scope{outer: s.outer, nesting: s.nesting})
	for range pick(g, 0, 0, 0, 1, 1, max(s.nesting, 0)) {
		kind := pick(g, " JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ")
		visible := scope{outer: s.outer, nesting: s.nesting}
		if kind == " JOIN " || kind == " LEFT JOIN " {
			visible.own = own
		}
		item, added := g.fromItem(visible)
		// An equality keeps the result small, and a FULL JOIN needs one.
		on := g.intColumn(own) + " = " + g.intColumn(added)
		own = slices.Concat(own, added)
		if g.oneIn(3) {
			on += " AND (" + g.expr(boolType, scope{own: own, outer: s.outer}, 2) + " OR " + g.intColumn(own) + " > 2)"
		}
		from += kind + item + " ON " + on
	}
	s.own = own
	return " FROM " + from + g.where(s), s
}

func (g *generator) intColumn(columns []column) string {
	return pick(g, slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.typ != intType })...).sql
}

func (g *generator) where(s scope) string {
	var conditions []string
	if g.oneIn(3) {
		// This is the form that key ranges and decorrelation look for.
		other := g.leaf(intType, scope{own: s.outer})
		conditions = append(conditions, g.intColumn(s.own)+pick(g, " = ", " = ", " < ", " >= ")+other)
	}
	if g.oneIn(2) {
		conditions = append(conditions, g.expr(boolType, s, 3))
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// fromItem may refer laterally to the columns of s. Its first column is an integer.
func (g *generator) fromItem(s scope) (string, []column) {
	alias, r := g.alias(), relation{types: g.someTypes()}
	named := " " + alias + " (" + columnNames(r.types) + ")"
	switch choice := g.random.IntN(16); {
	case s.nesting > 0 && choice < 4:
		inner := scope{outer: slices.Concat(s.own, s.outer), nesting: s.nesting - 1}
		return "LATERAL (" + g.query(r.types, inner) + ")" + named, r.columns(alias)
	case choice == 4:
		row := func() string {
			return "(" + list(r.types, func(_ int, t *sqlType) string { return g.literal(t) }) + ")"
		}
		return "(VALUES " + row() + ", " + row() + ", " + row() + ")" + named, r.columns(alias)
	case choice == 5:
		r.types = []*sqlType{intType, typeNamed("bigint")}
		call := g.fill(pick(g, "unnest({int[]})", "generate_series(0, {int} % 5)"), nil, s, 1)
		return call + " WITH ORDINALITY " + alias + " (c1, c2)", r.columns(alias)
	default:
		r = pick(g, slices.Concat(g.tables, g.views)...)
		return r.name + " " + alias, r.columns(alias)
	}
}
