package table

import (
	"bytes"
	"slices"

	"golang.org/x/sync/errgroup"

	"cairn/storage/kv"
)

// maxFetches is how many objects of a checkpoint are read at once.
const maxFetches = 8

// Load builds the views of a parsed checkpoint, and writes nothing. segment supplies
// each segment, and source the recent rows, both to several goroutines. If previous is not nil, it was loaded by this
// store: a table that is the same there keeps its view, and no recent rows are read twice.
func (s *Store) Load(c, previous *Checkpoint, segment func(SavedSegment) (*Segment, error), source Source) (map[uint32]*View, error) {
	views, before := make(map[uint32]*View, len(c.tables)), previous.byID()
	var loads errgroup.Group
	loads.SetLimit(maxFetches)
	for _, table := range c.tables {
		if old := before[table.id]; old != nil && table.equals(old) {
			*table = *old
		} else {
			loads.Go(func() error { return s.loadSaved(table, old, segment, source) })
		}
	}
	if err := loads.Wait(); err != nil {
		return nil, err
	}
	for _, table := range c.tables {
		views[table.id] = table.view
	}
	return views, nil
}

func (s *Store) loadSaved(table, before *savedTable, segment func(SavedSegment) (*Segment, error), source Source) (err error) {
	unread := table.segments
	nextSegment := func(id uint64) (*Segment, error) {
		if len(unread) == 0 || unread[0].ID != id {
			return nil, errMalformedCheckpoint()
		}
		next := unread[0]
		unread = unread[1:]
		return segment(next)
	}
	table.view, err = s.loadTable(table.id, table.manifest, nextSegment, func(l *layer) error {
		generation := table.generation(l.id)
		if generation == nil {
			return errMalformedCheckpoint()
		}
		return generation.load(l, before.generation(l.id), source)
	})
	if err == nil && before != nil && table.view.schema.equals(before.view.schema) {
		table.view.schema = before.view.schema // readers take another pointer for a change
	}
	return err
}

func (s *Schema) equals(other *Schema) bool {
	return bytes.Equal((&View{schema: s}).appendManifest(nil), (&View{schema: other}).appendManifest(nil))
}

func (t *savedTable) equals(other *savedTable) bool {
	return t.manifest == other.manifest && slices.Equal(t.segments, other.segments) &&
		slices.EqualFunc(t.generations, other.generations, func(a, b *savedGeneration) bool { return bytes.Equal(a.append(nil), b.append(nil)) })
}

// RestoreSegment copies a segment from its object into a store that is not open as tables.
// It is safe for concurrent use.
func RestoreSegment(pebble *kv.Store, segment SavedSegment, source Source) error {
	file, err := pebble.NewFileWriter()
	if err != nil {
		return err
	}
	var blocks uint32
	index, err := source.read(segment.Name, func(block []byte) error {
		blocks++
		return file.Set(blockKey(segment.ID, blocks-1), block)
	})
	if err == nil {
		err = file.Set(blockKey(segment.ID, directoryBlock), index.Directory)
	}
	if err != nil {
		file.Discard()
		return err
	}
	return file.Ingest()
}

// Restore writes a checkpoint's recent rows and manifests to a store that has only its segments.
func (c *Checkpoint) Restore(pebble *kv.Store, source Source) error {
	s := &Store{kv: pebble}
	views, err := s.Load(c, nil, func(segment SavedSegment) (*Segment, error) { return s.loadSegment(segment.ID) }, source)
	if err != nil {
		return err
	}
	batch := pebble.NewBatch()
	for _, table := range c.tables {
		batch.Set(manifestKey(table.id), []byte(table.manifest))
		for _, l := range views[table.id].layers {
			if l.recent != nil {
				batch.Set(logKey(l.id, 0), l.appendLogEntry(nil))
			}
		}
	}
	return batch.Commit()
}
