package session

import (
	"fmt"
	"maps"

	"cairn/sql/budget"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// portal is one run of a statement, which may stop after any row and go on later.
// It lasts no longer than its transaction, unless it is a cursor WITH HOLD.
type portal struct {
	number   uint64
	created  int64 // a timestamptz
	source   *prepared
	compiled *compiled
	formats  Formats
	// view is held from Bind until the executor has ended. Like runner, it is nil
	// unless the statement has a plan.
	view   *txn.View
	runner *runner

	// simple is set for the portal of a simple query.
	simple          bool
	started, failed bool
	// streaming is set while the executor has more to give.
	streaming bool
	// scrolls lets it go back. holds makes it outlast a commit, and held is set
	// once it has.
	scrolls, holds, held bool

	// position counts the rows that have been passed, and atEnd is set once a step
	// past the last has been tried.
	position int64
	atEnd    bool
	// batch has the rows from batchFirst on. Those of queued come after.
	batch      *types.Batch
	batchFirst int64
	queued     []*types.Batch
	// spool, if set, has every row that has been produced and may be wanted.
	spool *spool
	// memory has the portal itself, if it has a name.
	memory budget.Tab
}

// Binding is what makes a portal of a prepared statement.
type Binding struct {
	Portal, Statement string
	// Params has nil for NULL. It is not kept.
	Params                      [][]byte
	ParamFormats, ResultFormats Formats
}

// Bind makes a portal. A query reads the data as of now, however late it is run.
func (s *Session) Bind(b Binding) (err error) {
	s.enter("")
	defer s.leave(&err)
	source, err := s.findPrepared(b.Statement)
	if err != nil {
		return err
	}
	s.text = source.text
	s.markStatementStart()
	s.beginStatement()
	if err := b.checkParams(len(source.paramTypes)); err != nil {
		return err
	}
	if err := s.refuseIfFailed(source.compiled.utility.Node); err != nil {
		return err
	}
	if b.Portal == "" {
		s.ClosePortal("")
	} else if s.portals[b.Portal] != nil {
		return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, b.Portal)
	}
	p, err := s.openPortal(b.Portal, source)
	if err == nil && b.Portal != "" {
		err = s.keepPortal(p)
	}
	if err != nil {
		return err
	}
	if p.runner != nil {
		if err := s.readParams(p.runner, b); err != nil {
			return err
		}
	}
	if p.compiled.results == nil {
		return nil
	}
	if formats, columns := len(b.ResultFormats), len(p.compiled.results); formats > 1 && formats != columns {
		return pgerr.New(pgerr.ProtocolViolation, "bind message has %d result formats but query has %d columns", formats, columns)
	}
	p.formats = b.ResultFormats
	return p.formats.check()
}

func (b Binding) checkParams(wanted int) error {
	if formats := len(b.ParamFormats); formats > 1 && formats != len(b.Params) {
		return pgerr.New(pgerr.ProtocolViolation, "bind message has %d parameter formats but %d parameters", formats, len(b.Params))
	}
	if len(b.Params) != wanted {
		return pgerr.New(pgerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(b.Params), b.Statement, wanted)
	}
	return nil
}

func (s *Session) readParams(r *runner, b Binding) error {
	bytes := 0
	for i, value := range b.Params {
		bytes += len(value)
		if err := r.memory.Reach(s.interrupts.ctx, budget.Input, valueCopies*bytes); err != nil {
			return err
		}
		slot, format := &r.run.Params[i], b.ParamFormats.Of(i)
		if err := (Formats{format}).check(); err != nil {
			return b.paramError(err, i, "")
		}
		if value == nil {
			slot.Reset()
			slot.AppendNull()
			slot.Shape = types.Constant
			continue
		}
		input, parser, shown := s.paramArena.String(value), slot.Type.ParseBinary, ""
		if format == TextFormat {
			if err := types.CheckText(input); err != nil {
				return b.paramError(err, i, "")
			}
			parser, shown = slot.Type.ParseText, " = '...'"
		}
		if err := r.read(parser, input, slot); err != nil {
			return b.paramError(err, i, shown)
		}
	}
	return nil
}

