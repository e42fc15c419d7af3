package optimize

import (
	"slices"

	"cairn/sql/plan"
)

// mergeProjections makes one projection of each stack of them, and removes those
// that change nothing.
func (q *query) mergeProjections() error {
	q.root = rewriteUp(q.root, func(n plan.Node) plan.Node {
		project, ok := n.(*plan.Project)
		if !ok {
			return n
		}
		if below, ok := project.Input.(*plan.Project); ok {
			absorb(project, below)
		}
		if passesInput(project) && len(define(project.Columns, project.Exprs)) == 0 {
			return project.Input
		}
		return n
	})
	q.root = dropRenaming(q.root)
	return nil
}

// absorb computes below's columns inside project, if that computes none of them
// twice and moves no volatile call.
func absorb(project, below *plan.Project) {
	if slices.ContainsFunc(below.Exprs, isVolatile) {
		return
	}
	defined, used := define(below.Columns, below.Exprs), columnSet{}
	exprs := make([]plan.Expr, len(project.Exprs))
	for i, e := range project.Exprs {
		repeats, ok := false, false
		plan.VisitColumns(e, func(column *plan.Column) {
			source := defined[column.ID]
			repeats = repeats || used[column.ID] && source != nil && !isLeaf(source)
			used.add(column)
		})
		if repeats {
			return
		}
		if exprs[i], ok = defined.inline(e); !ok {
			return
		}
	}
	project.Input, project.Exprs = below.Input, exprs
}

// passesInput reports whether project yields the columns of its input, in order.
func passesInput(project *plan.Project) bool {
	return slices.EqualFunc(project.Exprs, project.Input.Output(), func(e plan.Expr, column *plan.Column) bool {
		return plan.EqualExprs(e, column)
	})
}

// dropRenaming removes projections that only give columns new ids from the top of
// a query, whose consumer takes its columns by position.
func dropRenaming(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Limit:
		n.Input = dropRenaming(n.Input)
	case *plan.Project:
		if passesInput(n) {
			return dropRenaming(n.Input)
		}
	}
	return n
}
