package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/plan"
)

// noteCompound is for the current query, which reads a table under the rules. The optimizer
// cannot tell from a plan how that was written.
func (b *binder) noteCompound(n *pg.SelectStmt) {
	from, l, what := n.GetFromClause(), b.level, ""
	switch {
	case b.stmt.Compound != nil:
		return
	case len(l.aggregates)+len(l.windows)+len(n.GetGroupClause())+len(n.GetDistinctClause()) > 0 || n.GetHavingClause() != nil:
		what = "an aggregate"
	case len(from) > 1 || len(from) == 1 && from[0].GetJoinExpr() != nil:
		what = "a join"
	case l.hasSubquery || n.GetWithClause() != nil || n.GetLarg() != nil ||
		slices.ContainsFunc(from, func(item *pg.Node) bool { return item.GetRangeSubselect() != nil }):
		what = inSubquery
	default:
		return
	}
	b.stmt.Compound = &plan.Compound{What: what, Scan: b.governed}
}
