package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// level is one query among those that enclose an expression.
type level struct {
	outer *level
	// visible is what names can refer to at the moment.
	visible namespace
	// relations has all that FROM has yielded so far, visible or not.
	relations []*relation
	clause    *clause
	// uses lists the references to this query's columns and aggregates, from
	// subqueries too, apart from those within an aggregate's arguments.
	uses       []use
	aggregates []aggregate
	// setCalls has the location of each call of a set-returning function.
	setCalls []int32
}

// relation is a table, subquery, function or join in FROM.
type relation struct {
	name   string // empty if it has none
	fields []field
	// scan is set for a table.
	scan *plan.Scan
}

// field is a column of a relation.
type field struct {
	// relation names the table or subquery that it comes from, through any joins.
	relation, name string
	column         *plan.Column
	// value is column, or for a column of USING perhaps a cast of it.
	value plan.Expr
}

// namespace is the relations that a clause can see.
type namespace []entry

type entry struct {
	*relation
	// qualifiedOnly hides the fields from bare names: a join stands for them.
	qualifiedOnly bool
	// barred marks the left side of a right join, while its right side is bound.
	barred bool
}

type use struct {
	// field is nil for an aggregate.
	field    *field
	location int32
}

// clause is a place where an expression can stand, and what it can hold there.
type clause struct {
	name             string
	aggregates, sets bool
	// standalone names, in the singular, a clause that takes no subqueries.
	standalone string
}

var (
	selectClause    = &clause{name: "SELECT", aggregates: true, sets: true}
	orderClause     = &clause{name: "ORDER BY", aggregates: true, sets: true}
	groupClause     = &clause{name: "GROUP BY", sets: true}
	havingClause    = &clause{name: "HAVING", aggregates: true}
	whereClause     = &clause{name: "WHERE"}
	filterClause    = &clause{name: "FILTER"}
	joinClause      = &clause{name: "JOIN conditions"}
	subselectClause = &clause{name: "FROM clause of their own query level"}
	functionClause  = &clause{name: "functions in FROM", sets: true}
	limitClause     = &clause{name: "LIMIT"}
	offsetClause    = &clause{name: "OFFSET"}
	valuesClause    = &clause{name: "VALUES"}
	oneRowClause    = &clause{name: "VALUES", sets: true}
	updateClause    = &clause{name: "UPDATE"}
	returningClause = &clause{name: "RETURNING"}
	checkClause     = &clause{name: "check constraints", standalone: "check constraint"}
	defaultClause   = &clause{name: "DEFAULT expressions", standalone: "DEFAULT expression"}
	transformClause = &clause{name: "transform expressions", standalone: "transform expression"}
	arbiterClause   = &clause{name: "index expressions", standalone: "index expression"}
	predicateClause = &clause{name: "index predicates", standalone: "index predicate"}
)

// exprIn binds an expression that stands in a clause of the current query.
func (b *binder) exprIn(c *clause, node *pg.Node) operand {
	enclosing := b.level.clause
	b.level.clause = c
	bound := b.expr(node)
	b.level.clause = enclosing
	return bound
}

// see makes relations the only ones of the current query.
func (b *binder) see(relations ...*relation) {
	b.level.visible, b.level.relations = nil, relations
	for _, r := range relations {
		b.level.visible = append(b.level.visible, entry{relation: r})
	}
}

func (l *level) use(f *field, location int32) plan.Expr {
	l.uses = append(l.uses, use{f, location})
	return f.value
}

