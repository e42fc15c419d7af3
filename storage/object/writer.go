package object

import (
	"encoding/binary"
	"io"
)

// Writer writes one object.
type Writer struct {
	out   io.Writer
	name  Name
	index Index
	// pending gathers frames, which are too small to be written one by one.
	pending []byte
}

const writeBytes = 256 << 10

// NewWriter returns a writer that must be finished.
func NewWriter(out io.Writer, name Name) *Writer { return &Writer{out: out, name: name} }

// Add appends the next block.
func (w *Writer) Add(block []byte) error {
	before := len(w.pending)
	w.pending = w.name.appendFrame(w.pending, blockFrame, w.index.Blocks(), block)
	if w.index.add(int64(len(w.pending) - before)); len(w.pending) < writeBytes {
		return nil
	}
	_, err := w.out.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// Finish ends the object.
func (w *Writer) Finish(directory []byte) (*Index, error) {
	index := &Index{Directory: directory, ends: w.index.ends}
	w.pending = w.name.appendFrame(w.pending, indexFrame, noNumber, index.Append(nil))
	_, err := w.out.Write(binary.LittleEndian.AppendUint64(w.pending, uint64(index.offset(index.Blocks()))))
	return index, err
}
