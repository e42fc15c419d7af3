package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// recursion is the state of a CTE under WITH RECURSIVE, while its query is bound.
// Whether it is recursive shows only when its UNION's right side refers to it.
type recursion struct {
	// initial is the left side of the UNION, once that is bound.
	initial *openQuery
	// depth is the number of enclosures around the right side.
	depth int
	// union is set by the reference.
	union *plan.RecursiveUnion
	trail *trail
	// level is that of the UNION.
	level *level
}

// enclosedIf calls bind. If closed is set, that binds the inside of a construct in
// which a recursive CTE may not read itself.
func (b *binder) enclosedIf(closed bool, construct string, bind func()) {
	depth := len(b.enclosures)
	if closed {
		b.enclosures = append(b.enclosures, construct)
	}
	bind()
	b.enclosures = b.enclosures[:depth]
}

// readWorkTable binds a reference to a CTE from within its own query.
func (b *binder) readWorkTable(t *commonTable, n *pg.RangeVar) source {
	b.checkRecursion(t, n.GetLocation())
	initial := b.settle(*t.initial, nil)
	names := t.columnNames(initial.targets)
	if t.trail = b.newTrail(t.def, names); t.trail != nil {
		if b.level.outer != t.level {
			panic(pgerr.New(pgerr.FeatureNotSupported, `with a SEARCH or CYCLE clause, the recursive reference to WITH query "%s" `+
				"must be at the top level of its right-hand SELECT", t.def.GetCtename()))
		}
		initial, names = b.startTrail(t.trail, initial), append(names, t.trail.names...)
		*t.initial = openQuery{query: initial}
	}
	t.union = &plan.RecursiveUnion{Name: n.GetRelname()}
	scan := &plan.WorkTableScan{Union: t.union, Alias: n.GetAlias().GetAliasname()}
	var r *relation
	r, scan.Columns, scan.Fields = b.commonRelation(n, names, initial.node.Output())
	for i := len(r.fields) - len(t.trail.addedNames()); i < len(r.fields); i++ {
		r.fields[i].unstarred = true
		b.level.carried = append(b.level.carried, target{operand: operand{expr: r.fields[i].value}, name: names[i]})
	}
	b.level.readsWorkTable = true
	b.noteWorkTable(t.scope)
	return source{node: scan, whole: r}
}

func (b *binder) checkRecursion(t *commonTable, location int32) {
	name, query := t.def.GetCtename(), t.def.GetCtequery().GetSelectStmt()
	const misplaced = `recursive reference to query "%s" must not appear %s`
	switch {
	case t.scope.current != t:
		panic(pgerr.New(pgerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented").At(t.def.GetLocation()))
	case query == nil:
		panic(pgerr.New(pgerr.InvalidRecursion, `recursive query "%s" must not contain data-modifying statements`, name).
			At(t.def.GetLocation()))
	case query.GetOp() != pg.SetOperation_SETOP_UNION:
		panic(pgerr.New(pgerr.InvalidRecursion,
			`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, name).At(t.def.GetLocation()))
	case t.initial == nil:
		panic(pgerr.New(pgerr.InvalidRecursion, misplaced, name, "within its non-recursive term").At(location))
	case len(b.enclosures) > t.depth:
		panic(pgerr.New(pgerr.InvalidRecursion, misplaced, name, "within "+b.enclosures[len(b.enclosures)-1]).At(location))
	case t.union != nil:
		panic(pgerr.New(pgerr.InvalidRecursion, misplaced, name, "more than once").At(location))
	}
}

// noteWorkTable marks the CTEs that are being bound within the step of a recursion,
// whose CTE is one of outermost, as having other rows in each round.
func (b *binder) noteWorkTable(outermost *withScope) {
	for scope := b.ctes; scope != outermost; scope = scope.outer {
		if scope.current != nil {
			scope.current.varies = outermost
		}
	}
}

// completeUnion fills in the union of a CTE that has read itself.
func (b *binder) completeUnion(t *commonTable, n *pg.SelectStmt, arms alignedArms) plan.Node {
	notImplemented := func(clause string, node *pg.Node) {
		if node != nil {
			panic(pgerr.New(pgerr.FeatureNotSupported, "%s in a recursive query is not implemented", clause).At(locate(node)))
		}
	}
	for _, item := range n.GetSortClause() {
		notImplemented("ORDER BY", item.GetSortBy().GetNode())
	}
	notImplemented("OFFSET", n.GetLimitOffset())
	notImplemented("LIMIT", n.GetLimitCount())
	for i, column := range t.initial.node.Output() {
		if overall := arms.columns[i].Typ; !overall.Is(column.Typ) || overall.Mod != column.Typ.Mod {
			panic(pgerr.New(pgerr.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				t.def.GetCtename(), i+1, column.Typ, overall).
				WithHint("Cast the output of the non-recursive term to the correct type.").At(t.initial.targets[i].at()))
		}
	}
	if t.trail != nil {
		arms.right = b.extendTrail(t.trail, arms.right)
	}
	t.union.Initial, t.union.Step, t.union.Columns, t.union.Distinct = arms.left, arms.right, arms.columns, !n.GetAll()
	return t.union
}

func (t *commonTable) checkSearchedIsRecursive() {
	if t.union == nil && (t.def.GetSearchClause() != nil || t.def.GetCycleClause() != nil) {
		panic(pgerr.New(pgerr.SyntaxError, "WITH query is not recursive").At(t.def.GetLocation()))
	}
}
