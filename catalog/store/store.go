// Package store keeps the catalog as rows of system tables, in the same storage
// as the data. A schema change therefore commits or rolls back with the rest of
// its transaction, and every view has the catalog that matches its rows.
package store

import (
	"fmt"
	"math"
	"sync"

	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

// The database and the superuser that the first start creates.
const (
	FirstDatabase = "postgres"
	FirstRole     = "postgres"
)

const (
	// The OIDs that PostgreSQL gives them.
	firstDatabaseOID = 5
	firstRoleOID     = 10
	// firstUserOID is above the system tables and PostgreSQL's built-in objects.
	firstUserOID = 16384
	// oidsPerReservation trades commits against the OIDs that a restart skips.
	oidsPerReservation = 1024
	oidCounter         = "oid"
)

// Store reads and changes the catalog. It is safe for concurrent use.
type Store struct {
	db       *txn.DB
	catalogs catalogCache
	claims   bigObjectClaims

	oidMutex sync.Mutex
	// The OIDs from nextOID up to reservedOID are free to give.
	nextOID, reservedOID uint32
}

type databaseRecord struct {
	OID uint32 `json:"oid"`
}

type roleRecord struct {
	OID      uint32 `json:"oid"`
	Verifier string `json:"verifier"`
}

// Open returns the store of db. In a new db it creates the system tables, the
// first database, and the first role with the given SCRAM verifier.
func Open(db *txn.DB, firstPasswordVerifier func() (string, error)) (*Store, error) {
	s := &Store{db: db}
	found, err := s.readCommitted(counters, oidCounter, &s.reservedOID)
	if err == nil && !found {
		s.reservedOID = firstUserOID
		err = s.bootstrap(firstPasswordVerifier)
	}
	if err != nil {
		return nil, fmt.Errorf("could not open the catalog: %w", err)
	}
	s.nextOID = s.reservedOID
	return s, nil
}

func (s *Store) bootstrap(passwordVerifier func() (string, error)) error {
	verifier, err := passwordVerifier()
	if err != nil {
		return err
	}
	tx := s.db.Begin()
	defer tx.Rollback()
	for _, system := range systemTables {
		tx.CreateTable(uint32(system), system.schema())
	}
	if err := databases.put(tx, nameKey(FirstDatabase), databaseRecord{firstDatabaseOID}); err != nil {
		return err
	}
	if err := roles.put(tx, nameKey(FirstRole), roleRecord{firstRoleOID, verifier}); err != nil {
		return err
	}
	if err := counters.put(tx, nameKey(oidCounter), s.reservedOID); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Store) readCommitted(system systemTable, name string, record any) (found bool, err error) {
	tx := s.db.Begin()
	defer tx.Rollback()
	return system.get(tx, nameKey(name), record)
}

// PasswordVerifier returns the SCRAM verifier of a role, if the role exists.
func (s *Store) PasswordVerifier(role string) (verifier string, found bool, err error) {
	var record roleRecord
	found, err = s.readCommitted(roles, role, &record)
	return record.Verifier, found, err
}

// HasDatabase reports whether a database exists.
func (s *Store) HasDatabase(name string) (bool, error) {
	return s.readCommitted(databases, name, &databaseRecord{})
}

// NewOID returns an OID that no object has ever had. OIDs are reserved in
// commits of their own, so creators do not wait for each other's transactions.
func (s *Store) NewOID() (uint32, error) {
	s.oidMutex.Lock()
	defer s.oidMutex.Unlock()
	if s.nextOID == s.reservedOID {
		if err := s.reserveOIDs(); err != nil {
			return 0, err
		}
	}
	s.nextOID++
	return s.nextOID - 1, nil
}

func (s *Store) reserveOIDs() error {
	if s.reservedOID > math.MaxUint32-oidsPerReservation {
		return pgerr.New(pgerr.ProgramLimitExceeded, "out of object identifiers")
	}
	tx := s.db.Begin()
	defer tx.Rollback()
	if err := counters.put(tx, nameKey(oidCounter), s.reservedOID+oidsPerReservation); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	s.reservedOID += oidsPerReservation
	return nil
}

// SystemTableIDs lists the tables of storage that hold the catalog.
func SystemTableIDs() []uint32 {
	ids := make([]uint32, len(systemTables))
	for i, system := range systemTables {
		ids[i] = uint32(system)
	}
	return ids
}
