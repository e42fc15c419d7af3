package optimize

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/plan"
)

// checkRules refuses a query that no index can answer, on the tables whose kind
// asks for that. It runs when each scan has its whole filter.
func (q *query) checkRules() error {
	for _, update := range nodesOf[*plan.Update](q.root) {
		if err := q.checkWholeKeys("update", update.Table, update.Selected); err != nil {
			return err
		}
	}
	for _, del := range nodesOf[*plan.Delete](q.root) {
		if err := q.checkWholeKeys("delete from", del.Table, del.Selected); err != nil {
			return err
		}
		if q.governs(del.Table) {
			del.MaxRows = catalog.MaxDeleteRows
		}
	}
	for _, scan := range nodesOf[*plan.Scan](q.root) {
		if breach := q.judgeFilter(scan); breach != nil {
			return breach.refusal()
		}
	}
	for _, sort := range nodesOf[*plan.Sort](q.root) {
		if err := q.checkOrder(sort); err != nil {
			return err
		}
	}
	return nil
}

// governs reports whether the rules apply to a table. One without a key holds no
// rows, so any query on it is cheap.
func (q *query) governs(table *catalog.Table) bool {
	return q.level != catalog.LevelOff && table.Kind.Rules().IndexedAccess && len(table.Key) > 0
}

// fault is a way in which terms fail to be a prefix of an index.
type fault uint8

const (
	notIndexable fault = iota // the term is no comparison of a bare field
	outsideIndex
	rowOutOfOrder // a row comparison's fields are not consecutive
	skipsField
	afterRange
)

// breach is why a filter is not a prefix of an index.
type breach struct {
	*access
	fault fault
	// term is the one at fault among terms, and column its column, if it has one.
	terms  alternative
	term   *term
	column *plan.Column
	// prefix is the number of fields that do have values.
	prefix int
}

// judgeFilter returns nil if the scan's filter is a prefix of any one index, and
// otherwise its breach of the primary one.
func (q *query) judgeFilter(scan *plan.Scan) *breach {
	if scan.Filter == nil || !q.governs(scan.Table) {
		return nil
	}
	var breaches []*breach
	for _, by := range indexesOf(scan.Table) {
		breach := q.judge(newAccess(scan, by))
		if breach == nil {
			return nil
		}
		breaches = append(breaches, breach)
	}
	return breaches[0]
}

// judge holds the scan's filter against one index.
func (q *query) judge(a *access) *breach {
	conds := conjuncts(a.scan.Filter)
	for _, terms := range a.alternatives(conds) {
		prefix := len(a.prefix(terms, 0).Prefix)
		var worst *breach
		for _, t := range terms {
			if q.excused[conds[t.origin]] {
				continue
			}
			if found := judgeTerm(t, prefix); found != nil && (worst == nil || found.fault < worst.fault) {
				worst = found
			}
		}
		if worst == nil {
			continue
		}
		ranged := slices.ContainsFunc(terms, func(t *term) bool { return t.kind != pointsTerm && slices.Contains(t.fields, prefix) })
		if worst.fault == skipsField && ranged {
			worst.fault = afterRange
		}
		worst.access, worst.terms, worst.prefix = a, terms, prefix
		return worst
	}
	return nil
}

// judgeTerm returns the fault, if any, of a term beside others that give values
// to a prefix of the index.
func judgeTerm(t *term, prefix int) *breach {
	if t.kind == opaqueTerm || t.kind == tooComplexTerm {
		return &breach{fault: notIndexable, term: t}
	}
	if i := slices.Index(t.fields, plan.NotInKey); i >= 0 {
		return &breach{fault: outsideIndex, term: t, column: t.columns[i]}
	}
	fields := t.fields
	if t.kind == boundTerm {
		if i := t.consecutiveFields(); i < len(fields) {
			return &breach{fault: rowOutOfOrder, term: t, column: t.columns[i]}
		}
		fields = fields[:1]
	}
	if i := slices.IndexFunc(fields, func(field int) bool { return field > prefix }); i >= 0 {
		return &breach{fault: skipsField, term: t, column: t.columns[i]}
	}
	return nil
}

// checkOrder refuses a sort of a table's rows unless it follows an index that
// also answers the filter. The rows of joins and aggregates may be sorted freely.
func (q *query) checkOrder(sort *plan.Sort) error {
	scan, keys := sortedScan(sort)
	if scan == nil || !q.governs(scan.Table) {
		return nil
	}
	var refusal error
	for _, by := range indexesOf(scan.Table) {
		a := newAccess(scan, by)
		if q.judge(a) != nil {
			continue
		}
		fit := a.fitOrder(keys, a.fixedColumns(true))
		if fit.misfit == nil {
			return nil
		}
		if refusal == nil {
			refusal = a.orderRefusal(keys, fit)
		}
	}
	return refusal
}

// checkWholeKeys refuses a write unless its filter lists whole keys.
func (q *query) checkWholeKeys(action string, table *catalog.Table, selected plan.Selected) error {
	if !q.governs(table) {
		return nil
	}
	for _, scan := range nodesOf[*plan.Scan](selected.Input) {
		if !columnsOf(scan.Columns).usedBy(selected.Old[table.Key[0].Column]) {
			continue
		}
		a := newAccess(scan, primaryIndex(table))
		for _, terms := range a.alternatives(conjuncts(scan.Filter)) {
			extra := slices.IndexFunc(terms, func(t *term) bool {
				return t.kind != guardTerm && (t.kind != pointsTerm || slices.Contains(t.fields, plan.NotInKey))
			})
			if extra >= 0 {
				return a.extraConditionRefusal(action, terms[extra])
			}
			if named := len(a.prefix(terms, 0).Prefix); named < len(table.Key) {
				return a.partialKeyRefusal(action, named)
			}
		}
	}
	return nil
}
