package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

// exitWait is how long a change to a database waits for its other sessions to
// end. Clients often close one and drop the database in the same breath.
const exitWait = 5 * time.Second

type databaseRecord struct {
	OID     uint32 `json:"oid"`
	Comment string `json:"comment,omitzero"`
}

// database is what the connections to one database share.
type database struct {
	oid      uint32
	catalogs catalogCache
	claims   bigObjectClaims

	mutex       sync.Mutex
	connections map[*Connection]bool
}

func (s *Store) database(oid uint32) *database {
	s.databasesMutex.Lock()
	defer s.databasesMutex.Unlock()
	if s.databases[oid] == nil {
		d := &database{oid: oid, connections: map[*Connection]bool{}}
		d.catalogs.decoder, d.catalogs.spaces = &decoder{entries: map[string]*entry{}}, []space{space(oid), sharedSpace}
		s.databases[oid] = d
	}
	return s.databases[oid]
}

func (d *database) others(self *Connection) []*Connection {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(d.connections)), func(c *Connection) bool { return c == self })
}

// MissingDatabase is the error for a name that no database has.
func MissingDatabase(name string) error {
	return pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, name)
}

func putDatabase(tx *txn.Txn, name string, oid uint32, properties *catalog.Properties) error {
	if err := objects.put(tx, propertiesKey(oid), objectRecord{Properties: properties}); err != nil {
		return err
	}
	for _, schema := range catalog.BuiltinSchemas() {
		if err := objects.put(tx, recordKey{space(oid), schema.Name, ""}, objectRecord{Schema: schema}); err != nil {
			return err
		}
	}
	return databases.put(tx, nameKey(name), databaseRecord{OID: oid})
}

// lockDatabase keeps new connections out of a database until the transaction ends.
func (e Editor) lockDatabase(name string) (record databaseRecord, err error) {
	if err := databases.lock(e.ctx, e.tx, nameKey(name), exclusive); err != nil {
		return record, err
	}
	found, err := databases.get(e.tx, nameKey(name), &record)
	if err == nil && !found {
		err = MissingDatabase(name)
	}
	return record, err
}

func (e Editor) claimDatabaseName(name string) error {
	switch _, err := e.lockDatabase(name); {
	case err == nil:
		return pgerr.New(pgerr.DuplicateDatabase, `database "%s" already exists`, name)
	case pgerr.From(err).Code == pgerr.InvalidCatalogName:
		return nil
	default:
		return err
	}
}

// CreateDatabase adds a database that has only the built-in schemas.
func (e Editor) CreateDatabase(name string, properties *catalog.Properties) error {
	if err := e.claimDatabaseName(name); err != nil {
		return err
	}
	oid, err := e.NewOIDs(1)
	if err != nil {
		return err
	}
	return putDatabase(e.tx, name, oid, properties)
}

// DropDatabase removes a database with all that is in it. With force, it ends the
// sessions that are connected to it.
func (e Editor) DropDatabase(name string, force bool) error {
	record, err := e.lockDatabase(name)
	if err != nil {
		return err
	}
	if record.OID == e.conn.database.oid {
		return pgerr.New(pgerr.ObjectInUse, "cannot drop the currently open database")
	}
	if err := e.awaitExits(name, record.OID, force); err != nil {
		return err
	}
	if err := cmp.Or(dropObjects(e.tx, space(record.OID).span()), dropUsage(e.tx, space(record.OID).span())); err != nil {
		return err
	}
	e.conn.store.databasesMutex.Lock()
	delete(e.conn.store.databases, record.OID)
	e.conn.store.databasesMutex.Unlock()
	return databases.delete(e.tx, nameKey(name))
}

// RenameDatabase renames a database that nobody is connected to.
func (e Editor) RenameDatabase(from, to string) error {
	record, err := e.lockDatabase(from)
	if err != nil {
		return err
	}
	if err := e.claimDatabaseName(to); err != nil {
		return err
	}
	if record.OID == e.conn.database.oid {
		return pgerr.New(pgerr.FeatureNotSupported, "current database cannot be renamed")
	}
	if err := e.awaitExits(from, record.OID, false); err != nil {
		return err
	}
	if err := databases.delete(e.tx, nameKey(from)); err != nil {
		return err
	}
	return databases.put(e.tx, nameKey(to), record)
}

// CommentOnDatabase sets the comment of a database.
func (e Editor) CommentOnDatabase(name, comment string) error {
	record, err := e.lockDatabase(name)
	if err != nil {
		return err
	}
	record.Comment = comment
	return databases.put(e.tx, nameKey(name), record)
}

func (e Editor) awaitExits(name string, oid uint32, force bool) error {
	d := e.conn.store.database(oid)
	waiting, cancel := context.WithTimeout(e.ctx, exitWait)
	defer cancel()
	others := d.others(e.conn)
	for _, other := range others {
		if force {
			other.terminate()
		}
	}
	for _, other := range others {
		select {
		case <-other.closed:
		case <-waiting.Done():
		}
	}
	remaining := len(d.others(e.conn))
	if err := context.Cause(e.ctx); err != nil || remaining == 0 {
		return err
	}
	inUse := pgerr.New(pgerr.ObjectInUse, `database "%s" is being accessed by other users`, name)
	if remaining == 1 {
		return inUse.WithDetail("There is 1 other session using the database.")
	}
	return inUse.WithDetail("There are %d other sessions using the database.", remaining)
}

// Databases lists the databases that tx can see, by name.
func Databases(tx *txn.Txn) (all []catalog.Database, err error) {
	err = databases.scan(tx, space(0).span(), func(key recordKey, encoded string) error {
		var record databaseRecord
		if err := decodeRecord(encoded, &record); err != nil {
			return err
		}
		properties, err := propertiesOf(tx, record.OID)
		all = append(all, catalog.Database{OID: record.OID, Name: strings.Clone(key.name), Comment: record.Comment, Properties: properties})
		return err
	})
	return all, err
}

// CatalogOf returns the objects of any database, as view sees them.
func (s *Store) CatalogOf(database uint32, view *txn.View) (*catalog.Catalog, error) {
	return s.database(database).catalogs.get(view.Table(uint32(objects)))
}
