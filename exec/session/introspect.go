package session

// serverView is the pgcatalog.Server of a session. A statement's workers may call it.
type serverView struct{ s *Session }

// Size implements pgcatalog.Server.
func (v serverView) Size(id uint32) (rows, bytes int64) {
	v.s.callLock.Lock()
	defer v.s.callLock.Unlock()
	view := v.s.txn.Newest()
	defer view.Release()
	if table := view.Table(id); table != nil {
		return table.EstimatedRows(), table.DiskBytes()
	}
	return 0, 0
}
