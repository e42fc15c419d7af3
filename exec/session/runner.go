package session

import (
	"cairn/catalog"
	"cairn/sql/budget"
	"slices"

	"cairn/exec"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// runner is an executor with all that a run of it needs. It is used again and
// again, so that a small query allocates next to nothing.
type runner struct {
	compiled *compiled
	executor *exec.Executor
	run      exec.Run
	env      types.Env
	// memory has what its run holds, from Bind on.
	memory budget.Tab
}

// takeRunner returns a runner of a planned statement, for the current settings
// and transaction. The caller fills in its parameters.
func (s *Session) takeRunner(c *compiled) *runner {
	r := s.runners.take(c)
	if r == nil {
		r = &runner{compiled: c, executor: exec.New(c.plan)}
		r.memory.Open(s.memory.account)
		r.run.Notice, r.run.Memory = s.notify, &r.memory
		r.run.Params = make([]types.Vector, len(c.plan.Params))
		for i, t := range c.plan.Params {
			r.run.Params[i].Type = t
		}
	}
	s.equip(r)
	return r
}

// newRun returns a run for work that has no plan, with no view or parameters.
func (s *Session) newRun() *exec.Run {
	// A catalog that cannot be read fails the work itself, and leaves no names.
	tables, _ := s.newestCatalog()
	if tables == nil {
		tables = catalog.New()
	}
	r := &runner{compiled: &compiled{names: s.names(tables), actor: s.actor(tables)}}
	r.run.Memory = &s.memory.request
	s.equip(r)
	return &r.run
}

func (s *Session) equip(r *runner) {
	current := s.settings.current
	r.env = s.env(r.compiled.names)
	r.run.Cancel, r.run.Env, r.run.Session, r.run.Txn = s.interrupts.ctx, &r.env, s, s.txn
	r.run.Server, r.run.Actor = serverView{s}, r.compiled.actor
	r.run.Remote, r.run.Usage.Meter = &s.remote, s.meter()
	r.run.TransactionStart, r.run.StatementStart = s.tx.start, s.statementStart
	r.run.Patches = &s.engine.patches
	r.run.BatchRows = s.engine.batchRows
	r.run.Workers, r.run.MemoryBytes = min(s.engine.cores, 1+current.extraWorkers), s.operatorBytes(current.memoryBytes)
}

// readLiterals fills the slots of the statement's lifted literals, and reads its listed rows.
func (r *runner) readLiterals(p *prepared) error {
	if node := r.compiled.plan.Listed; node != nil {
		if err := r.readRows(p, node); err != nil {
			return err
		}
	}
	slots := r.run.Params[len(r.compiled.params):]
	if err := r.memory.Reach(r.run.Cancel, budget.Input, planBytesPerLiteral*len(slots)); err != nil {
		return err
	}
	for i, lifted := range r.compiled.plan.Literals {
		literal := signed(lifted, p.shape.Literals)
		if err := r.read(slots[i].Type.ParseText, literal.Text, &slots[i]); err != nil {
			return pgerr.From(err).At(literal.Location)
		}
	}
	return nil
}

// signed returns the literal that was lifted, with its minus sign if it has one.
func signed(lifted plan.Literal, literals []parse.Literal) parse.Literal {
	literal := literals[lifted.Index]
	if lifted.Negated {
		literal.Text, literal.Location = "-"+literal.Text, literal.Minus
	}
	return literal
}

func (r *runner) read(parser types.Parser, input string, slot *types.Vector) error {
	slot.Reset()
	err := parser(&r.env, input, slot)
	slot.Shape = types.Constant
	return err
}

const maxIdleRunners = 32

// runnerPool is a session's idle runners, the last to be used at the end.
type runnerPool struct {
	idle  []*runner
	bytes int
}

func (rp *runnerPool) take(c *compiled) *runner {
	for i, r := range slices.Backward(rp.idle) {
		if r.compiled == c {
			rp.remove(i)
			return r
		}
	}
	return nil
}

// put keeps a runner whose executor is closed, if its statement can come again.
func (rp *runnerPool) put(r *runner, limitBytes int) {
	if bytes := r.compiled.bytes; bytes == 0 || bytes > min(maxPlanBytes, limitBytes) {
		return
	}
	r.run.View, r.run.CopyIn, r.run.Listed = nil, nil, nil
	for i := range r.run.Params {
		// These point into the client's messages, which may be large.
		clear(r.run.Params[i].Texts)
	}
	rp.idle, rp.bytes = append(rp.idle, r), rp.bytes+r.compiled.bytes
	for len(rp.idle) > maxIdleRunners || rp.bytes > limitBytes {
		rp.remove(0)
	}
}

func (rp *runnerPool) remove(i int) {
	rp.bytes -= rp.idle[i].compiled.bytes
	rp.idle = slices.Delete(rp.idle, i, i+1)
}
