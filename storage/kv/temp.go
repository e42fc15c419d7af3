package kv

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"strconv"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// scratchFile is a file that is gone after Remove, or after the next start. It leaves
// the end of the disk to the store.
type scratchFile struct {
	File
	store *Store
	path  string
	// action is what a failed write could not do.
	action string
}

func (s *Store) newScratchFile(action string) (*scratchFile, error) {
	path := s.fs.PathJoin(s.tempDir, strconv.FormatUint(s.temps.Add(1), 10))
	file, err := s.fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, Failure(action, err)
	}
	return &scratchFile{File: file, store: s, path: path, action: action}, nil
}

func (f *scratchFile) Write(data []byte) (int, error) {
	if err := f.store.space.roomForFile(f.action, len(data)); err != nil {
		return 0, err
	}
	return f.File.Write(data)
}

// TempFile is a scratch file to write from its start and read back. Several goroutines
// may read it at once while none writes.
//
// It is stored in frames, each ending in a CRC of its data that starts from its number.
// The last, until it is full, stays in memory.
type TempFile struct {
	file   *scratchFile
	frames int64
	tail   []byte
	// err ends the file, since a part of what failed may have been written.
	err error
}

const (
	frameBytes     = 4 << 10
	frameDataBytes = frameBytes - crc32.Size
	framesAtOnce   = 32
)

var frameBuffers = sync.Pool{New: func() any { return new([framesAtOnce * frameBytes]byte) }}

// NewTempFile creates an empty file.
func (s *Store) NewTempFile() (*TempFile, error) {
	file, err := s.newScratchFile("write to a temporary file")
	if err != nil {
		return nil, err
	}
	return &TempFile{file: file}, nil
}

// Write adds data to the end.
func (f *TempFile) Write(data []byte) (int, error) {
	buffer := frameBuffers.Get().(*[framesAtOnce * frameBytes]byte)
	defer frameBuffers.Put(buffer)
	rest := data
	for f.err == nil && len(f.tail)+len(rest) >= frameDataBytes {
		out := buffer[:0]
		for ; len(out) < cap(out) && len(f.tail)+len(rest) >= frameDataBytes; f.frames++ {
			start, taken := len(out), frameDataBytes-len(f.tail)
			out, rest, f.tail = append(append(out, f.tail...), rest[:taken]...), rest[taken:], f.tail[:0]
			out = binary.LittleEndian.AppendUint32(out, crc32.Update(uint32(f.frames+1), castagnoli, out[start:]))
		}
		_, err := f.file.Write(out)
		f.err = Failure(f.file.action, err)
	}
	if f.err != nil {
		return 0, f.err
	}
	f.tail = append(f.tail, rest...)
	return len(data), nil
}

// ReadAt implements io.ReaderAt.
func (f *TempFile) ReadAt(data []byte, offset int64) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	buffer := frameBuffers.Get().(*[framesAtOnce * frameBytes]byte)
	defer frameBuffers.Put(buffer)
	done := 0
	frame, skipped := offset/frameDataBytes, int(offset%frameDataBytes)
	for done < len(data) && frame < f.frames {
		wanted := int64(skipped+len(data)-done-1)/frameDataBytes + 1
		in := buffer[:min(wanted, f.frames-frame, framesAtOnce)*frameBytes]
		if err := f.readFrames(in, frame); err != nil {
			return done, err
		}
		for ; len(in) > 0; in, frame, skipped = in[frameBytes:], frame+1, 0 {
			done += copy(data[done:], in[skipped:frameDataBytes])
		}
	}
	if frame == f.frames && skipped < len(f.tail) {
		done += copy(data[done:], f.tail[skipped:])
	}
	if done < len(data) {
		return done, io.EOF
	}
	return done, nil
}

func (f *TempFile) readFrames(in []byte, frame int64) error {
	switch n, err := f.file.ReadAt(in, frame*frameBytes); {
	case n < len(in) && errors.Is(err, io.EOF):
		return damaged(f.file.path, "It is shorter than it was written.").WithHint(tempDamageHint)
	case n < len(in):
		return Failure("read from a temporary file", err)
	}
	for ; len(in) > 0; in, frame = in[frameBytes:], frame+1 {
		if crc32.Update(uint32(frame+1), castagnoli, in[:frameDataBytes]) != binary.LittleEndian.Uint32(in[frameDataBytes:]) {
			return damaged(f.file.path, "The checksum at offset %d is wrong.", frame*frameBytes).WithHint(tempDamageHint)
		}
	}
	return nil
}

const tempDamageHint = "The file is a temporary one. Check the disk, and run the statement again."

// Remove closes and deletes the file.
func (f *TempFile) Remove() error {
	return errors.Join(f.file.Close(), f.file.store.fs.Remove(f.file.path))
}
