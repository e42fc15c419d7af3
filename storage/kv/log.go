package kv

import (
	"errors"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// What Pebble calls the files of its commit log, and its list of tables, when it makes them.
const (
	logCategory      vfs.DiskWriteCategory = "pebble-wal"
	manifestCategory vfs.DiskWriteCategory = "pebble-manifest"
)

func isJournal(category vfs.DiskWriteCategory) bool {
	return category == logCategory || category == manifestCategory
}

// logFS sets blocks aside ahead of the end of the commit log and of the manifest, so
// that a table can be dropped on a disk that has none left.
//
// It also keeps zeros written ahead of the log. A sync then changes neither the
// file's size nor its blocks, so it need not wait for the filesystem's own journal.
// Pebble reads zeros as the end of a log.
type logFS struct {
	vfs.FS
	// room is told how much the log can take without new blocks.
	room *atomic.Int64
}

func (fs logFS) Create(name string, category vfs.DiskWriteCategory) (File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !isJournal(category) {
		return file, err
	}
	return fs.wrap(file, category)
}

// ReuseForWrite may be repeated after it has failed halfway.
func (fs logFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (File, error) {
	if err := unlessMissing(fs.Rename(oldName, newName)); err != nil {
		return nil, err
	}
	file, err := fs.OpenReadWrite(newName, category)
	if err != nil {
		return nil, err
	}
	return fs.wrap(file, category)
}

func (fs logFS) wrap(file File, category vfs.DiskWriteCategory) (File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	wrapped := &logFile{File: file, info: info, size: info.Size(), allocated: info.Size()}
	if category == logCategory {
		wrapped.room = fs.room
	}
	wrapped.setAside()
	return wrapped, nil
}

func (fs logFS) Unwrap() vfs.FS { return fs.FS }

// logFile is a file of the log or a manifest, which is written from its start.
type logFile struct {
	File
	info vfs.FileInfo
	// room is nil for a manifest.
	room                     *atomic.Int64
	written, size, allocated int64
}

const (
	// paddingBytes lasts about a thousand small commits, and barely delays the one that syncs it.
	paddingBytes = 128 << 10
	asideBytes   = 512 << 10
)

func (f *logFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	f.written += int64(n)
	if f.setAside(); err == nil && f.room != nil && f.written > f.size {
		padding, _ := f.WriteAt(make([]byte, paddingBytes), f.written) // the log is only slower without
		f.size = f.written + int64(padding)
	}
	return n, err
}

func (f *logFile) setAside() {
	if f.allocated-f.written < asideBytes/2 && !isFull(f.File.Preallocate(f.written, asideBytes)) {
		f.allocated = f.written + asideBytes
	}
	if f.room != nil {
		f.room.Store(f.allocated - f.written)
	}
}

// Preallocate refuses Pebble's own much larger steps, which would take all of a disk that is nearly full.
func (f *logFile) Preallocate(_, _ int64) error { return nil }

// Stat gives the file as it was opened. Pebble asks only then, and would panic on an error.
func (f *logFile) Stat() (vfs.FileInfo, error) { return f.info, nil }
