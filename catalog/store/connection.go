package store

import (
	"context"
	"sync"

	"cairn/catalog"
	"cairn/storage/txn"
)

// Connection is one session's way into the catalog: its database, its temporary
// objects, and the values that sequences have given it.
type Connection struct {
	store    *Store
	database *database
	// temp is where its temporary objects go. catalogs is the database's cache until
	// it has made one, and then its own.
	temp     space
	catalogs *catalogCache

	terminate func()
	closed    chan struct{}

	// drawnMutex is for functions, which may run on a statement's workers.
	drawnMutex   sync.Mutex
	drawn        map[uint32]int64 // by the OID of the sequence
	lastDrawn    uint32
	tempCounters map[uint32]*counter // by state
}

// Connect enters a database. terminate, which any goroutine may call, must bring
// the session to an end. The connection must be closed.
func (s *Store) Connect(ctx context.Context, name string, terminate func()) (*Connection, error) {
	tx := s.db.Begin()
	defer tx.Rollback()
	if err := databases.lock(ctx, tx, nameKey(name), shared); err != nil {
		return nil, err
	}
	var record databaseRecord
	if found, err := databases.get(tx, nameKey(name), &record); err != nil {
		return nil, err
	} else if !found {
		return nil, MissingDatabase(name)
	}
	d := s.database(record.OID)
	c := &Connection{
		store: s, database: d, temp: space(s.lastTempSpace.Add(-1)), catalogs: &d.catalogs,
		terminate: terminate, closed: make(chan struct{}), drawn: map[uint32]int64{}, tempCounters: map[uint32]*counter{},
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.connections[c] = true
	return c, nil
}

// Close drops the temporary objects and leaves the database. The session's
// transaction has ended.
func (c *Connection) Close() {
	if c.UsesTemp() {
		// If this fails, the next start drops them.
		_ = c.store.commit(func(tx *txn.Txn) error { return dropObjects(tx, c.temp.span()) })
	}
	c.database.mutex.Lock()
	defer c.database.mutex.Unlock()
	delete(c.database.connections, c)
	close(c.closed)
}

// DatabaseOID returns the OID of the database.
func (c *Connection) DatabaseOID() uint32 { return c.database.oid }

// UsesTemp reports whether the session has ever made a temporary object.
func (c *Connection) UsesTemp() bool { return c.catalogs != &c.database.catalogs }

// Catalog returns the catalog that view sees. It is the same pointer for as long
// as the objects are the same.
func (c *Connection) Catalog(view *txn.View) (*catalog.Catalog, error) {
	rows := view.Table(uint32(objects))
	own, err := c.catalogs.get(rows)
	if err == nil && c.UsesTemp() && !own.HasSchema(catalog.TempSchema) {
		// After DISCARD the session shares plans with the others again.
		return c.database.catalogs.get(rows)
	}
	return own, err
}

func (c *Connection) spaceOf(schema string) space {
	if schema != catalog.TempSchema {
		return space(c.database.oid)
	}
	if !c.UsesTemp() {
		c.catalogs = &catalogCache{decoder: c.catalogs.decoder, spaces: []space{space(c.database.oid), sharedSpace, c.temp}}
	}
	return c.temp
}
