package optimize

import (
	"fmt"
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

const (
	prefixRule = "A filter must be a prefix of an index: its first fields with no gap, " +
		"each bare under =, IN or = ANY, of which the last may take a range instead."
	orderRule = "ORDER BY must follow the index, forwards or wholly reversed; " +
		"fields fixed by = may be left out."
	wholeKeysRule = "UPDATE and DELETE must name whole keys (one, a list or a subquery) and nothing else."
	waysOut       = "add ALLOW FILTERING to the query, or SET cairn.rules = off."
)

// refuse starts the error for a breach of a rule. The message follows on from
// the name of the object.
func (a *access) refuse(action, reason, rule string) *pgerr.Error {
	table := a.scan.Table
	fields := make([]string, len(a.index.fields))
	for i, field := range a.index.fields {
		fields[i] = indexElement(a.fieldName(i), field.Desc)
	}
	err := pgerr.New(pgerr.FeatureNotSupported, `cannot %s %s "%s" %s`, action, table.Kind.Rules().Noun, table.Name, reason)
	err.Schema, err.Table = table.Schema, table.Name
	return err.WithDetail(`%s Index "%s" is on (%s).`, rule, a.index.name, strings.Join(fields, ", ")).At(a.scan.Location)
}

func (a *access) fieldName(field int) string {
	return a.scan.Table.Columns[a.index.fields[field].Column].Name
}

// columnName is the declared name of a column of the scan, whatever its alias.
func (a *access) columnName(column *plan.Column) string {
	i := slices.IndexFunc(a.scan.Columns, func(own *plan.Column) bool { return own.ID == column.ID })
	return a.scan.Table.Columns[a.scan.Fields[i]].Name
}

// namesIn lists, once each, the fields that cond refers to.
func (a *access) namesIn(cond plan.Expr) []string {
	var names []string
	plan.VisitColumns(cond, func(column *plan.Column) {
		if a.columns.has(column) && !slices.Contains(names, a.columnName(column)) {
			names = append(names, a.columnName(column))
		}
	})
	return names
}

// describe names a condition by its first field.
func (a *access) describe(cond plan.Expr) string {
	if names := a.namesIn(cond); len(names) > 0 {
		return fmt.Sprintf(`condition on field "%s"`, names[0])
	}
	return "volatile condition"
}

// locate points err at the first operator or function of cond, if it has one.
func locate(err *pgerr.Error, cond plan.Expr) *pgerr.Error {
	found := false
	plan.WalkExpr(cond, func(e plan.Expr) bool {
		if call, ok := e.(*plan.Call); ok && !found && call.Form != plan.ImplicitCastForm && call.Location > 0 {
			err, found = err.At(call.Location), true
		}
		return !found
	})
	return err
}

func indexElement(name string, desc bool) string {
	if desc {
		return catalog.QuoteName(name) + " DESC"
	}
	return catalog.QuoteName(name)
}

// indexPlan is the fields of an index to suggest.
type indexPlan struct{ names, elements []string }

func (p *indexPlan) add(name string, desc bool) {
	if !slices.Contains(p.names, name) {
		p.names, p.elements = append(p.names, name), append(p.elements, indexElement(name, desc))
	}
}

// addTerms adds the fields that some terms compare with points, or else those of
// all the other terms.
func (p *indexPlan) addTerms(a *access, terms alternative, points bool) {
	for _, t := range terms {
		if (t.kind == pointsTerm) == points {
			for _, name := range a.namesIn(t.cond) {
				p.add(name, false)
			}
		}
	}
}

func (p *indexPlan) statement(table *catalog.Table) string {
	fields := "..."
	if len(p.elements) > 0 {
		fields = strings.Join(p.elements, ", ")
	}
	return fmt.Sprintf("CREATE INDEX ON %s (%s)", catalog.QuoteName(table.Name), fields)
}

func (b *breach) refusal() error {
	var suggested indexPlan
	suggested.addTerms(b.access, b.terms, true)
	suggested.addTerms(b.access, b.terms, false)
	err := locate(b.refuse("filter", b.reason(), prefixRule), b.term.cond)
	if b.fault == notIndexable {
		return err.WithHint("Compare bare fields with constants by =, IN or a range, in the order of an index (%s), %s",
			suggested.statement(b.scan.Table), waysOut)
	}
	return err.WithHint("Run %s, %s", suggested.statement(b.scan.Table), waysOut)
}

func (b *breach) reason() string {
	switch {
	case b.term.kind == tooComplexTerm:
		return fmt.Sprintf("by a %s whose ORs make more than %d combinations", b.describe(b.term.cond), plan.MaxKeyCombinations)
	case b.fault == notIndexable:
		return fmt.Sprintf("by a %s that no index can answer", b.describe(b.term.cond))
	}
	on := fmt.Sprintf(`on field "%s"`, b.columnName(b.column))
	switch b.fault {
	case outsideIndex:
		return on + ", which is not in the index"
	case rowOutOfOrder:
		return on + " in a row comparison that does not follow the index"
	case afterRange:
		return fmt.Sprintf(`%s after a range on field "%s"`, on, b.fieldName(b.prefix))
	default:
		return fmt.Sprintf(`%s without a value for field "%s"`, on, b.fieldName(b.prefix))
	}
}

func (a *access) orderRefusal(keys []orderKey, fit orderFit) error {
	reason := "by an expression"
	if column := fit.misfit.column; column != nil {
		reason = fmt.Sprintf(`by field "%s"`, a.columnName(column))
		switch a.fieldOf(column) {
		case plan.NotInKey:
			reason += ", which is not in the index"
		case fit.nextField:
			reason += " in that direction"
		default:
			reason += fmt.Sprintf(` before field "%s"`, a.fieldName(fit.nextField))
		}
	}
	var suggested indexPlan
	fixed := a.fixedColumns(true)
	for _, column := range a.scan.Columns {
		if fixed.has(column) {
			suggested.add(a.columnName(column), false)
		}
	}
	advice := "Run %s, %s"
	for _, key := range keys {
		if key.column == nil {
			advice = "Order by bare fields, in the order of an index (%s), %s"
		} else {
			suggested.add(a.columnName(key.column), key.desc)
		}
	}
	return a.refuse("order", reason, orderRule).At(fit.misfit.location).WithHint(advice, suggested.statement(a.scan.Table), waysOut)
}

func (a *access) partialKeyRefusal(action string, named int) error {
	return a.writeRefusal(action, fmt.Sprintf(`without a value for key field "%s"`, a.fieldName(named)))
}

func (a *access) extraConditionRefusal(action string, t *term) error {
	reason := fmt.Sprintf("by a %s that does not name a key", a.describe(t.cond))
	return locate(a.writeRefusal(action, reason), t.cond)
}

func (a *access) writeRefusal(action, reason string) *pgerr.Error {
	var key indexPlan
	for field := range a.index.fields {
		key.add(a.fieldName(field), false)
	}
	fields := strings.Join(key.elements, ", ")
	return a.refuse(action, reason, wholeKeysRule).
		WithHint("Name the keys, as in WHERE (%s) IN (SELECT %s FROM %s WHERE ...), %s",
			fields, fields, catalog.QuoteName(a.scan.Table.Name), waysOut)
}
