package tier

import (
	"container/list"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/storage/object"
)

// chunkBytes is the unit of caching. A request for this much costs little more than one for less.
const chunkBytes = 256 << 10

// leastCacheBytes is what the cache keeps however short the disk is, so that a chunk
// serves more than one of its blocks.
const leastCacheBytes = 8 * chunkBytes

// chunk is the bytes of an object from number times chunkBytes.
type chunk struct {
	name   object.Name
	number int64
}

type cachedChunk struct {
	chunk
	bytes int64
}

// cache keeps the chunks that were read last, each in a file, so that they outlast a restart
// and go for good when they are dropped. Nothing is synced, and a failure is only a miss:
// the blocks in a chunk have checksums.
type cache struct {
	dir      string
	capacity int64
	loaded   sync.Once

	mu sync.Mutex
	// objects has an entry for each object that a segment depends on.
	objects map[object.Name]map[int64]*list.Element
	// order holds a cachedChunk for each file, the last used first.
	order list.List
	bytes int64
	// disk is nil until the data folder is open.
	disk disk
}

// disk is where the cache lies, beside a store that needs the space more.
type disk interface{ IsShort() bool }

func newCache(dir string, capacity int64) *cache {
	return &cache{dir: dir, capacity: capacity, objects: map[object.Name]map[int64]*list.Element{}}
}

func (c *cache) path(id chunk) string {
	return filepath.Join(c.dir, id.name.String()+"-"+strconv.FormatInt(id.number, 10))
}

// load takes up the files of the last start, and removes those of no admitted object.
func (c *cache) load() {
	c.loaded.Do(func() {
		_ = os.MkdirAll(c.dir, 0o700)
		files, _ := os.ReadDir(c.dir)
		for _, file := range files {
			if id, bytes, ok := parseChunkFile(file); ok {
				c.enter(id, bytes)
			}
		}
	})
}

func parseChunkFile(file os.DirEntry) (id chunk, bytes int64, ok bool) {
	name, number, _ := strings.Cut(file.Name(), "-")
	info, err := file.Info()
	if id.name, ok = object.ParseKey(object.Prefix + name); !ok || err != nil {
		return id, 0, false
	}
	id.number, err = strconv.ParseInt(number, 10, 64)
	return id, info.Size(), err == nil
}

func (c *cache) admit(name object.Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.objects[name] == nil {
		c.objects[name] = map[int64]*list.Element{}
	}
}

func (c *cache) admitted() []object.Name {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.objects))
}

// drop removes an object's chunks, and may keep out any that are yet to arrive.
func (c *cache) drop(name object.Name, forGood bool) {
	c.load()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, place := range c.objects[name] {
		c.remove(place)
	}
	if forGood {
		delete(c.objects, name)
	}
}

// remove needs c.mu.
func (c *cache) remove(place *list.Element) {
	removed := c.order.Remove(place).(cachedChunk)
	delete(c.objects[removed.name], removed.number)
	c.bytes -= removed.bytes
	_ = os.Remove(c.path(removed.chunk))
}

func (c *cache) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

// touch reports whether a chunk is cached, and if so makes it the last to go.
func (c *cache) touch(id chunk) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := c.objects[id.name][id.number]
	if place != nil {
		c.order.MoveToFront(place)
	}
	return place != nil
}

// read fills into from an offset in a chunk, and reports whether it could.
func (c *cache) read(id chunk, offset int64, into []byte) bool {
	if !c.touch(id) {
		return false
	}
	file, err := os.Open(c.path(id))
	if err == nil {
		_, err = file.ReadAt(into, offset)
		_ = file.Close()
	}
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if place := c.objects[id.name][id.number]; place != nil {
			c.remove(place)
		}
	}
	return err == nil
}

// write adds a chunk that is not cached, and that no one else is writing.
func (c *cache) write(id chunk, content []byte) {
	if err := os.WriteFile(c.path(id), content, 0o600); err != nil {
		_ = os.Remove(c.path(id))
		return
	}
	c.enter(id, int64(len(content)))
}

func (c *cache) enter(id chunk, bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	chunks := c.objects[id.name]
	if chunks == nil {
		_ = os.Remove(c.path(id))
		return
	}
	chunks[id.number] = c.order.PushFront(cachedChunk{id, bytes})
	c.bytes += bytes
	c.trim()
}

// trim needs c.mu.
func (c *cache) trim() {
	for c.bytes > c.capacity || c.bytes > leastCacheBytes && c.isSqueezed() {
		c.remove(c.order.Back())
	}
}

// isSqueezed needs c.mu.
func (c *cache) isSqueezed() bool { return c.disk != nil && c.disk.IsShort() }

// yieldTo shrinks the cache while a disk is short, now and whenever a chunk is added.
func (c *cache) yieldTo(d disk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disk = d
	c.trim()
}

// room is the most that the cache can hold now.
func (c *cache) room() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isSqueezed() {
		return min(max(c.bytes, leastCacheBytes), c.capacity)
	}
	return c.capacity
}
