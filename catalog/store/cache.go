package store

import (
	"slices"
	"sync"
	"sync/atomic"

	"cairn/catalog"
	"cairn/storage/table"
)

// cachedVersions leaves room, beside the committed catalog, for those of older
// views and of transactions that have changed theirs.
const cachedVersions = 8

// catalogCache maps versions of the objects table to catalogs. A hit takes no
// lock and, between schema changes, writes to no shared memory. A miss patches a
// cached catalog if it can. Else it scans the table, but decodes only the records
// that it has not seen.
type catalogCache struct {
	decoder *decoder
	spaces  []space

	// versions is replaced whole, newest first.
	versions atomic.Pointer[[]*cachedCatalog]
	loading  sync.Mutex
}

type cachedCatalog struct {
	rows    *table.View
	catalog *catalog.Catalog
	// typeMakers has the entries that the types of its columns may come from.
	typeMakers map[uint32]*entry
	// used is set by a hit and cleared by a load.
	used atomic.Bool
}

func (c *catalogCache) get(rows *table.View) (*catalog.Catalog, error) {
	if cached := c.find(rows.Version()); cached != nil {
		return cached, nil
	}
	return c.load(rows)
}

func (c *catalogCache) cached() []*cachedCatalog {
	if versions := c.versions.Load(); versions != nil {
		return *versions
	}
	return nil
}

func (c *catalogCache) find(version uint64) *catalog.Catalog {
	for _, cached := range c.cached() {
		if cached.rows.Version() == version {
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
	loaded, err := c.derive(rows)
	if err != nil {
		return nil, err
	}
	var used, idle []*cachedCatalog
	for _, cached := range c.cached() {
		if cached.used.Swap(false) {
			used = append(used, cached)
		} else {
			idle = append(idle, cached)
		}
	}
	versions := slices.Concat([]*cachedCatalog{loaded}, used, idle)
	versions = slices.Clone(versions[:min(len(versions), cachedVersions)])
	c.versions.Store(&versions)
	return loaded.catalog, nil
}

// derive returns a cached catalog again if it has the same objects, as after a
// commit, a packing or a change elsewhere. Plans survive that.
func (c *catalogCache) derive(rows *table.View) (*cachedCatalog, error) {
	derived, err := c.read(rows)
	if err != nil {
		return nil, err
	}
	for _, cached := range c.cached() {
		if cached.catalog.HasSameObjects(derived.catalog) {
			derived.catalog = cached.catalog
			break
		}
	}
	return derived, nil
}

func (c *catalogCache) read(rows *table.View) (*cachedCatalog, error) {
	c.decoder.Lock()
	defer c.decoder.Unlock()
	for _, base := range c.cached() {
		if patched := c.decoder.patched(base, rows, c.spaces); patched != nil {
			return &cachedCatalog{rows: rows, catalog: patched, typeMakers: base.typeMakers}, nil
		}
	}
	objects, err := c.decoder.read(rows, c.spaces)
	if err != nil {
		return nil, err
	}
	return &cachedCatalog{rows: rows, catalog: catalog.Of(objects), typeMakers: c.decoder.typeMakers()}, nil
}
