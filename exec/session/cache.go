package session

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"cairn/catalog"
	"cairn/sql/parse"
	"cairn/sql/types"
)

const (
	maxCachedPlans = 4096
	maxCacheBytes  = 64 << 20
	maxPlanBytes   = maxCacheBytes / 8
	// trustingPlans is how many plans are kept at first sight. Past that a shape must come
	// twice, or statements that never repeat would fill the heap for the collector to trace.
	trustingPlans = 256
	// maxVariants bounds the plans of one shape, which differ in pinned literals.
	maxVariants = 16
	// maxCachedCatalogs bounds the schema versions that cached plans keep alive.
	// Each database has its own, as does a session with temporary tables or with
	// schema changes that it has not committed.
	maxCachedCatalogs = 16
)

// planCache holds compiled statements for all sessions, so that a statement that
// repeats another but for its literals is never parsed. Nothing is invalidated:
// the key holds all that a plan's results depend on. The zero value is ready to use.
type planCache struct {
	mu     sync.RWMutex
	shapes map[shapeKey]*cachedShape
	// catalogs lists those in the keys of shapes, the last to gain a plan at the end.
	catalogs     []*catalog.Catalog
	plans, bytes int
	// sighted has the hashes of shapes that were not kept, each at a place that it picks.
	sighted [maxCachedPlans]uint64
}

type shapeKey struct {
	catalog *catalog.Catalog
	// text is the settings, the parameter types and the statement's shape.
	text string
}

type cachedShape struct {
	variants []*compiled // oldest first
	// used spares the shape from eviction once.
	used atomic.Bool
}

func (pc *planCache) get(tables *catalog.Catalog, key []byte, literals []parse.Literal) *compiled {
	pc.mu.RLock()
	defer pc.mu.RUnlock()
	shape := pc.shapes[shapeKey{tables, types.Freeze(key)}]
	if shape == nil {
		return nil
	}
	if !shape.used.Load() {
		shape.used.Store(true)
	}
	for _, c := range shape.variants {
		if c.serves(literals) {
			return c
		}
	}
	return nil
}

func (pc *planCache) put(text []byte, c *compiled) {
	if c.bytes > maxPlanBytes {
		return
	}
	pc.mu.Lock()
	defer pc.mu.Unlock()
	if hash := xxh3.Hash(text); pc.plans >= trustingPlans && pc.sighted[hash%maxCachedPlans] != hash {
		pc.sighted[hash%maxCachedPlans] = hash
		return
	}
	pc.admitCatalog(c.catalog)
	pc.makeRoom(c.bytes)

	key := shapeKey{c.catalog, string(text)}
	shape := pc.shapes[key]
	if shape == nil {
		if pc.shapes == nil {
			pc.shapes = map[shapeKey]*cachedShape{}
		}
		shape = &cachedShape{}
		pc.shapes[key] = shape
	}
	// A plan for the same literals was made for other sizes of its tables.
	replaced := slices.IndexFunc(shape.variants, func(old *compiled) bool { return slices.Equal(old.pins, c.pins) })
	if oldest := max(replaced, 0); replaced >= 0 || len(shape.variants) == maxVariants {
		pc.forget(shape.variants[oldest])
		shape.variants = slices.Delete(shape.variants, oldest, oldest+1)
	}
	shape.variants = append(shape.variants, c)
	pc.plans, pc.bytes = pc.plans+1, pc.bytes+c.bytes
}

func (pc *planCache) admitCatalog(tables *catalog.Catalog) {
	pc.catalogs = append(slices.DeleteFunc(pc.catalogs, func(c *catalog.Catalog) bool { return c == tables }), tables)
	if len(pc.catalogs) <= maxCachedCatalogs {
		return
	}
	for key := range pc.shapes {
		if key.catalog == pc.catalogs[0] {
			pc.evict(key)
		}
	}
	pc.catalogs = slices.Delete(pc.catalogs, 0, 1)
}

// makeRoom evicts by second chance, in the random order of the map.
func (pc *planCache) makeRoom(bytes int) {
	full := func() bool { return pc.plans >= maxCachedPlans || pc.bytes+bytes > maxCacheBytes }
	for full() {
		for key, shape := range pc.shapes {
			if !shape.used.Swap(false) {
				pc.evict(key)
			}
			if !full() {
				return
			}
		}
	}
}

func (pc *planCache) evict(key shapeKey) {
	for _, c := range pc.shapes[key].variants {
		pc.forget(c)
	}
	delete(pc.shapes, key)
}

func (pc *planCache) forget(c *compiled) { pc.plans, pc.bytes = pc.plans-1, pc.bytes-c.bytes }
