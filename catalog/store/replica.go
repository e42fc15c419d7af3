package store

import (
	"slices"

	"cairn/catalog"
)

// LeaveDroppedDatabases is for a replica, whose sessions cannot keep the writer from dropping
// their database. It ends those.
func (s *Store) LeaveDroppedDatabases() error {
	// One that is entered from now on may be newer than the list.
	s.databasesMutex.Lock()
	defer s.databasesMutex.Unlock()
	tx := s.db.Begin()
	defer tx.Rollback()
	existing, err := Databases(tx)
	if err != nil {
		return err
	}
	for oid, d := range s.databases {
		if slices.ContainsFunc(existing, func(e catalog.Database) bool { return e.OID == oid }) {
			continue
		}
		left := d.others(nil)
		for _, c := range left {
			c.terminate()
		}
		if len(left) == 0 {
			delete(s.databases, oid)
		}
	}
	return nil
}
