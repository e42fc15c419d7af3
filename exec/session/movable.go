package session

import "cairn/catalog/store"

// MovableTables returns the tables of storage, in all databases, whose pages may move to an object store.
func (e *Engine) MovableTables() (map[uint32]bool, error) {
	tx := e.db.Begin()
	defer tx.Rollback()
	view := tx.Newest()
	defer view.Release()
	databases, err := store.Databases(tx)
	if err != nil {
		return nil, err
	}
	movable := map[uint32]bool{}
	for _, database := range databases {
		objects, err := e.store.CatalogOf(database.OID, view)
		if err != nil {
			return nil, err
		}
		for _, table := range objects.Tables() {
			for _, id := range table.StorageIDs() {
				movable[id] = table.Kind.Rules().MovesOut
			}
		}
	}
	return movable, nil
}
