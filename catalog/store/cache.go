package store

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"cairn/catalog"
	"cairn/storage/keys"
	"cairn/storage/table"
	"cairn/storage/txn"
)

// cachedVersions leaves room, beside the committed catalog, for those of older
// views and of transactions that have changed theirs.
const cachedVersions = 8

// catalogCache maps versions of the relations table to catalogs. A hit takes no
// lock and, between schema changes, writes to no shared memory. A miss scans the
// table, but decodes only the records that it has not seen.
type catalogCache struct {
	// versions is replaced whole, newest first.
	versions atomic.Pointer[[]*cachedCatalog]

	loading sync.Mutex
	// decoded maps the text of a record to its descriptor.
	decoded map[string]*catalog.Table
}

type cachedCatalog struct {
	version uint64
	catalog *catalog.Catalog
	// used is set by a hit and cleared by a load.
	used atomic.Bool
}

// Catalog returns the catalog that view sees. It is the same pointer for as long
// as the tables are the same.
func (s *Store) Catalog(view *txn.View) (*catalog.Catalog, error) {
	rows := view.Table(uint32(relations))
	if cached := s.catalogs.find(rows.Version()); cached != nil {
		return cached, nil
	}
	return s.catalogs.load(rows)
}

func (c *catalogCache) cached() []*cachedCatalog {
	if versions := c.versions.Load(); versions != nil {
		return *versions
	}
	return nil
}

func (c *catalogCache) find(version uint64) *catalog.Catalog {
	for _, cached := range c.cached() {
		if cached.version == version {
			if !cached.used.Load() {
				cached.used.Store(true)
			}
			return cached.catalog
		}
	}
	return nil
}

func (c *catalogCache) load(rows *table.View) (*catalog.Catalog, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	if cached := c.find(rows.Version()); cached != nil {
		return cached, nil
	}
	tables, err := c.readTables(rows)
	if err != nil {
		return nil, err
	}
	loaded := &cachedCatalog{version: rows.Version(), catalog: catalog.Of(catalog.Objects{Schemas: catalog.BuiltinSchemas(), Tables: tables})}
	var used, idle []*cachedCatalog
	for _, cached := range c.cached() {
		// A commit or the packer gives the same rows a new version. Plans survive that.
		if slices.Equal(cached.catalog.Tables(), tables) {
			loaded.catalog = cached.catalog
		}
		if cached.used.Swap(false) {
			used = append(used, cached)
		} else {
			idle = append(idle, cached)
		}
	}
	versions := slices.Concat([]*cachedCatalog{loaded}, used, idle)
	versions = slices.Clone(versions[:min(len(versions), cachedVersions)])
	c.versions.Store(&versions)
	c.forgetUnused(versions)
	return loaded.catalog, nil
}

func (c *catalogCache) readTables(rows *table.View) ([]*catalog.Table, error) {
	if c.decoded == nil {
		c.decoded = map[string]*catalog.Table{}
	}
	var tables []*catalog.Table
	database := keys.Prefix(string(keys.AppendInt(nil, firstDatabaseOID)))
	err := scanRecords(rows, database, func(encoded string) error {
		descriptor, err := c.decode(encoded)
		if descriptor != nil {
			tables = append(tables, descriptor)
		}
		return err
	})
	return tables, err
}

func (c *catalogCache) decode(encoded string) (*catalog.Table, error) {
	if strings.HasPrefix(encoded, indexRecordPrefix) {
		return nil, nil
	}
	if known, ok := c.decoded[encoded]; ok {
		return known, nil
	}
	var record relationRecord
	if err := decodeRecord(encoded, &record); err != nil || record.Table == nil {
		return nil, err
	}
	descriptor, err := record.Table.descriptor()
	if err == nil {
		c.decoded[strings.Clone(encoded)] = descriptor
	}
	return descriptor, err
}

// forgetUnused drops the descriptors that no cached catalog has, once they are
// enough to pay for the search.
func (c *catalogCache) forgetUnused(versions []*cachedCatalog) {
	largest := 0
	for _, cached := range versions {
		largest = max(largest, len(cached.catalog.Tables()))
	}
	if len(c.decoded) <= 2*(largest+cachedVersions) {
		return
	}
	inUse := map[*catalog.Table]bool{}
	for _, cached := range versions {
		for _, descriptor := range cached.catalog.Tables() {
			inUse[descriptor] = true
		}
	}
	maps.DeleteFunc(c.decoded, func(_ string, descriptor *catalog.Table) bool { return !inUse[descriptor] })
}
