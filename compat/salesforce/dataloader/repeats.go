package dataloader

import (
	"encoding/binary"
	"os"

	"github.com/zeebo/xxh3"
)

const (
	bucketBits = 10
	hashBytes  = 8
	blockBytes = 16 << 10
)

// repeatCounter counts the keys that have come before. It files their hashes in buckets,
// which spill in blocks, and in the end holds one bucket at a time. Two keys with one
// hash would raise the count by one, which is unlikely below a billion rows.
type repeatCounter struct {
	buckets [1 << bucketBits]struct {
		block []byte
		// spilled has the numbers of its full blocks in file.
		spilled []uint32
	}
	file   *os.File
	blocks uint32
}

func (c *repeatCounter) add(key []byte) (err error) {
	hash := xxh3.Hash(key)
	b := &c.buckets[hash>>(64-bucketBits)]
	if b.block = binary.LittleEndian.AppendUint64(b.block, hash); len(b.block) < blockBytes {
		return nil
	}
	if c.file == nil {
		if c.file, err = scratchFile(); err != nil {
			return err
		}
	}
	_, err = c.file.Write(b.block)
	b.block, b.spilled, c.blocks = b.block[:0], append(b.spilled, c.blocks), c.blocks+1
	return err
}

func (c *repeatCounter) count() (repeats int64, err error) {
	seen, block := map[uint64]struct{}{}, make([]byte, blockBytes)
	note := func(block []byte) {
		repeats += int64(len(block)/hashBytes + len(seen))
		for ; len(block) > 0; block = block[hashBytes:] {
			seen[binary.LittleEndian.Uint64(block)] = struct{}{}
		}
		repeats -= int64(len(seen))
	}
	for i := range c.buckets {
		clear(seen)
		note(c.buckets[i].block)
		for _, number := range c.buckets[i].spilled {
			if _, err := c.file.ReadAt(block, int64(number)*blockBytes); err != nil {
				return 0, err
			}
			note(block)
		}
	}
	return repeats, nil
}

func (c *repeatCounter) close() {
	if c.file != nil {
		_ = c.file.Close() // nothing in it is wanted
	}
}
