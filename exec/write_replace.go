package exec

import (
	"cairn/sql/plan"
	"cairn/sql/types"
)

// replacesBlindly reports whether a write replaces rows, and nothing depends on what they were.
func replacesBlindly(node *plan.Insert) bool {
	return node.OnConflict == plan.ReplaceRow && node.Newer == nil && len(node.References)+len(node.Referrers) == 0 && node.DerivesFromKeyAlone()
}

// replaceConflicts lets each proposal take the place of its key's row, unless it is older.
func (r *resolver) replaceConflicts() {
	for _, g := range r.conflicts {
		if r.newer < 0 || !isOlder(r.rows.Columns[r.newer], g.next, int(g.version)) {
			r.setVersion(g, g.next)
		}
	}
}

// isOlder compares two rows of a column of times or numbers, in which NULL is the oldest.
func isOlder(times *types.Vector, a, b int) bool {
	return !times.IsNull(b) && (times.IsNull(a) || types.Compare(times, a, times, b) < 0)
}
