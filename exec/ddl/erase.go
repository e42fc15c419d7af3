package ddl

import (
	"slices"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

// dropStaleEntries removes what the indexes of a table still hold of rows that it has lost.
// Those that writes keep hold nothing.
func (v *vacuum) dropStaleEntries(table *catalog.Table) error {
	if table.ChangeLog == 0 && len(table.Retired) == 0 && !slices.ContainsFunc(table.Indexes, func(index catalog.Index) bool { return index.Building }) {
		return nil
	}
	// This waits for the end of a concurrent build, whose deletions no merge removes.
	table, err := v.lockByOID(table.OID, txn.ShareUpdateExclusive)
	if table == nil {
		return err
	}
	if err := v.refreshLagging(table); err != nil {
		return err
	}
	if err := v.Run.Txn.CommitAndGoOn(); err != nil {
		return err
	}
	for _, index := range table.Indexes {
		// A query may have made a patch of the old entries before the commit.
		v.Run.Patches.Forget(index.OID)
		record, err := v.refreshOf(index.OID)
		if err != nil {
			return err
		}
		if index.Lags() && v.db.HoldsBack(table.ChangeLog, record.Generation) {
			v.noteWriters(table.OID)
		}
	}
	switch {
	case len(table.Retired) == 0:
	case v.Run.Txn.IsSoleWriter(table.OID):
		return v.dropRetired(table)
	default:
		v.noteWriters(table.OID)
	}
	return nil
}

func (v *vacuum) noteWriters(table uint32) {
	for _, lock := range v.db.Locks() {
		if lock.Table == table && lock.Granted && lock.Mode >= txn.RowExclusive && lock.Mode != txn.ShareUpdateExclusive {
			v.writers = append(v.writers, lock.Session)
		}
	}
}

// erase clears the store's files of what packing has dropped, and warns of each copy that stays.
func (v *vacuum) erase() error {
	remains, err := v.db.Erase(v.Run.Cancel, v.ids)
	if err != nil {
		return err
	}
	v.warnOfCopies("the open snapshot", remains.Readers, "It is older than this VACUUM, and what it can read has to stay.")
	v.warnOfCopies("the open transaction", v.writers, "It is writing the table, and so keeps old entries of a scheduled index or a roll-up.")
	v.warnOfCopies("an open cursor", v.Spools(), "The rows of the cursor are in a temporary file.")
	if remains.Pinned && len(remains.Readers) == 0 {
		v.Notice(pgerr.Warning(pgerr.GeneralWarning, "a snapshot of the server's own may still hold deleted rows").
			WithDetail("A backup, a checkpoint or a merge began before this VACUUM, and what it can read has to stay.").
			WithHint("Run VACUUM FULL again once it has ended."))
	}
	if remains.Unpublished != nil {
		v.Notice(pgerr.Warning(pgerr.GeneralWarning, "the object store may still hold deleted rows").
			WithDetail("The checkpoint failed: %v.", remains.Unpublished).
			WithHint("The rows go after the next checkpoint that succeeds. Run VACUUM FULL again to be sure."))
	} else if remains.Leased {
		v.Notice(pgerr.Warning(pgerr.GeneralWarning, "the object store may still hold deleted rows").
			WithDetail("A reader of the object store has a lease on an older checkpoint.").
			WithHint("The rows go once the reader has moved on. Run VACUUM FULL again to be sure."))
	}
	return nil
}

func (v *vacuum) warnOfCopies(holder string, sessions []int32, reason string) {
	slices.Sort(sessions)
	for _, pid := range slices.Compact(sessions) {
		v.Notice(pgerr.Warning(pgerr.GeneralWarning, "%s of process %d may still hold deleted rows", holder, pid).
			WithDetail("%s", reason).
			WithHint("Wait for it to end, or end it with pg_terminate_backend(%d). Then run VACUUM FULL again.", pid))
	}
}
