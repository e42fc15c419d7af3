package tier

import (
	"testing"

	"cairn/storage/object"
)

// sharedDisk is short once a folder holds more than so many bytes.
type sharedDisk struct {
	t     *testing.T
	dir   string
	bytes int64
}

func (d sharedDisk) IsShort() bool { return bytesIn(d.t, d.dir, "") > d.bytes }

func TestTheCacheLeavesTheDiskToTheStore(t *testing.T) {
	c, name := newCache(t.TempDir(), DefaultCacheBytes), object.NewName()
	c.admit(name)
	c.yieldTo(sharedDisk{t, c.dir, 2 * leastCacheBytes})
	last := chunk{name: name}
	for last.number = range int64(3 * leastCacheBytes / chunkBytes) {
		c.write(last, make([]byte, chunkBytes))
	}
	if size := bytesIn(t, c.dir, ""); size != 2*leastCacheBytes {
		t.Errorf("the cache has grown to %d bytes", size)
	}
	c.yieldTo(sharedDisk{t, c.dir, 0})
	if size := bytesIn(t, c.dir, ""); size != leastCacheBytes || c.room() != size || !c.touch(last) {
		t.Errorf("on a full disk the cache has %d bytes, and room for %d", size, c.room())
	}
}
