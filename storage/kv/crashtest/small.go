package crashtest

import (
	"io/fs"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// SmallDisk is a filesystem in memory that can fill up. As on a real one, a file needs no
// room for bytes that it has written or set aside before, and linked files count once.
type SmallDisk struct {
	vfs.FS
	capacity int64

	mu     sync.Mutex
	extent map[string]*int64 // by path
}

// NewSmallDisk returns an empty disk of so many bytes.
func NewSmallDisk(capacity int64) *SmallDisk {
	return &SmallDisk{FS: vfs.NewMem(), capacity: capacity, extent: map[string]*int64{}}
}

// free needs d.mu.
func (d *SmallDisk) free() int64 {
	free, counted := d.capacity, map[*int64]bool{}
	for path, extent := range d.extent {
		if _, err := d.Stat(path); err != nil {
			delete(d.extent, path)
		} else if !counted[extent] {
			free, counted[extent] = free-*extent, true
		}
	}
	return free
}

// GetDiskUsage implements vfs.FS.
func (d *SmallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	free := d.free()
	return vfs.DiskUsage{AvailBytes: uint64(free), TotalBytes: uint64(d.capacity), UsedBytes: uint64(d.capacity - free)}, nil
}

// Create implements vfs.FS.
func (d *SmallDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	_ = d.Remove(name) // there may be none
	return d.OpenReadWrite(name, category)
}

// OpenReadWrite implements vfs.FS.
func (d *SmallDisk) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, err := d.Stat(name); err != nil || d.extent[name] == nil {
		d.extent[name] = new(int64)
	}
	file, err := d.FS.OpenReadWrite(name, category, options...)
	if err != nil {
		return nil, err
	}
	return &smallFile{File: file, disk: d, name: name, extent: d.extent[name]}, nil
}

// Link implements vfs.FS.
func (d *SmallDisk) Link(oldName, name string) error { return d.addName(oldName, name, d.FS.Link) }

// Rename implements vfs.FS.
func (d *SmallDisk) Rename(oldName, name string) error { return d.addName(oldName, name, d.FS.Rename) }

func (d *SmallDisk) addName(oldName, name string, add func(oldName, name string) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := add(oldName, name)
	if err == nil {
		d.extent[name] = d.extent[oldName]
	}
	return err
}

type smallFile struct {
	vfs.File
	disk   *SmallDisk
	name   string
	extent *int64
	offset int64
}

// extend returns how many of size bytes fit at offset.
func (f *smallFile) extend(offset, size int64) (int64, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if end := offset + size; end > *f.extent {
		if *f.extent = min(end, *f.extent+f.disk.free()); *f.extent < end {
			return max(*f.extent-offset, 0), &fs.PathError{Op: "write", Path: f.name, Err: syscall.ENOSPC}
		}
	}
	return size, nil
}

func (f *smallFile) Preallocate(offset, size int64) error {
	_, err := f.extend(offset, size)
	return err
}

func (f *smallFile) WriteAt(data []byte, offset int64) (int, error) {
	fits, full := f.extend(offset, int64(len(data)))
	n, err := f.File.WriteAt(data[:fits], offset)
	if err != nil {
		return n, err
	}
	return n, full
}

func (f *smallFile) Write(data []byte) (int, error) {
	n, err := f.WriteAt(data, f.offset)
	f.offset += int64(n)
	return n, err
}
