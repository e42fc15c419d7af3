// Package crashtest is a filesystem in memory whose power tests can cut at any moment.
package crashtest

import (
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FS is Pebble's crashable filesystem. Two of that one's methods take its read lock
// twice, and would deadlock with a CrashClone that came in between.
type FS struct {
	*vfs.MemFS
	cloning sync.Mutex
}

// New returns an empty filesystem.
func New() *FS { return &FS{MemFS: vfs.NewCrashableMem()} }

// CrashClone returns what a power cut would leave.
func (fs *FS) CrashClone(config vfs.CrashCloneCfg) *FS {
	fs.cloning.Lock()
	defer fs.cloning.Unlock()
	return &FS{MemFS: fs.MemFS.CrashClone(config)}
}

// Link implements vfs.FS.
func (fs *FS) Link(oldName, newName string) error {
	fs.cloning.Lock()
	defer fs.cloning.Unlock()
	return fs.MemFS.Link(oldName, newName)
}

// ReuseForWrite implements vfs.FS.
func (fs *FS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	fs.cloning.Lock()
	defer fs.cloning.Unlock()
	return fs.MemFS.ReuseForWrite(oldName, newName, category)
}
