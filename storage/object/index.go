package object

import (
	"encoding/binary"
	"io"
	"math"
)

// Index is all of an object but its blocks.
type Index struct {
	Directory []byte
	// ends has the offset that follows each block's frame.
	ends []int64
}

// noNumber stands for the number of the index's frame, which a ranged read cannot know.
const noNumber = -1

// Blocks is how many blocks the object has.
func (x *Index) Blocks() int { return len(x.ends) }

func (x *Index) offset(block int) int64 {
	if block == 0 {
		return 0
	}
	return x.ends[block-1]
}

// Range returns where count blocks from first lie in the object.
func (x *Index) Range(first, count int) (offset, length int64) {
	return x.offset(first), x.offset(first+count) - x.offset(first)
}

func (x *Index) add(frameBytes int64) { x.ends = append(x.ends, x.offset(len(x.ends))+frameBytes) }

// Append encodes the index.
func (x *Index) Append(buf []byte) []byte {
	buf = binary.AppendUvarint(buf, uint64(len(x.ends)))
	for block, end := range x.ends {
		buf = binary.AppendUvarint(buf, uint64(end-x.offset(block)))
	}
	return append(buf, x.Directory...)
}

// ParseIndex is the inverse of Append. The directory points into data.
func ParseIndex(name Name, data []byte) (*Index, error) {
	index := &Index{}
	blocks, size := binary.Uvarint(data)
	for ; size > 0 && blocks > 0; blocks-- {
		var frameBytes uint64
		data = data[size:]
		if frameBytes, size = binary.Uvarint(data); frameBytes > math.MaxUint32 {
			size = 0
		}
		index.add(int64(frameBytes))
	}
	if size <= 0 {
		return nil, name.Damaged("its index is malformed")
	}
	index.Directory = data[size:]
	return index, nil
}

// ReadIndex reads the index of an object of a known size, mostly in one call.
func ReadIndex(name Name, size int64, read func(offset, length int64) ([]byte, error)) (*Index, error) {
	const likelyBytes = 64 << 10
	if size < headerBytes+footerBytes {
		return nil, name.Damaged(io.ErrUnexpectedEOF.Error())
	}
	from := max(size-likelyBytes, 0)
	tail, err := read(from, size-from)
	if err != nil {
		return nil, err
	}
	start := int64(binary.LittleEndian.Uint64(tail[len(tail)-footerBytes:]))
	switch {
	case start < 0 || start > size-footerBytes:
		return nil, name.Damaged("it does not end with the place of its index")
	case start >= from:
		tail = tail[start-from:]
	default:
		if tail, err = read(start, size-start); err != nil {
			return nil, err
		}
	}
	return name.decodeIndex(tail[:len(tail)-footerBytes])
}

func (n Name) decodeIndex(frame []byte) (*Index, error) {
	data, err := n.decodeFrame(indexFrame, noNumber, frame)
	if err != nil {
		return nil, err
	}
	return ParseIndex(n, data)
}
