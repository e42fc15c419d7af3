package kv

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Purge leaves in no file what has been excised, or deleted or overwritten from start to end.
// Pebble would keep it in tables until they are compacted, and in logs until it reuses them.
func (s *Store) Purge(ctx context.Context, start, end []byte) error {
	const action = "purge the store"
	if err := s.awaitFlush(ctx, action, s.purgeLogs); err != nil {
		return err
	}
	if err := s.Compact(ctx, start, end); err != nil {
		return err
	}
	return s.write(action, func() error { return cmp.Or(s.awaitRemovals(ctx), syncDir(s.guard, s.guard.dir)) })
}

// recycler stands between Pebble and the old logs that it keeps to write over. Those hold
// their commits for as long as they wait, and after that in the part not yet reached.
type recycler struct {
	vfs.FS
	mu     sync.Mutex
	purges int
}

// ReuseForWrite starts an empty file during a purge, as logFS does if the old one has gone.
func (r *recycler) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.purges > 0 {
		if err := unlessMissing(r.Remove(oldName)); err != nil {
			return nil, err
		}
	}
	return r.FS.ReuseForWrite(oldName, newName, category)
}

func (r *recycler) Unwrap() vfs.FS { return r.FS }

func (r *recycler) countPurges(change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.purges += change
}

// list returns the names in the store's folder that have a suffix.
func (s *Store) list(suffix string) ([]string, error) {
	names, err := s.guard.List(s.guard.dir)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }), err
}

// purgeLogs begins a new log, and removes all the others once a flush has made them needless.
func (s *Store) purgeLogs(ctx context.Context) error {
	s.recycler.countPurges(1)
	defer s.recycler.countPurges(-1)
	logs, err := s.list(".log")
	if err != nil {
		return err
	}
	flushed, err := s.db.AsyncFlush()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, name := range logs {
		err = errors.Join(err, s.guard.Remove(s.fs.PathJoin(s.guard.dir, name)))
	}
	return err
}

// awaitRemovals waits until each table that is in the folder now has gone or is in use. Pebble
// removes them in the background.
func (s *Store) awaitRemovals(ctx context.Context) error {
	const pause, patience = 2 * time.Millisecond, time.Minute
	doubtful, err := s.unusedTables()
	for deadline := time.Now().Add(patience); len(doubtful) > 0 && err == nil && s.Err() == nil; {
		if time.Now().After(deadline) {
			return errors.New("file " + s.fs.PathJoin(s.guard.dir, doubtful[0]) + " has not been removed")
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		var unused []string
		unused, err = s.unusedTables()
		doubtful = slices.DeleteFunc(doubtful, func(name string) bool { return !slices.Contains(unused, name) })
	}
	return err
}

func (s *Store) unusedTables() ([]string, error) {
	const suffix = ".sst"
	names, listErr := s.list(suffix)
	levels, err := s.db.SSTables()
	used := map[string]bool{}
	for _, table := range slices.Concat(levels...) {
		used[table.BackingSSTNum.String()+suffix] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return used[name] }), errors.Join(listErr, err)
}
