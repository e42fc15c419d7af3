package session

import (
	"slices"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// spooled describes what a portal keeps of a row: its results, and any keys after them.
func (p *portal) spooled() []plan.Result {
	results := slices.Clip(p.compiled.results)
	if stmt := p.compiled.plan; stmt != nil && stmt.CursorKeys != nil {
		for _, column := range stmt.Root.Output()[len(results):] {
			results = append(results, plan.Result{Type: column.Typ})
		}
	}
	return results
}

// AppendCursorKey implements builtin.Transaction.
func (s *Session) AppendCursorKey(name string, table uint32, tableName string, field int, out *types.Vector) error {
	s.callLock.Lock()
	defer s.callLock.Unlock()
	cursor, err := s.findCursor(name)
	if err != nil {
		return err
	}
	first, complaint := cursor.keyOf(table, `"`+tableName+`"`)
	if complaint != "" {
		return pgerr.New(pgerr.InvalidCursorState, `cursor "%s" %s`, name, complaint)
	}
	batch, at := cursor.batch, int(cursor.position-1-cursor.batchFirst)
	if cursor.spool != nil {
		if batch, at, err = cursor.spool.read(cursor.position - 1); err != nil {
			return err
		}
	}
	out.AppendRow(batch.Columns[first+field], at)
	return nil
}

// keyOf returns the first column of a table's key in the row that a portal is on, or else
// what is wrong with the portal.
func (p *portal) keyOf(table uint32, quotedName string) (first int, complaint string) {
	if p.compiled == nil || p.compiled.plan == nil || p.compiled.writes {
		return 0, "is not a SELECT query"
	}
	keys := slices.DeleteFunc(slices.Clone(p.compiled.plan.CursorKeys), func(key plan.CursorKey) bool { return key.Table != table })
	switch {
	case p.held:
		return 0, "is held from a previous transaction"
	case len(keys) > 1:
		return 0, "has multiple FOR UPDATE/SHARE references to table " + quotedName
	case len(keys) == 0 && p.compiled.lockingClause != "":
		return 0, "does not have a FOR UPDATE/SHARE reference to table " + quotedName
	case len(keys) == 0:
		return 0, "is not a simply updatable scan of table " + quotedName
	case p.position == 0 || p.atEnd || p.failed:
		return 0, "is not positioned on a row"
	}
	return keys[0].First, ""
}

// isReading reports whether a query that the session has open reads a table.
func (s *Session) isReading(table uint32) bool {
	for _, p := range s.portals {
		if c := p.compiled; p.runner != nil && c.results != nil && !c.writes && slices.Contains(c.plan.Reads, table) {
			return true
		}
	}
	return false
}
