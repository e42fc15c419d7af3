package optimize

import (
	"slices"

	"cairn/sql/plan"
)

// pruneColumns stops scans from reading, and other nodes from computing, columns
// that nothing uses.
func (q *query) pruneColumns() error {
	prune(q.root, columnsOf(q.results))
	return nil
}

// prune keeps the needed columns of n, and adds to needed those that n uses.
func prune(n plan.Node, needed columnSet) {
	switch n := n.(type) {
	case *plan.Project:
		// A volatile call may be there for its effect.
		n.Columns, n.Exprs = keep(n.Columns, n.Exprs, func(column *plan.Column, e plan.Expr) bool {
			return needed[column.ID] || isVolatile(e)
		})
	case *plan.Aggregate:
		groups := len(n.Groups)
		var columns []*plan.Column
		columns, n.Calls = keep(n.Columns[groups:], n.Calls, func(column *plan.Column, call *plan.AggregateCall) bool {
			return needed[column.ID] || slices.ContainsFunc(call.Args, isVolatile) || isVolatile(call.Filter)
		})
		n.Columns = slices.Concat(n.Columns[:groups], columns)
	case *plan.Update:
		needOld(n.Selected, needed)
	case *plan.Delete:
		needOld(n.Selected, needed)
	case *plan.Merge:
		needOld(n.Selected, needed)
	}
	for _, e := range plan.Exprs(n) {
		plan.VisitColumns(e, needed.add)
	}
	if scan, ok := n.(*plan.Scan); ok {
		scan.Columns, scan.Fields = keep(scan.Columns, scan.Fields, func(column *plan.Column, _ int) bool {
			return needed[column.ID]
		})
	}
	// The right side of a join may refer to the left, so it goes first.
	for _, input := range slices.Backward(plan.Inputs(n)) {
		prune(input, needed)
	}
}

func needOld(selected plan.Selected, needed columnSet) {
	for _, column := range selected.Old {
		if column != nil {
			needed.add(column)
		}
	}
}

// keep returns the columns that pass a test, each with its source.
func keep[T any](columns []*plan.Column, sources []T, test func(*plan.Column, T) bool) ([]*plan.Column, []T) {
	var keptColumns []*plan.Column
	var keptSources []T
	for i, column := range columns {
		if test(column, sources[i]) {
			keptColumns, keptSources = append(keptColumns, column), append(keptSources, sources[i])
		}
	}
	return keptColumns, keptSources
}