// paramError says which parameter an error is about.
func (b Binding) paramError(err error, index int, value string) error {
	report, portal := pgerr.From(err), "unnamed portal"
	if b.Portal != "" {
		portal = `portal "` + b.Portal + `"`
	}
	report.AddContext(fmt.Sprintf("%s parameter $%d%s", portal, index+1, value))
	if report.Message == "incorrect binary data format" {
		report.Message += fmt.Sprintf(" in bind parameter %d", index+1)
	}
	return report
}

// openPortal makes a portal whose client parameters are yet to be filled in.
func (s *Session) openPortal(name string, source *prepared) (*portal, error) {
	p := s.sparePortal
	if s.sparePortal = nil; p == nil {
		p = &portal{}
	}
	s.lastPortal++
	p.number, p.created, p.source, s.portals[name] = s.lastPortal, s.statementStart, source, p
	return p, s.refresh(p)
}

// refresh gives a portal that has not started a view, and the plan and the locks
// that go with that.
func (s *Session) refresh(p *portal) (err error) {
	p.releaseView()
	if p.view, err = s.lockedView(p.source); err != nil {
		return err
	}
	c, stale := p.source.compiled, p.runner
	if c == p.compiled {
		return nil
	}
	if p.compiled = c; c.plan == nil {
		return nil
	}
	if c.plan.Denied != nil {
		return c.plan.Denied
	}
	p.runner = s.takeRunner(c)
	if stale != nil {
		stale.memory.Release()
		copy(p.runner.run.Params, stale.run.Params[:len(c.params)])
	}
	return p.runner.readLiterals(p.source)
}

func (p *portal) releaseView() {
	if p.view != nil {
		p.view.Release()
		p.view = nil
	}
}

// stop ends the executor's run, and with it the need for a view.
func (p *portal) stop() {
	defer p.releaseView()
	p.closeExecutor()
}

func (p *portal) closeExecutor() {
	if p.runner != nil {
		defer p.runner.memory.Release()
	}
	if p.streaming {
		p.streaming = false
		p.runner.executor.Close()
	}
}

func (s *Session) findPortal(name string) (*portal, error) {
	p := s.portals[name]
	if p == nil {
		return nil, pgerr.New(pgerr.InvalidCursorName, `portal "%s" does not exist`, name)
	}
	return p, nil
}

// PortalResults returns a portal's result columns, which are nil if it returns
// no rows, and their formats.
func (s *Session) PortalResults(name string) (results []plan.Result, formats Formats, err error) {
	p, err := s.findPortal(name)
	if err == nil && p.compiled.results != nil {
		err = s.refuseIfFailed(nil)
	}
	if err != nil {
		s.Fail()
		return nil, nil, err
	}
	return p.compiled.results, p.formats, nil
}

// ClosePortal drops a portal, if it exists.
func (s *Session) ClosePortal(name string) {
	p := s.portals[name]
	if p == nil {
		return
	}
	delete(s.portals, name)
	p.stop()
	p.spool.close()
	p.memory.Release()
	if p.runner != nil && !p.failed {
		s.runners.put(p.runner, s.idleBytes())
	}
	*p = portal{}
	s.sparePortal = p
}

func (s *Session) closePortals() {
	for name := range s.portals {
		s.ClosePortal(name)
	}
}

// abandonPortals fails the transaction's portals that are newer than a number.
func (s *Session) abandonPortals(after uint64) {
	for name, p := range s.portals {
		if p.number > after && !p.held {
			if s.abandon(p); p.compiled == nil {
				delete(s.portals, name)
			}
		}
	}
}

// forgetAbandoned frees the names of the same portals.
func (s *Session) forgetAbandoned(after uint64) {
	maps.DeleteFunc(s.portals, func(_ string, p *portal) bool { return p.number > after && !p.held })
}

func errCannotRun(portal string) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, portal)
}

// abandon stops a portal that an error or a panic may have left in any state.
func (s *Session) abandon(p *portal) {
	defer func() {
		p.spool.close()
		p.memory.Release()
		p.runner, p.spool, p.failed = nil, nil, true
		if cause := recover(); cause != nil {
			_ = s.panicked(cause)
		}
	}()
	p.stop()
}
