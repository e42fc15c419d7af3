package table

import (
	"bytes"
	"context"
	"io"
	"maps"

	"golang.org/x/sync/errgroup"

	"cairn/storage/object"
)

// Mirror builds views from a series of another store's checkpoints, whose objects its own
// store's Remote has. It writes no manifest, so the next start finds only orphans.
//
// Segments are known by name and get ids of this store, since those of the other may recur.
// One that stays from a checkpoint to the next keeps its cached blocks.
type Mirror struct {
	store    *Store
	loaded   *Checkpoint
	segments map[object.Name]*Segment
}

// Locator finds the object of a segment.
type Locator func(context.Context, object.Name) (StoredObject, error)

// NewMirror returns a mirror that has no checkpoint yet. One goroutine uses it at a time.
func (s *Store) NewMirror() *Mirror { return &Mirror{store: s, segments: map[object.Name]*Segment{}} }

// Advance returns the tables of a parsed checkpoint, and the segments that only earlier ones
// need. What it has fetched before a failure serves the next call.
func (m *Mirror) Advance(ctx context.Context, c *Checkpoint, locate Locator) (views map[uint32]*View, retired []*Segment, err error) {
	needed := c.Segments()
	if err := m.adoptAll(ctx, needed, locate); err != nil {
		return nil, nil, err
	}
	held := func(saved SavedSegment) (*Segment, error) { return m.segments[saved.Name], nil }
	if views, err = m.store.Load(c, m.loaded, held, m.store.remoteSource(ctx)); err != nil {
		return nil, nil, err
	}
	unneeded := maps.Clone(m.segments)
	for _, saved := range needed {
		delete(unneeded, saved.Name)
	}
	for name, segment := range unneeded {
		retired = append(retired, segment)
		delete(m.segments, name)
	}
	m.loaded = c
	return views, retired, nil
}

func (m *Mirror) adoptAll(ctx context.Context, needed []SavedSegment, locate Locator) error {
	adopted := make([]*Segment, len(needed))
	adoptions, ctx := errgroup.WithContext(ctx)
	adoptions.SetLimit(maxFetches)
	for i, saved := range needed {
		if m.segments[saved.Name] == nil {
			adoptions.Go(func() (err error) {
				adopted[i], err = m.store.adopt(ctx, saved.Name, locate)
				return err
			})
		}
	}
	err := adoptions.Wait()
	for i, segment := range adopted {
		if segment != nil {
			m.segments[needed[i].Name] = segment
		}
	}
	return err
}

// adopt makes a stub for a segment. A tiny one is copied instead, which takes fewer requests
// and keeps the catalog and small tables readable while the object store is down.
func (s *Store) adopt(ctx context.Context, name object.Name, locate Locator) (*Segment, error) {
	stored, err := locate(ctx, name)
	if err != nil {
		return nil, err
	}
	saved := SavedSegment{s.newID(), name}
	if stored.Size < s.options.SegmentBytes/tinyRunShare {
		err = RestoreSegment(s.kv, saved, s.remoteSource(ctx))
	} else {
		_, err = WriteStub(s.kv, saved, stored)
	}
	if err != nil {
		return nil, err
	}
	segment, err := s.loadSegment(saved.ID)
	if err == nil && segment.HasMoved() {
		s.options.Remote.Keep(name)
	}
	return segment, err
}

func (s *Store) remoteSource(ctx context.Context) Source {
	return func(name object.Name) (io.ReadCloser, error) {
		content, err := s.options.Remote.Fetch(ctx, name)
		return io.NopCloser(bytes.NewReader(content)), err
	}
}