func (b *binder) columnRef(ref *pg.ColumnRef) plan.Expr {
	location := ref.GetLocation()
	if b.level.clause == defaultClause {
		panic(pgerr.New(pgerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression").At(location))
	}
	names := words(ref.GetFields())
	qualifier, name := names[:len(names)-1], names[len(names)-1]
	if len(qualifier) > 0 {
		l, r := b.qualifiedRelation(ref)
		refuse(isStar(ref), "a whole-row reference", location)
		b.spend(len(r.fields))
		if f := r.field(name, location); f != nil {
			return l.use(f, location)
		}
		panic(b.missingColumn(qualifier[len(qualifier)-1], name).At(location))
	}
	for l := b.level; l != nil; l = l.outer {
		b.spend(l.visible.width())
		if f := l.visible.field(name, location); f != nil {
			return l.use(f, location)
		}
	}
	_, whole := b.findRelation("", name, location)
	refuse(whole != nil, "a whole-row reference", location)
	panic(b.missingColumn("", name).At(location))
}

func isStar(ref *pg.ColumnRef) bool {
	fields := ref.GetFields()
	return len(fields) > 0 && fields[len(fields)-1].GetAStar() != nil
}

func errAmbiguousColumn(name string) *pgerr.Error {
	return pgerr.New(pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

// field finds the one field of this name, or returns nil.
func (r *relation) field(name string, location int32) *field {
	var found *field
	for i := range r.fields {
		if catalog.SameName(r.fields[i].name, name) {
			if found != nil {
				panic(errAmbiguousColumn(name).At(location))
			}
			found = &r.fields[i]
		}
	}
	return found
}

// field finds the one field that a bare name refers to, or returns nil.
func (ns namespace) field(name string, location int32) *field {
	var found *field
	for _, e := range ns {
		if e.qualifiedOnly {
			continue
		}
		if f := e.field(name, location); f != nil {
			if found != nil {
				panic(errAmbiguousColumn(name).At(location))
			}
			e.checkNotBarred(location)
			found = f
		}
	}
	return found
}

func (e entry) checkNotBarred(location int32) {
	if e.barred {
		panic(pgerr.New(pgerr.InvalidColumnReference, `invalid reference to FROM-clause entry for table "%s"`, e.name).
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.").At(location))
	}
}

// qualifiedRelation finds the relation that all but the last name of ref refer to.
func (b *binder) qualifiedRelation(ref *pg.ColumnRef) (*level, *relation) {
	names, location := words(ref.GetFields()), ref.GetLocation()
	if isStar(ref) {
		names[len(names)-1] = "*"
	}
	if len(names) > 4 {
		panic(pgerr.New(pgerr.SyntaxError, "improper qualified name (too many dotted names): %s",
			strings.Join(names, ".")).At(location))
	}
	parts := slices.Concat(make([]string, 4-len(names)), names)
	checkDatabase(parts[0], strings.Join(names, "."), location)
	l, r := b.findRelation(parts[1], parts[2], location)
	if r == nil {
		refuse(catalog.Suffix(parts[2]) == catalog.RelationshipSuffix, "reading a field through a relationship", location)
		panic(b.missingRelation(parts[1], parts[2]).At(location))
	}
	return l, r
}

func (b *binder) findRelation(schema, name string, location int32) (*level, *relation) {
	for l := b.level; l != nil; l = l.outer {
		b.spend(len(l.visible))
		var found *relation
		for _, e := range l.visible {
			if !e.isNamed(schema, name) {
				continue
			}
			if found != nil {
				panic(pgerr.New(pgerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name).At(location))
			}
			e.checkNotBarred(location)
			found = e.relation
		}
		if found != nil {
			return l, found
		}
	}
	return nil, nil
}

// isNamed reports whether r goes by this name. Only a table without an alias has a schema.
func (r *relation) isNamed(schema, name string) bool {
	return catalog.SameName(r.name, name) &&
		(schema == "" || r.scan != nil && r.scan.Alias == "" && r.scan.Table.Schema == schema)
}

// star expands * or t.* to its columns.
func (b *binder) star(node *pg.Node) []target {
	ref := node.GetColumnRef()
	l, entries := b.level, b.level.visible
	if len(ref.GetFields()) > 1 {
		var r *relation
		l, r = b.qualifiedRelation(ref)
		entries = namespace{{relation: r}}
	} else if len(entries) == 0 {
		panic(pgerr.New(pgerr.SyntaxError, "SELECT * with no tables specified is not valid").At(ref.GetLocation()))
	}
	var targets []target
	for _, e := range entries {
		if e.qualifiedOnly {
			continue
		}
		b.spend(fieldWork * len(e.fields))
		for i := range e.fields {
			t := target{name: e.fields[i].name, firstUse: len(b.level.uses)}
			t.operand = operand{l.use(&e.fields[i], ref.GetLocation()), node}
			t.endUse = len(b.level.uses)
			targets = append(targets, t)
		}
	}
	return targets
}
