package session

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// The bits of DeclareCursorStmt.Options.
const (
	cursorBinary = 1 << iota
	cursorScroll
	cursorNoScroll
	cursorInsensitive
	cursorAsensitive
	cursorHold
)

// declaration is what DECLARE says beyond its query. A cursor is a portal.
type declaration struct {
	name    string
	options int32
}

func (d *declaration) has(options int32) bool { return d.options&options == options }

func (s *Session) compileDeclare(c *compiled, p *prepared, stmt parse.Statement) error {
	declare := stmt.Node.GetDeclareCursorStmt()
	d := &declaration{name: declare.GetPortalname(), options: declare.GetOptions()}
	switch {
	case d.has(cursorScroll | cursorNoScroll):
		return pgerr.New(pgerr.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case d.has(cursorInsensitive | cursorAsensitive):
		return pgerr.New(pgerr.InvalidCursorDefinition, "cannot specify both ASENSITIVE and INSENSITIVE")
	}
	stmt.Node, c.declare = declare.GetQuery(), d
	if err := s.planInto(c, p, stmt, false); err != nil {
		return err
	}
	if c.results = nil; c.writes {
		return pgerr.New(pgerr.FeatureNotSupported, "DECLARE CURSOR must not contain data-modifying statements in WITH")
	}
	switch clause := lockingClause(stmt.Node); {
	case clause == "":
	case d.has(cursorHold):
		return pgerr.New(pgerr.FeatureNotSupported, "DECLARE CURSOR WITH HOLD ... %s is not supported", clause).
			WithDetail("Holdable cursors must be READ ONLY.")
	case d.has(cursorScroll):
		return pgerr.New(pgerr.FeatureNotSupported, "DECLARE SCROLL CURSOR ... %s is not supported", clause).
			WithDetail("Scrollable cursors must be READ ONLY.")
	case d.has(cursorInsensitive):
		return pgerr.New(pgerr.InvalidCursorDefinition, "DECLARE INSENSITIVE CURSOR ... %s is not valid", clause).
			WithDetail("Insensitive cursors must be READ ONLY.")
	}
	return nil
}

// lockingClause spells a query's first clause such as FOR UPDATE, or is empty.
func lockingClause(query *pg.Node) string {
	clauses := query.GetSelectStmt().GetLockingClause()
	if len(clauses) == 0 {
		return ""
	}
	switch clauses[0].GetLockingClause().GetStrength() {
	case pg.LockClauseStrength_LCS_FORKEYSHARE:
		return "FOR KEY SHARE"
	case pg.LockClauseStrength_LCS_FORSHARE:
		return "FOR SHARE"
	case pg.LockClauseStrength_LCS_FORNOKEYUPDATE:
		return "FOR NO KEY UPDATE"
	default:
		return "FOR UPDATE"
	}
}

// declare makes a cursor, which takes over the run that p has ready.
func (s *Session) declare(p *portal) error {
	d, query := p.compiled.declare, *p.compiled
	switch {
	case !d.has(cursorHold) && !s.inBlock():
		return outsideBlock("DECLARE CURSOR")
	case s.portals[d.name] != nil:
		return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, d.name)
	}
	query.declare, query.results = nil, query.plan.Results
	s.lastPortal++
	cursor := &portal{
		number: s.lastPortal, created: s.statementStart, source: &prepared{text: strings.Clone(s.text)},
		compiled: &query, view: p.view, runner: p.runner, started: true,
		holds:   d.has(cursorHold),
		scrolls: d.has(cursorScroll) || !d.has(cursorNoScroll) && len(query.plan.Targets) == 0 && scrollsUnasked(query.plan.Root),
	}
	if d.has(cursorBinary) {
		cursor.formats = Formats{BinaryFormat}
	}
	if d.has(cursorScroll) || cursor.scrolls && cursor.holds {
		cursor.spool = s.newSpool(cursor.spooled(), 0)
	}
	p.view, p.runner, s.portals[d.name] = nil, nil, cursor
	if err := s.keepPortal(cursor); err != nil {
		return err
	}
	return cursor.open()
}

