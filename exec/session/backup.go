package session

import (
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/backup"
	"cairn/storage/object"
)

var backupStream = &plan.Copy{
	Options: plan.CopyOptions{Format: plan.CopyBinary},
	Columns: []plan.Result{{Name: "object", Type: types.Bytea}, {Name: "piece", Type: types.Bytea}},
}

// backup runs CALL cairn.backup, which answers as a binary COPY TO does.
func (s *Session) backup(p *portal) error {
	actor, err := s.newestActor()
	if err != nil {
		return err
	}
	if !actor.IsSuperuser() {
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied to take a backup").
			WithDetail("Only superusers may, since a backup holds every database and every role's password.").
			WithHint("Connect as a superuser, or use pg_dump for what this role may read.")
	}
	if s.engine.db.IsReplica() {
		return errBackupOfReplica
	}
	var held []byte
	err = s.drain(p, func(argument *types.Batch) error {
		if !argument.Columns[0].IsNull(0) {
			held = []byte(argument.Columns[0].Text(0))
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.client.BeginCopyOut(backupStream, &p.runner.env)
	row := types.NewBatch([]types.Type{types.Bytea, types.Bytea})
	err = backup.Send(s.interrupts.ctx, s.engine.db, held, s.engine.cores, func(name object.Name, piece []byte) error {
		row.Reset()
		row.Columns[0].Texts = append(row.Columns[0].Texts, string(name[:]))
		row.Columns[1].Texts, row.Rows = append(row.Columns[1].Texts, types.Freeze(piece)), 1
		return s.client.CopyOut(row)
	})
	if err == nil {
		s.client.EndCopyOut()
	}
	return err
}
