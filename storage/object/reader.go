package object

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// Read goes through a whole object, and fails if any byte of it is wrong. visit may keep
// the blocks. If it is nil, they are verified without being decompressed.
func Read(in io.Reader, name Name, visit func(block []byte) error) (*Index, error) {
	var seen Index
	var frame bytes.Buffer
	for {
		if err := name.readFrame(in, &frame); err != nil {
			return nil, err
		}
		if frame.Bytes()[checksumBytes] == indexFrame {
			return name.readEnd(in, frame.Bytes(), &seen)
		}
		if err := name.visitBlock(seen.Blocks(), frame.Bytes(), visit); err != nil {
			return nil, err
		}
		seen.add(int64(frame.Len()))
	}
}

// readFrame takes memory only as bytes arrive, since the size is not yet verified.
func (n Name) readFrame(in io.Reader, frame *bytes.Buffer) error {
	frame.Reset()
	_, err := io.CopyN(frame, in, headerBytes)
	if err == nil {
		_, err = io.CopyN(frame, in, int64(binary.LittleEndian.Uint32(frame.Bytes()[checksumBytes+1:])))
	}
	if errors.Is(err, io.EOF) {
		return n.Damaged("it ends too soon")
	}
	return err
}

func (n Name) visitBlock(number int, frame []byte, visit func(block []byte) error) error {
	if visit == nil {
		return n.checkFrame(blockFrame, number, frame)
	}
	block, err := n.DecodeBlock(number, frame)
	if err != nil {
		return err
	}
	return visit(block)
}

func (n Name) readEnd(in io.Reader, frame []byte, seen *Index) (*Index, error) {
	index, err := n.decodeIndex(frame)
	if err != nil {
		return nil, err
	}
	footer, err := io.ReadAll(io.LimitReader(in, footerBytes+1))
	if err != nil {
		return nil, err
	}
	if !slices.Equal(index.ends, seen.ends) || !bytes.Equal(footer, binary.LittleEndian.AppendUint64(nil, uint64(seen.offset(seen.Blocks())))) {
		return nil, n.Damaged("its end does not agree with its blocks")
	}
	return index, nil
}
