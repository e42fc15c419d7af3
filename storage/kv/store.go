// Package kv is the only package that imports Pebble. It offers the little that
// the layers above need: synced batches, point reads, and whole files of keys
// that arrive and leave at once.
package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/pgerr"
)

// FS is the filesystem that a store lives on.
type FS = vfs.FS

// File is an open file of an FS.
type File = vfs.File

// Store is an open Pebble store, with a folder for temporary files beside it.
type Store struct {
	db      *pebble.DB
	lock    *pebble.Lock
	options *pebble.Options
	tempDir string
	temps   atomic.Uint64
}

const (
	// Pages are cached above, parsed, so Pebble's cache is for its indexes.
	blockCacheBytes = 32 << 20
	// The memtable holds only the commit log, which is read back just at start.
	memTableBytes = 8 << 20
)

// Open opens or creates the store in dir. A nil fs is the operating system's.
func Open(fs FS, dir string, logger *slog.Logger) (*Store, error) {
	if fs == nil {
		fs = vfs.Default
	}
	storeDir, tempDir := fs.PathJoin(dir, "store"), fs.PathJoin(dir, "temp")
	if err := makeDir(fs, storeDir); err != nil {
		return nil, fmt.Errorf("could not create data folder %q: %w", dir, err)
	}
	lock, err := pebble.LockDirectory(storeDir, fs)
	if err != nil {
		if _, isPath := errors.AsType[*os.PathError](err); isPath {
			return nil, fmt.Errorf("could not lock data folder %q: %w", dir, err)
		}
		return nil, fmt.Errorf("data folder %q is locked: another server is using it", dir)
	}
	s := &Store{lock: lock, tempDir: tempDir, options: &pebble.Options{
		FS:     logFS{fs},
		Lock:   lock,
		Logger: pebbleLogger{logger},
		// By default a damaged block would end the process, and not only the read.
		EventListener: &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
			logger.Error("found damaged data", "file", info.Path, "error", info.Details)
		}},
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   blockCacheBytes,
		MemTableSize:                memTableBytes,
		MemTableStopWritesThreshold: 4,
	}}
	s.options.EnsureDefaults()
	if err = errors.Join(fs.RemoveAll(tempDir), fs.MkdirAll(tempDir, 0o700)); err == nil {
		s.db, err = pebble.Open(storeDir, s.options)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("could not open data folder %q: %w", dir, err), lock.Close())
	}
	return s, nil
}

// makeDir creates dir and its parents so that they survive a power cut.
func makeDir(fs FS, dir string) error {
	if _, err := fs.Stat(dir); !errors.Is(err, os.ErrNotExist) || fs.PathDir(dir) == dir {
		return err
	}
	if err := makeDir(fs, fs.PathDir(dir)); err != nil {
		return err
	}
	if err := fs.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	parent, err := fs.OpenDir(fs.PathDir(dir))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// Close closes the store.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.lock.Close()) }

// Get returns a copy of the value of key, or nil if there is none.
func (s *Store) Get(key []byte) ([]byte, error) {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, Failure("read from the store", err)
	}
	return append([]byte{}, value...), closer.Close()
}

// Walk visits the keys from start up to end. visit returns the key to go on
// from, or nil for the next one. Its arguments are valid until it returns.
func (s *Store) Walk(start, end []byte, visit func(key, value []byte) (resume []byte, err error)) error {
	iter, err := s.db.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
	if err != nil {
		return err
	}
	for valid := iter.First(); valid; {
		var resume []byte
		value, err := iter.ValueAndErr()
		if err = Failure("read from the store", err); err == nil {
			resume, err = visit(iter.Key(), value)
		}
		switch {
		case err != nil:
			_ = iter.Close() // it would only repeat the error
			return err
		case resume == nil:
			valid = iter.Next()
		default:
			valid = iter.SeekGE(bytes.Clone(resume))
		}
	}
	return Failure("read from the store", iter.Close())
}

// Excise removes the keys from start up to end at once, with the files that
// hold only those. Nothing may be reading them.
func (s *Store) Excise(start, end []byte) error {
	return Failure("remove pages", s.db.Excise(context.Background(), pebble.KeyRange{Start: start, End: end}))
}

// Compact returns the space of the deleted keys from start to end.
func (s *Store) Compact(ctx context.Context, start, end []byte) error {
	return Failure("compact the store", s.db.Compact(ctx, start, end, false))
}

// Failure gives an error of the filesystem or of Pebble its SQLSTATE. It returns
// nil for nil.
func Failure(action string, err error) error {
	code := pgerr.IOError
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, syscall.ENOSPC):
		code = pgerr.DiskFull
	case pebble.IsCorruptionError(err):
		code = pgerr.DataCorrupted
	}
	cause, _, _ := strings.Cut(err.Error(), "\n") // the rest is for Pebble's own use
	return pgerr.New(code, "could not %s: %s", action, cause)
}

type pebbleLogger struct{ logger *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) { l.logger.Debug(fmt.Sprintf(format, args...)) }

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Error(fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble calls it when its state on disk is unknown.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
