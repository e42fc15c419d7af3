package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"cairn/storage/kv"
	"cairn/storage/page"
)

// Store is what all tables share: Pebble, the page cache and a source of ids.
type Store struct {
	kv      *kv.Store
	options Options
	cache   cache
	lastID  atomic.Uint64
}

// Options size the store. Tests shrink them to reach every path with few rows.
type Options struct {
	CacheBytes int64
	// PageRows is the most rows in a page, at most page.MaxRows.
	PageRows int
	// SegmentBytes is the size on disk at which a segment ends.
	SegmentBytes int64
	// FoldStepRows is about how many rows a fold rewrites between commits, which
	// bounds the extra disk that it needs and the work that a restart loses.
	FoldStepRows int
	// Remote, if not nil, lets segments move out.
	Remote Remote
}

// DefaultOptions suit a server, but for the cache, which is small.
var DefaultOptions = Options{CacheBytes: 256 << 20, PageRows: page.MaxRows, SegmentBytes: 32 << 20, FoldStepRows: 1 << 20}

// Open reads every table in the store, and removes the segments of loads and
// folds that never committed.
func Open(pebble *kv.Store, options Options) (*Store, map[uint32]*View, error) {
	s := &Store{kv: pebble, options: options, cache: cache{capacity: options.CacheBytes}}
	tables := map[uint32]*View{}
	var live []uint64
	err := pebble.Walk([]byte{manifestPrefix}, []byte{manifestPrefix + 1}, func(key, manifest []byte) ([]byte, error) {
		id := binary.BigEndian.Uint32(key[1:])
		view, err := s.loadTable(id, string(manifest), s.loadSegment, s.replayLog)
		if err != nil {
			return nil, err
		}
		tables[id] = view
		for _, segment := range view.Segments() {
			s.noteID(segment.id)
			live = append(live, segment.filedUnder())
		}
		return nil, nil
	})
	if err := cmp.Or(err, s.keepMoved(tables)); err != nil {
		return nil, nil, err
	}
	slices.Sort(live)
	orphans, err := s.orphans(live)
	if err != nil {
		return nil, nil, err
	}
	return s, tables, s.Remove(orphans)
}

// orphans finds the segments between those that are live. It reads none of the latter, so
// a damaged page does not keep the store from opening.
func (s *Store) orphans(live []uint64) (orphans []*Segment, err error) {
	from := uint64(0)
	for _, next := range append(live, math.MaxUint64) {
		err := s.kv.Walk(blockKey(from, 0), blockKey(next, 0), func(key, _ []byte) ([]byte, error) {
			id := binary.BigEndian.Uint64(key[1:])
			s.noteID(id &^ stubBit)
			orphans = append(orphans, &Segment{id: id})
			return blockKey(id+1, 0), nil
		})
		if from = next + 1; err != nil {
			return nil, err
		}
	}
	return orphans, nil
}

// newID numbers a layer, a segment or a version.
func (s *Store) newID() uint64 { return s.lastID.Add(1) }

func (s *Store) noteID(id uint64) {
	if last := s.lastID.Load(); id > last {
		s.lastID.Add(id - last) // a Store could undo a newID
	}
}

// CachedBytes is the memory that cached pages take.
func (s *Store) CachedBytes() int64 { return s.cache.bytes.Load() }

// CacheFills counts the blocks that have entered the cache.
func (s *Store) CacheFills() uint64 { return s.cache.fills.Load() }

// Remove returns the space of segments that are in no manifest and no open view.
func (s *Store) Remove(segments []*Segment) error {
	s.cache.forget(segments)
	for _, segment := range segments {
		if segment.HasMoved() {
			s.options.Remote.Release(segment.name)
			if err := s.removeFile(segment.id | stubBit); err != nil {
				return err
			}
		}
		// A move that failed at its last step has left the pages too.
		if err := s.removeFile(segment.id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) removeFile(id uint64) error { return s.kv.Excise(blockKey(id, 0), blockKey(id+1, 0)) }

// ReturnSpace hurries the return of the space of what has been removed.
func (s *Store) ReturnSpace(ctx context.Context) error {
	return s.kv.ReturnSpace(ctx, []byte{logPrefix}, []byte{manifestPrefix + 1})
}

// Purge leaves in no file the logs of packed generations, old manifests or removed segments.
func (s *Store) Purge(ctx context.Context) error {
	return s.kv.Purge(ctx, []byte{logPrefix}, []byte{manifestPrefix + 1})
}

// CompactLogs returns the space of the logs of packed generations.
func (s *Store) CompactLogs(ctx context.Context) error {
	return s.kv.Compact(ctx, []byte{logPrefix}, []byte{manifestPrefix + 1})
}
