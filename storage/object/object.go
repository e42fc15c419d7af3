// Package object is the form that stored data takes outside Pebble: in a backup,
// or on an object store.
//
// An object is numbered blocks and a directory, whose meaning is the writer's. It
// never changes. Each block is compressed and checksummed on its own, so any run of
// them is one ranged read. The whole can also be read from front to back.
//
//	object   a frame for each block, a frame for the index, 8 bytes of that frame's offset
//	frame    8 bytes of checksum, a kind byte, 4 bytes of size, that much zstd
//	index    uvarint blocks, a uvarint size for each one's frame, the directory
//
// Fixed-size numbers are little-endian. The checksum is XXH3 of the rest of the frame,
// seeded with the object's name and the frame's number, so a sound frame in the wrong
// place fails too.
package object

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"cairn/sql/pgerr"
)

const (
	checksumBytes = 8
	headerBytes   = checksumBytes + 1 + 4
	footerBytes   = 8

	blockFrame, indexFrame = 'b', 'i'
	// maxBlockBytes leaves room for the longest value.
	maxBlockBytes = 1 << 31
)

// Both are safe for concurrent use, and fail only for options that do not exist.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// The fastest level would store a block without repeats as it is, though digits and ids shrink by half.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxBlockBytes))
		return decoder
	})
)

func (n Name) checksum(number int, frame []byte) uint64 {
	return xxh3.HashSeed(frame[checksumBytes:], xxh3.Hash(n[:])+uint64(number))
}

func (n Name) appendFrame(buf []byte, kind byte, number int, content []byte) []byte {
	start := len(buf)
	buf = compressor().EncodeAll(content, append(buf, make([]byte, headerBytes)...))
	frame := buf[start:]
	frame[checksumBytes] = kind
	binary.LittleEndian.PutUint32(frame[checksumBytes+1:], uint32(len(frame)-headerBytes))
	binary.LittleEndian.PutUint64(frame, n.checksum(number, frame))
	return buf
}

func (n Name) checkFrame(kind byte, number int, frame []byte) error {
	if len(frame) < headerBytes || frame[checksumBytes] != kind || binary.LittleEndian.Uint64(frame) != n.checksum(number, frame) {
		return n.Damaged("a checksum does not match")
	}
	return nil
}

func (n Name) decodeFrame(kind byte, number int, frame []byte) ([]byte, error) {
	if err := n.checkFrame(kind, number, frame); err != nil {
		return nil, err
	}
	content, err := decompressor().DecodeAll(frame[headerBytes:], nil)
	if err != nil {
		return nil, n.Damaged(err.Error())
	}
	return content, nil
}

// DecodeBlock verifies and decompresses the bytes that Index.Range gives for one block.
// The result does not point into them.
func (n Name) DecodeBlock(number int, frame []byte) ([]byte, error) {
	return n.decodeFrame(blockFrame, number, frame)
}

// Damaged is the error for an object that is not as it was written.
func (n Name) Damaged(fault string) error {
	return pgerr.New(pgerr.DataCorrupted, "%s is damaged: %s", n.Key(), fault)
}
