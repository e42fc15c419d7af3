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
// lock and, between schema changes, writes to no shared memory. A miss scans the
// table, but decodes only the records that it has not seen.
type catalogCache struct {
	decoder *decoder
	spaces  []space

	// versions is replaced whole, newest first.
	versions atomic.Pointer[[]*cachedCatalog]
	loading  sync.Mutex
}

type cachedCatalog struct {
	version uint64
	catalog *catalog.Catalog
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
	objects, err := c.decoder.read(rows, c.spaces)
	if err != nil {
		return nil, err
	}
	loaded := &cachedCatalog{version: rows.Version(), catalog: catalog.Of(objects)}
	var used, idle []*cachedCatalog
	for _, cached := range c.cached() {
		// A commit, the packer or a change elsewhere gives the same objects a new
		// version. Plans survive that.
		if slices.Equal(cached.catalog.Tables(), objects.Tables) && slices.Equal(cached.catalog.Types(), objects.Types) &&
			slices.Equal(cached.catalog.Schemas(), objects.Schemas) && cached.catalog.Extension() == objects.Extension {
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
	return loaded.catalog, nil
}
