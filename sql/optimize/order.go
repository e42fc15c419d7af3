package optimize

import "cairn/sql/plan"

// dropSorts removes each Sort whose rows a scan can yield in order.
func (q *query) dropSorts() error {
	q.root = rewriteUp(q.root, func(n plan.Node) plan.Node {
		if sort, ok := n.(*plan.Sort); ok && (len(sort.Keys) == 0 || scanInOrder(sort)) {
			return sort.Input
		}
		return n
	})
	return nil
}

// scanInOrder has the scan beneath a Sort yield its rows in that order, if it can.
func scanInOrder(sort *plan.Sort) bool {
	scan, keys := sortedScan(sort)
	// A sort further down would upset the scan's order.
	return scan != nil && len(nodesOf[*plan.Sort](sort.Input)) == 0 && orderScan(scan, keys)
}

// orderScan has a scan yield its rows in the order of keys, if it can.
func orderScan(scan *plan.Scan, keys []orderKey) bool {
	a := newAccess(scan, primaryIndex(scan.Table))
	fit := a.fitOrder(keys, a.fixedColumns(false))
	if fit.misfit != nil && (fit.nextField < len(a.index.fields) || len(a.index.fields) == 0) {
		return false
	}
	if fit.directed {
		scan.Ordered, scan.Reverse = true, fit.reverse
	}
	return true
}

// orderKey is a sort key traced to a scan.
type orderKey struct {
	// column is nil if the key is computed.
	column   *plan.Column
	desc     bool
	location int32
}

func orderKeys(sort *plan.Sort) []orderKey {
	keys := make([]orderKey, len(sort.Keys))
	for i, key := range sort.Keys {
		keys[i] = orderKey{column: key.Column, desc: key.Desc, location: key.Location}
	}
	return keys
}

// sortedScan returns the scan whose rows sort orders, if only projections,
// filters and sorts lie between, and those of the keys that are not constant.
func sortedScan(sort *plan.Sort) (*plan.Scan, []orderKey) {
	keys := orderKeys(sort)
	for n := sort.Input; ; n = plan.Inputs(n)[0] {
		switch n := n.(type) {
		case *plan.Scan:
			return n, keys
		case *plan.Project:
			keys = keysBelow(n, keys)
		case *plan.Filter, *plan.Sort:
		default:
			return nil, nil
		}
	}
}

func keysBelow(project *plan.Project, keys []orderKey) []orderKey {
	defined, input := define(project.Columns, project.Exprs), columnsOf(project.Input.Output())
	below := keys[:0]
	for _, key := range keys {
		if key.column != nil {
			e := defined[key.column.ID]
			if e == nil {
				e = key.column
			}
			if input.constantOver(e) {
				continue
			}
			key.column = plainColumn(e)
		}
		below = append(below, key)
	}
	return below
}

// fixedColumns returns the columns that the filter compares by = with one value.
// A loose comparison may pass several values of the column.
func (a *access) fixedColumns(evenLoosely bool) *columnSet {
	fixed := &columnSet{}
	for _, cond := range conjuncts(a.scan.Filter) {
		if t := a.term(cond); t.single() && (evenLoosely || !t.loose) {
			for _, column := range t.columns {
				fixed.add(column)
			}
		}
	}
	return fixed
}

// orderFit is how far some sort keys follow an index.
type orderFit struct {
	// directed is set once a key has settled the direction of the scan.
	directed, reverse bool
	// misfit is the first key that does not follow, or nil.
	misfit *orderKey
	// nextField is the field that had to come next. Past the last field no two
	// rows tie, so further keys change nothing.
	nextField int
}

// fitOrder ignores where NULLs sort, since key fields have none.
func (a *access) fitOrder(keys []orderKey, fixed *columnSet) orderFit {
	var fit orderFit
	fixedFields := make([]bool, len(a.index.fields))
	for field, column := range a.keyColumns {
		fixedFields[field] = column != nil && fixed.has(column)
	}
	for i, key := range keys {
		for fit.nextField < len(fixedFields) && fixedFields[fit.nextField] {
			fit.nextField++
		}
		field := a.fieldOf(key.column)
		inIndex := field != plan.NotInKey
		if key.column != nil && fixed.has(key.column) || inIndex && field < fit.nextField {
			continue
		}
		reverse := inIndex && key.desc != a.index.fields[field].Desc
		if !inIndex || field != fit.nextField || fit.directed && reverse != fit.reverse {
			fit.misfit = &keys[i]
			break
		}
		fit.directed, fit.reverse = true, reverse
		fit.nextField++
	}
	return fit
}
