package kv

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// guardFS hides failed writes from Pebble, which would panic, end the process, or try
// for ever while commits hang.
//
// A write that finds no room is given the ballast, and then waits for some. One that
// waits too long, or fails in any other way, detaches the store from the disk. From
// then on the disk stays as a crash at that moment would have left it, and what Pebble
// writes goes to memory or nowhere. So Pebble goes on serving reads, and Store, which
// asks err after every write, acknowledges none.
type guardFS struct {
	vfs.FS
	dir      string
	space    *space
	marks    *watermarks
	logger   *slog.Logger
	patience time.Duration

	cause atomic.Pointer[error]
	// memory has the files that were made after detaching.
	memory vfs.FS
	// urgent is above zero while Pebble is waiting for a flush.
	urgent atomic.Int32
	// firstNames is what the folder held before Pebble opened it.
	firstNames []string
	// lastRead is the last file that was opened, tables aside.
	lastRead atomic.Pointer[string]
}

const (
	defaultPatience = 10 * time.Second
	retryPause      = 20 * time.Millisecond
)

// err is why the store is detached, or nil.
func (g *guardFS) err() error {
	if cause := g.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

func (g *guardFS) detach(cause error) {
	if g.cause.CompareAndSwap(nil, &cause) {
		g.logger.Error("could not write to the data folder, and writes are refused until a restart", "error", cause)
	}
}

// manner says how a change to the disk may fail.
type manner uint8

const (
	// repeatable is for all but a sync, whose failure may have dropped the data.
	repeatable manner = 1 << iota
	// abandonable is for a table, which Pebble can give up and write again.
	abandonable
)

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

func mannerOf(name string) manner {
	if isTable(name) {
		return abandonable
	}
	return 0
}

// change runs an operation until it succeeds. After an error the store is detached,
// unless the operation is abandonable.
func (g *guardFS) change(how manner, operation func() error) error {
	var waitingSince time.Time
	for g.err() == nil {
		err := operation()
		switch {
		case err == nil:
			return nil
		case isShortage(err) && how&abandonable != 0 && g.urgent.Load() == 0:
			time.Sleep(5 * retryPause) // Pebble will start again at once
			return err
		case !isShortage(err) || how&repeatable == 0:
			g.detach(err)
		case isFull(err) && g.space.release(ballastPieces):
		case waitingSince.IsZero():
			waitingSince = time.Now()
			g.space.waiters.Add(1)
			defer g.space.waiters.Add(-1)
		case time.Since(waitingSince) > g.patience:
			g.detach(err)
		default:
			time.Sleep(retryPause)
		}
	}
	return g.err()
}

func (g *guardFS) Create(name string, category vfs.DiskWriteCategory) (File, error) {
	if strings.HasPrefix(g.PathBase(name), manifestMarker) {
		// Pebble syncs the names of a manifest and its marker together, and a crash may keep either.
		_ = g.change(0, func() error { return syncDir(g.FS, g.dir) }) // the guard keeps the error
	}
	return g.create(name, category, func() (File, error) { return g.FS.Create(name, category) })
}

func (g *guardFS) ReuseForWrite(oldName, name string, category vfs.DiskWriteCategory) (File, error) {
	return g.create(name, category, func() (File, error) { return g.FS.ReuseForWrite(oldName, name, category) })
}

func (g *guardFS) create(name string, category vfs.DiskWriteCategory, open func() (File, error)) (File, error) {
	file := &guardedFile{guard: g, how: mannerOf(name)}
	err := g.change(file.how|repeatable, func() (err error) {
		file.File, err = open()
		return err
	})
	switch {
	case err == nil:
		file.mark = g.marks.begin(g.PathBase(name), category)
		return file, nil
	case g.err() != nil:
		return g.memory.Create(g.PathBase(name), category)
	}
	return nil, err
}

func (g *guardFS) OpenDir(name string) (File, error) {
	dir, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &guardedFile{File: dir, guard: g, isStoreDir: name == g.dir}, nil
}

func (g *guardFS) Rename(oldName, name string) error {
	_ = g.change(repeatable, func() error { return g.FS.Rename(oldName, name) }) // the guard keeps the error
	return nil
}

func (g *guardFS) Remove(name string) error {
	err := g.change(repeatable, func() error { return unlessMissing(g.FS.Remove(name)) })
	if err != nil {
		return unlessMissing(g.memory.Remove(g.PathBase(name)))
	}
	return nil
}

func unlessMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (g *guardFS) Open(name string, options ...vfs.OpenOption) (File, error) {
	if file, err := g.memory.Open(g.PathBase(name)); err == nil {
		return file, nil
	}
	file, err := g.FS.Open(name, options...)
	if !isTable(name) {
		g.lastRead.Store(&name)
	} else if err == nil {
		file = tableFile{file, name}
	}
	return file, err
}

// List cannot fail, because Pebble calls it late in opening, where an error would leave its
// goroutines running on a store that is closed. A detached store removes nothing that it lists.
func (g *guardFS) List(dir string) (names []string, _ error) {
	err := g.change(repeatable, func() (err error) {
		names, err = g.FS.List(dir)
		return err
	})
	if err != nil {
		return slices.Clone(g.firstNames), nil
	}
	return names, nil
}

func (g *guardFS) Stat(name string) (vfs.FileInfo, error) {
	if info, err := g.memory.Stat(g.PathBase(name)); err == nil {
		return info, nil
	}
	return g.FS.Stat(name)
}

func (g *guardFS) Unwrap() vfs.FS { return g.FS }

// tableFile is a table being read. Pebble knows its size, and never reads past that.
type tableFile struct {
	File
	path string
}

func (f tableFile) ReadAt(data []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(data, offset)
	if n < len(data) && errors.Is(err, io.EOF) {
		err = damaged(f.path, "It is shorter than it was written.")
	}
	return n, err
}

// guardedFile is a folder, or a file that Pebble writes from its start.
type guardedFile struct {
	File
	guard      *guardFS
	how        manner
	isStoreDir bool
	// mark is nil unless the file is a log or a manifest.
	mark *watermark
}

// change returns only an error that Pebble can cope with.
func (f *guardedFile) change(how manner, operation func() error) error {
	if err := f.guard.change(f.how|how, operation); f.how == abandonable {
		return err
	}
	return nil
}

func (f *guardedFile) Write(data []byte) (int, error) {
	f.mark.add(data)
	rest := data
	err := f.change(repeatable, func() error {
		n, err := f.File.Write(rest)
		rest = rest[n:]
		return err
	})
	if err != nil {
		return len(data) - len(rest), err
	}
	return len(data), nil
}

func (f *guardedFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *guardedFile) SyncData() error { return f.sync(f.File.SyncData) }

func (f *guardedFile) sync(sync func() error) error {
	return f.change(0, func() error {
		if f.isStoreDir {
			return f.guard.marks.syncFolder(sync)
		}
		return f.guard.marks.syncFile(f.mark, sync)
	})
}

func (f *guardedFile) SyncTo(length int64) (whole bool, err error) {
	err = f.change(0, func() (err error) {
		whole, err = f.File.SyncTo(length)
		return err
	})
	return whole, err
}

func (f *guardedFile) Close() error {
	err := f.File.Close()
	return f.change(0, func() error { return err })
}