// scrollsUnasked reports whether a cursor with neither SCROLL nor NO SCROLL can
// go back. Like PostgreSQL's, one on a scan or a sort can.
func scrollsUnasked(root plan.Node) bool {
	switch root.(type) {
	case *plan.Scan, *plan.VirtualScan, *plan.Values, *plan.Sort, *plan.Generate:
		return true
	case *plan.Project, *plan.Filter, *plan.Limit, *plan.Append:
		return !slices.ContainsFunc(plan.Inputs(root), func(input plan.Node) bool { return !scrollsUnasked(input) })
	default:
		return false
	}
}

func (s *Session) findCursor(name string) (*portal, error) {
	if cursor := s.portals[name]; cursor != nil {
		return cursor, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `cursor "%s" does not exist`, name)
}

// fetch runs FETCH and MOVE. The rows are all read before any is sent, so that
// what becomes of the cursor meanwhile does not matter.
func (s *Session) fetch(p *portal, stmt *pg.FetchStmt) (Tag, error) {
	cursor, err := s.findCursor(stmt.GetPortalname())
	if err != nil {
		return Tag{}, err
	}
	if cursor.failed || cursor.compiled.results == nil || cursor.compiled.utility.Node.GetFetchStmt() != nil {
		return Tag{}, errCannotRun(stmt.GetPortalname())
	}
	if !stmt.GetIsmove() && !slices.EqualFunc(p.compiled.results, cursor.compiled.results, sameResult) {
		return Tag{}, errResultChanged
	}
	// Any failure from here on leaves the cursor at no known place.
	cursor.failed = true
	if err := s.resume(cursor); err != nil {
		return Tag{}, err
	}
	tag := Tag{Command: "MOVE", Counted: true}
	var keep rowVisitor
	if !stmt.GetIsmove() {
		p.spool = s.newSpool(cursor.compiled.results, 0)
		tag.Command, keep = "FETCH", p.spool.add
		if p.simple {
			p.formats = cursor.formats
		}
	}
	tag.Rows, err = s.scroll(cursor, stmt.GetDirection(), stmt.GetHowMany(), keep)
	cursor.failed = err != nil
	return tag, err
}

// resume readies a portal that returns rows to give more.
func (s *Session) resume(p *portal) (err error) {
	if !p.started {
		_, err = s.start(p)
	} else if p.runner != nil {
		p.runner.run.Cancel = s.interrupts.ctx
	}
	return err
}

// holdCursors reads the cursors declared WITH HOLD to their ends, so that they
// need nothing more of the transaction.
func (s *Session) holdCursors() error {
	for _, p := range s.portals {
		if !p.holds || p.held || p.failed {
			continue
		}
		if err := s.hold(p); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) hold(p *portal) error {
	position, atEnd := p.position, p.atEnd
	p.runner.run.Cancel = s.interrupts.ctx
	if p.spool == nil {
		p.spool = s.newSpool(p.compiled.results, position)
		if p.batch != nil {
			if err := p.spool.add(p.batch, int(position-p.batchFirst), p.batch.Rows); err != nil {
				return err
			}
		}
	}
	p.position = p.spool.end
	_, err := s.forward(p, allRows, nil)
	p.stop()
	p.position, p.atEnd, p.batch, p.runner = position, atEnd, nil, nil
	return err
}

// closeCursor drops one portal, or with no name all.
func (s *Session) closeCursor(name string) (tag string, err error) {
	if name == "" {
		s.closePortals()
		return "CLOSE CURSOR ALL", nil
	}
	if _, err := s.findCursor(name); err != nil {
		return "", err
	}
	s.ClosePortal(name)
	return "CLOSE CURSOR", nil
}
