// Package kv is the only package that imports Pebble. It offers the little that
// the layers above need: synced batches, point reads, and whole files of keys
// that arrive and leave at once.
package kv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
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
	// fs is the disk itself, and guard is the disk as Pebble sees it.
	fs       FS
	guard    *guardFS
	space    *space
	recycler *recycler
	tempDir  string
	temps    atomic.Uint64
	// deletedRange is set while ReturnSpace has something to compact.
	deletedRange atomic.Bool
	// compactions has a func(error) that cancels each Compact under way, by its context.
	compactions sync.Map
}

// Close closes the store.
func (s *Store) Close() error {
	return errors.Join(s.db.Close(), s.guard.marks.close(), s.lock.Close(), s.Err())
}

// Get returns a copy of the value of key, or nil if there is none.
func (s *Store) Get(key []byte) ([]byte, error) {
	value, pin, err := s.Pin(key)
	if pin == nil {
		return nil, err
	}
	return append([]byte{}, value...), pin.Close()
}

// Pin is Get without the copy. The value is Pebble's memory, and must not be touched once
// pin is closed. That has to be soon, since until then no file can be removed. If there is
// no value, pin is nil.
func (s *Store) Pin(key []byte) (value []byte, pin io.Closer, err error) {
	value, pin, err = s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil, nil
	}
	return value, pin, Failure("read from the store", err)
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
	return s.write("remove pages", func() error {
		return s.db.Excise(context.Background(), pebble.KeyRange{Start: start, End: end})
	})
}

// Compact returns the space of the deleted keys from start to end.
func (s *Store) Compact(ctx context.Context, start, end []byte) error {
	return s.awaitFlush(ctx, "compact the store", func(ctx context.Context) error { return s.db.Compact(ctx, start, end, false) })
}

// awaitFlush runs a write that waits for a flush. Pebble would wait for as long as that keeps failing.
func (s *Store) awaitFlush(ctx context.Context, action string, write func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.compactions.Store(ctx, (func(error))(cancel))
	defer s.compactions.Delete(ctx)
	return s.write(action, func() error {
		err := write(ctx)
		return cmp.Or(context.Cause(ctx), err)
	})
}
