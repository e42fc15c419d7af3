package session

import (
	"cmp"
	"errors"

	"cairn/exec/ddl"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// compileCall plans the argument of a CALL.
func (s *Session) compileCall(c *compiled, p *prepared, stmt parse.Statement) error {
	err := s.planInto(c, p, stmt, false)
	c.utility, c.results = stmt, nil
	return err
}

func (s *Session) call(p *portal) error {
	name := p.compiled.utility.Node.GetCallStmt().GetFunccall().GetFuncname()
	if name[len(name)-1].GetString_().GetSval() == "backup" {
		return s.backup(p)
	}
	return s.refreshIndex(p)
}

func (s *Session) refreshIndex(p *portal) error {
	const command = "CALL cairn.refresh_index"
	if err := cmp.Or(s.refuseIfReadOnly(command), s.txn.Grow(s.interrupts.ctx)); err != nil {
		return err
	}
	// A refresh reads the newest commit. Its writes would not fit an older snapshot.
	alone := s.txn.Isolation() != txn.ReadCommitted
	if alone && s.refuseInBlock(command) != nil {
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s cannot run inside a transaction block that keeps its snapshot", command).
			WithDetail("A refresh takes in rows that such a transaction must not see.").
			WithHint("Call it on its own, or under READ COMMITTED.")
	}
	var index uint32
	err := s.drain(p, func(argument *types.Batch) error {
		if argument.Columns[0].IsNull(0) {
			return pgerr.New(pgerr.NullValueNotAllowed, "the index to refresh must not be null").
				WithDetail("cairn.refresh_index takes the name of an index.").WithHint("Find the name in cairn.indexes.")
		}
		index = uint32(argument.Columns[0].Int(0))
		return nil
	})
	if err != nil {
		return err
	}
	if err = ddl.RefreshIndex(s.ddlContext(), index); err == nil && alone {
		err = s.commit()
	}
	s.reportCall(index, err)
	return err
}

// reportCall leaves a refresh that has failed to the scheduler, which records its error
// once the transaction has let go of the table. One that was refused has not failed.
func (s *Session) reportCall(index uint32, err error) {
	if err == nil {
		s.engine.failedCalls.Delete(index)
		return
	}
	failure := pgerr.From(s.blameInterrupt(err))
	if failure.Code != pgerr.WrongObjectType && failure.Code != pgerr.InsufficientPrivilege {
		s.engine.failedCalls.Store(index, errors.New(failure.Message))
		s.engine.jobs.Wake()
	}
}
