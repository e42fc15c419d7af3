package table

import (
	"context"
	"io"

	"cairn/storage/object"
)

// Name is the name of the segment's object. Unlike its id, no other segment ever has it.
func (s *Segment) Name() object.Name { return s.name }

// WriteObject writes the segment's blocks and directory as an object.
func (s *Segment) WriteObject(ctx context.Context, out io.Writer) (*object.Index, error) {
	if s.HasMoved() {
		return s.copyMoved(ctx, out)
	}
	writer, from := object.NewWriter(out, s.name), trail{cancel: ctx}
	for number := range s.cached {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		stored, err := s.borrow(number, &from)
		if err == nil {
			stored.unpin()
			err = writer.Add(stored.data)
			stored.release()
		}
		if err != nil {
			return nil, err
		}
	}
	return writer.Finish(s.appendDirectory(nil, len(s.cached)))
}

// Object is a part of a checkpoint that is stored on its own: a segment, or recent rows.
type Object struct {
	Name object.Name
	// Segment is nil for recent rows.
	Segment *Segment
	rows    rowsChange
}

// Write writes the object. The checkpoint's state must still be pinned.
func (o Object) Write(ctx context.Context, out io.Writer) (*object.Index, error) {
	if o.Segment != nil {
		return o.Segment.WriteObject(ctx, out)
	}
	writer := object.NewWriter(out, o.Name)
	for block := range o.rows.blocks {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if err := writer.Add(block); err != nil {
			return nil, err
		}
	}
	return writer.Finish(nil)
}

// Source opens objects by name.
type Source func(name object.Name) (io.ReadCloser, error)

func (source Source) read(name object.Name, visit func(block []byte) error) (*object.Index, error) {
	in, err := source(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	return object.Read(in, name, visit)
}
