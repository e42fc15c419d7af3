package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// generator draws the statements of one round.
type generator struct {
	random    *rand.Rand
	tables    []relation
	views     []relation
	lastAlias int
}

// column is a column in scope, or any expression that can stand for one.
type column struct {
	sql string
	typ *sqlType
}

// scope is what an expression can refer to.
type scope struct {
	own, outer []column
	// nesting is how many more levels of subquery may follow.
	nesting int
}

func newGenerator(seed uint64) *generator { return &generator{random: rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *generator) alias() string {
	g.lastAlias++
	return fmt.Sprint("r", g.lastAlias)
}

func typeNamed(name string) *sqlType {
	if i := slices.IndexFunc(grammar, func(t sqlType) bool { return t.name == name }); i >= 0 {
		return &grammar[i]
	}
	return nil
}

var intType, boolType = typeNamed("int"), typeNamed("bool")

// anyType favours integers, so that joins and filters often match.
func (g *generator) anyType() *sqlType {
	if g.oneIn(3) {
		return intType
	}
	return &grammar[g.random.IntN(len(grammar))]
}

func (g *generator) literal(t *sqlType) string {
	if g.oneIn(12) {
		return "NULL::" + t.name
	}
	text := pick(g, t.literals...)
	if t == intType || t == boolType {
		return "(" + text + ")"
	}
	return "(" + text + ")::" + t.name
}

func (g *generator) leaf(t *sqlType, s scope) string {
	candidates := s.own
	if g.oneIn(4) {
		candidates = slices.Concat(s.own, s.outer)
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c column) bool { return c.typ != t })
	if len(candidates) == 0 || g.oneIn(4) {
		return g.literal(t)
	}
	return pick(g, candidates...).sql
}

func (g *generator) expr(t *sqlType, s scope, depth int) string {
	switch {
	case depth <= 0 || t != boolType && g.oneIn(3):
		return g.leaf(t, s)
	case s.nesting > 0 && g.oneIn(7):
		return g.subquery(t, s)
	case t == boolType && g.oneIn(2):
		return g.fill(pick(g, comparisons...), g.typeInScope(s), s, depth)
	case g.oneIn(6):
		return canonical(t, g.fill(pick(g, ofAnyType...), t, s, depth))
	default:
		return canonical(t, g.fill(pick(g, t.templates...), t, s, depth))
	}
}

func (g *generator) typeInScope(s scope) *sqlType {
	if len(s.own) == 0 {
		return g.anyType()
	}
	return pick(g, s.own...).typ
}

func canonical(t *sqlType, sql string) string {
	if t.canonical == "" {
		return sql
	}
	return fmt.Sprintf(t.canonical, sql)
}

var placeHolder = regexp.MustCompile(`\{(T|order|[a-z0-9]+(\[\])?)\}`)

func (g *generator) fill(template string, generic *sqlType, s scope, depth int) string {
	return placeHolder.ReplaceAllStringFunc(template, func(holder string) string {
		switch name := holder[1 : len(holder)-1]; name {
		case "T":
			return g.expr(generic, s, depth-1)
		case "order":
			return g.totalOrder(s.own)
		default:
			return g.expr(typeNamed(name), s, depth-1)
		}
	})
}

// totalOrder leaves only identical rows tied.
func (g *generator) totalOrder(columns []column) string {
	var keys []string
	for _, i := range g.random.Perm(len(columns)) {
		keys = append(keys, columns[i].sql+pick(g, "", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"))
	}
	return strings.Join(keys, ", ")
}

// aggregate refers to no outer column, which could move it to the outer query.
func (g *generator) aggregate(t *sqlType, own []column) string {
	s := scope{own: own}
	if t == intType && g.oneIn(4) {
		return g.fill(pick(g, "mode()", "percentile_disc(0.5)")+" WITHIN GROUP (ORDER BY {int} + 0)", t, s, 2)
	}
	call := g.fill(pick(g, t.aggregates...), t, s, 2)
	if g.oneIn(5) && !strings.Contains(call, " ORDER BY ") {
		call += " FILTER (WHERE " + g.expr(boolType, s, 2) + ")"
	}
	return canonical(t, call)
}

// window returns a call of a window function. Rows that a total order leaves tied
// are identical, so one such call gives the same rows whichever comes first.
func (g *generator) window(t *sqlType, own []column) string {
	s := scope{own: own}
	partition := pick(g, "", "PARTITION BY "+pick(g, own...).sql)
	byRow := fmt.Sprintf(" OVER (%s ORDER BY %s %s)", partition, g.totalOrder(own), pick(g, rowFrames...))
	byPeers := fmt.Sprintf(" OVER (%s ORDER BY %s + 0%s %s)", partition, g.leaf(intType, s), pick(g, "", " DESC"), pick(g, peerFrames...))
	aggregate := pick(g, t.aggregates...)
	switch {
	case t.name == "bigint" && g.oneIn(2):
		return pick(g, "row_number()"+byRow, "ntile(3)"+byRow+"::bigint", "rank()"+byPeers, "dense_rank()"+byPeers)
	case g.oneIn(3) || strings.Contains(aggregate, "{order}") || strings.Contains(aggregate, "DISTINCT"):
		return g.fill(pick(g, positionalWindows...), t, s, 1) + byRow
	default:
		return canonical(t, g.fill(aggregate, t, s, 2)+pick(g, byRow, byPeers, " OVER ("+partition+")"))
	}
}

func (g *generator) subquery(t *sqlType, s scope) string {
	inner := scope{outer: slices.Concat(s.own, s.outer), nesting: s.nesting - 1}
	if g.oneIn(3) {
		inner.outer = nil
	}
	if t == boolType {
		compared := []*sqlType{g.typeInScope(s)}
		left, query := g.leaf(compared[0], s), g.query(compared, inner)
		if g.oneIn(3) {
			return "(" + pick(g, "", "NOT ") + "EXISTS (" + query + "))"
		}
		return "(" + left + pick(g, " IN ", " IN ", " NOT IN ", " > ANY ", " <= ALL ") + "(" + query + "))"
	}
	if g.oneIn(3) {
		return "(SELECT * FROM (" + g.query([]*sqlType{t}, inner) + ") " + g.alias() + " ORDER BY 1 LIMIT 1)"
	}
	from, inner := g.fromWhere(inner)
	return "(SELECT " + g.aggregate(t, inner.own) + from + ")"
}
