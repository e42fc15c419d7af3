package session

import (
	"errors"
	"time"

	"cairn/exec/jobs"
	"cairn/sql/pgerr"
)

// jobSources leaves a replica only the chores that write nothing.
func (e *Engine) jobSources() []jobs.Source {
	if !e.db.IsReplica() {
		return []jobs.Source{e.usage.Due, e.dueRefreshes, e.sweepPatches}
	}
	return []jobs.Source{e.sweepPatches, func(now time.Time) ([]jobs.Job, error) {
		_, err := e.usage.Due(now) // it keeps the ledger's day, but nothing is saved
		return nil, errors.Join(err, e.store.LeaveDroppedDatabases())
	}}
}

// refuseOnReplica is for commands that a read-only transaction of a writer may run.
func (s *Session) refuseOnReplica(command string) error {
	if !s.engine.db.IsReplica() {
		return nil
	}
	return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s during recovery", command)
}

// checkLevel refuses SERIALIZABLE on a replica, where the writer cannot learn what was read.
func (m txModes) checkLevel(level string) error {
	if !m.standby || level != "serializable" {
		return nil
	}
	return pgerr.New(pgerr.FeatureNotSupported, "cannot use serializable mode in a hot standby").WithHint("You can use REPEATABLE READ instead.")
}

var errBackupOfReplica = pgerr.New(pgerr.FeatureNotSupported, "cannot take a backup of a replica").
	WithDetail("A replica holds only a cache of the object store.").
	WithHint("Back up the writer, or run cairn restore on the object store.")
