package session

import (
	"slices"

	"cairn/sql/budget"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

// savepoint is all that ROLLBACK TO restores.
type savepoint struct {
	name    string
	storage txn.Savepoint
	// current and kept are those of the settingStack.
	current, kept *settings
	readOnly      bool
	written       writtenKinds
	// lastPortal numbers the newest portal that is older than the savepoint.
	lastPortal uint64
}

func (s *Session) defineSavepoint(name string) error {
	if s.tx.state != txExplicit {
		return outsideBlock("SAVEPOINT")
	}
	if err := s.memory.transaction.Reach(s.interrupts.ctx, budget.Savepoints, savepointBytes*len(s.tx.savepoints)); err != nil {
		return err
	}
	s.pushSavepoint(name)
	return nil
}

func (s *Session) pushSavepoint(name string) {
	s.tx.savepoints = append(s.tx.savepoints, savepoint{
		name: name, storage: s.txn.Savepoint(), current: s.settings.current, kept: s.settings.kept,
		readOnly: s.tx.modes.readOnly, written: s.tx.written, lastPortal: s.lastPortal,
	})
}

// findSavepoint returns the position of the newest savepoint of a name.
func (s *Session) findSavepoint(command, name string) (int, error) {
	if s.tx.state < txExplicit {
		return 0, outsideBlock(command)
	}
	for i := range slices.Backward(s.tx.savepoints) {
		if s.tx.savepoints[i].name == name {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerr.InvalidSavepointSpecification, `savepoint "%s" does not exist`, name)
}

// releaseSavepoint forgets a savepoint and those after it, and keeps their work.
func (s *Session) releaseSavepoint(name string) error {
	i, err := s.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		s.tx.modes.readOnly = s.tx.savepoints[i].readOnly
		s.tx.savepoints = slices.Delete(s.tx.savepoints, i, len(s.tx.savepoints))
	}
	return err
}

func (s *Session) rollbackToSavepoint(name string) error {
	i, err := s.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	s.tx.savepoints = slices.Delete(s.tx.savepoints, i+1, len(s.tx.savepoints))
	s.undo()
	s.forgetAbandoned(s.tx.savepoints[i].lastPortal)
	s.tx.state = txExplicit
	return nil
}

// undo takes back all that has been done since the newest savepoint, or else in
// the whole transaction, and frees its locks. The portals made meanwhile keep
// their names, but cannot run.
func (s *Session) undo() {
	if len(s.tx.savepoints) == 0 {
		s.abandonPortals(0)
		s.txn.Rollback()
		s.settings.rollback()
		return
	}
	saved := &s.tx.savepoints[len(s.tx.savepoints)-1]
	s.abandonPortals(saved.lastPortal)
	s.txn.RollbackTo(saved.storage)
	s.settings.current, s.settings.kept = saved.current, saved.kept
	s.tx.modes.readOnly, s.tx.written = saved.readOnly, saved.written
}
