package session

import (
	"cairn/catalog"
	"cairn/catalog/store"
)

// Databases implements builtin.Session.
func (s *Session) Databases() ([]catalog.Database, error) {
	s.callLock.Lock()
	defer s.callLock.Unlock()
	return store.Databases(s.txn)
}

// DatabaseBytes implements builtin.Session.
func (s *Session) DatabaseBytes(oid uint32) (bytes int64, err error) {
	s.callLock.Lock()
	defer s.callLock.Unlock()
	view := s.txn.Newest()
	defer view.Release()
	objects, err := s.engine.store.CatalogOf(oid, view)
	if err != nil {
		return 0, err
	}
	for _, table := range objects.Tables() {
		for _, id := range table.StorageIDs() {
			if rows := view.Table(id); rows != nil {
				bytes += rows.DiskBytes()
			}
		}
	}
	return bytes, nil
}
