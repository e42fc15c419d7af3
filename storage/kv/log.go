package kv

import (
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// logCategory is what Pebble calls the files of its commit log when it makes them.
const logCategory vfs.DiskWriteCategory = "pebble-wal"

// logFS keeps zeros written ahead of the end of the commit log. A sync then changes
// neither the file's size nor its blocks, so it need not wait for the filesystem's
// own journal. Pebble only reserves the space, and reads zeros as the end of a log.
type logFS struct{ vfs.FS }

func (fs logFS) Create(name string, category vfs.DiskWriteCategory) (File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || category != logCategory {
		return file, err
	}
	return &logFile{File: file}, nil
}

func (fs logFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (File, error) {
	file, err := fs.FS.ReuseForWrite(oldName, newName, category)
	if err != nil || category != logCategory {
		return file, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &logFile{File: file, size: info.Size()}, nil
}

func (fs logFS) Unwrap() vfs.FS { return fs.FS }

// logFile is a file of the log, which is written from its start.
type logFile struct {
	File
	written, size int64
}

// paddingBytes lasts about a thousand small commits, and barely delays the one that syncs it.
const paddingBytes = 128 << 10

func (f *logFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	if f.written += int64(n); err != nil || f.written <= f.size {
		return n, err
	}
	padding, err := f.WriteAt(make([]byte, paddingBytes), f.written)
	f.size = f.written + int64(padding)
	return n, err
}
