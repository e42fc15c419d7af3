package types

import (
	"encoding/binary"
	"math"

	"cairn/sql/pgerr"
)

// An array is held as a string. The empty array, which has no dimensions, is the
// empty string. Any other is, in big-endian order:
//
//	uint16  the typeTag of its elements
//	byte    the number of dimensions
//	for each dimension, its length and its first subscript, as int32s
//	the elements, with the last subscript varying fastest
const (
	dimsOffset      = tagBytes + 1
	dimBytes        = 8
	listHeaderBytes = dimsOffset + dimBytes // of an array of one dimension
)

// The limits on an array.
const (
	MaxArrayElements = 1<<27 - 1
	MaxArrayDims     = 6
	MaxArrayBytes    = 256 << 20
)

// Dim is one dimension of an array.
type Dim struct{ Len, First int64 }

// Last is the greatest subscript.
func (d Dim) Last() int64 { return d.First + d.Len - 1 }

// CountElements is the number of elements that an array of these dimensions has,
// or more than MaxArrayElements if that is too many. Of no dimensions it is 1.
func CountElements(dims []Dim) int64 {
	count := int64(1)
	for _, dim := range dims {
		count = min(count*min(dim.Len, MaxArrayElements+1), MaxArrayElements+1)
	}
	return count
}

// CheckDims refuses dimensions that no array may have.
func CheckDims(dims []Dim) error {
	if len(dims) > MaxArrayDims {
		return tooManyDims(len(dims))
	}
	for _, dim := range dims {
		if dim.Len < 0 || CountElements(dims) > MaxArrayElements {
			return pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxArrayElements)
		}
		if dim.Last() >= math.MaxInt32 {
			return pgerr.New(pgerr.ProgramLimitExceeded, "array lower bound is too large: %d", dim.First)
		}
	}
	return nil
}

func tooManyDims(count int) error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", count, MaxArrayDims)
}

// ArrayDims returns the dimensions of an array. They stay on the caller's stack.
func ArrayDims(array string) []Dim { return readDims(make([]Dim, 0, MaxArrayDims), array) }

func readDims(dims []Dim, array string) []Dim {
	if array == "" {
		return dims
	}
	for i := range int(array[tagBytes]) {
		dim := array[dimsOffset+i*dimBytes:]
		dims = append(dims, Dim{Len: int32At(dim), First: int32At(dim[4:])})
	}
	return dims
}

func appendDims(buf []byte, dims []Dim) []byte {
	for _, dim := range dims {
		buf = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(buf, uint32(dim.Len)), uint32(dim.First))
	}
	return buf
}

// ArrayLen returns the number of elements of an array, in all its dimensions.
func ArrayLen(array string) int {
	if array == "" {
		return 0
	}
	return int(CountElements(ArrayDims(array)))
}

// arraySortForm orders arrays by their elements, and then by their dimensions.
func arraySortForm(buf []byte, array string) []byte {
	for reader := ReadArray(array); reader.More(); {
		buf = reader.AppendNextKey(buf)
	}
	dims := ArrayDims(array)
	buf = append(buf, 0, byte(len(dims)))
	for _, dim := range dims {
		buf = AppendIntKey(buf, dim.Len)
	}
	for _, dim := range dims {
		buf = AppendIntKey(buf, dim.First)
	}
	return buf
}

// ArrayBuilder encodes an array an element at a time. The zero value is an empty
// array.
type ArrayBuilder struct {
	encoded []byte
	count   int
}

// Reset empties the builder and keeps its memory.
func (b *ArrayBuilder) Reset() { b.encoded, b.count = b.encoded[:0], 0 }

// Append adds one row of v.
func (b *ArrayBuilder) Append(v *Vector, row int) {
	if b.count == 0 {
		b.start(v.Type.tag())
	}
	b.encoded = appendElement(b.encoded, v, row)
	b.count++
}

// AppendNulls adds count NULLs of a type.
func (b *ArrayBuilder) AppendNulls(t Type, count int) {
	if count > 0 && b.count == 0 {
		b.start(t.tag())
	}
	b.encoded = append(b.encoded, make([]byte, count*MinElementBytes(t))...)
	b.count += count
}

// MinElementBytes is the least that an element of a type adds to an array's size.
func MinElementBytes(t Type) int { return elementBytes[t.Rep] }

// Copy adds the next count elements of from.
func (b *ArrayBuilder) Copy(from *ArrayReader, count int) {
	if count > 0 && b.count == 0 {
		b.start(from.tag)
	}
	b.encoded = append(b.encoded, from.take(count)...)
	b.count += count
}

// AppendArray adds the elements of an array.
func (b *ArrayBuilder) AppendArray(array string) {
	reader := ReadArray(array)
	b.Copy(&reader, ArrayLen(array))
}

func (b *ArrayBuilder) start(tag typeTag) {
	b.encoded = append(binary.BigEndian.AppendUint16(b.encoded, uint16(tag)), make([]byte, listHeaderBytes-tagBytes)...)
}

// Len is the number of elements so far.
func (b *ArrayBuilder) Len() int { return b.count }

// Bytes is the size of the array so far.
func (b *ArrayBuilder) Bytes() int { return len(b.encoded) }

// CheckSize fails if the array has grown too large.
func (b *ArrayBuilder) CheckSize() error { return CheckArrayBytes(int64(b.Bytes())) }

// CheckArrayBytes fails if no array may have this size.
func CheckArrayBytes(bytes int64) error {
	if bytes > MaxArrayBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxArrayBytes)
	}
	return nil
}

// ElementBytes is the part of Bytes that the elements take.
func (b *ArrayBuilder) ElementBytes() int { return max(0, len(b.encoded)-listHeaderBytes) }

// Array returns the array so far, in one dimension with subscripts from first. It
// shares the builder's memory, so it is only lasting if the builder is not used again.
func (b *ArrayBuilder) Array(first int64) string {
	return b.Shaped([]Dim{{Len: int64(b.count), First: first}})
}

// Shaped is Array for any dimensions that hold the elements so far.
func (b *ArrayBuilder) Shaped(dims []Dim) string {
	if b.count == 0 {
		return ""
	}
	if len(dims) == 1 {
		appendDims(append(b.encoded[:tagBytes], 1), dims)
		return Freeze(b.encoded)
	}
	array := append(make([]byte, 0, len(b.encoded)+len(dims)*dimBytes), b.encoded[:tagBytes]...)
	return Freeze(append(appendDims(append(array, byte(len(dims))), dims), b.encoded[listHeaderBytes:]...))
}

// EncodeArray returns the array of the first n rows of elems.
func EncodeArray(elems *Vector, n int) string {
	var builder ArrayBuilder
	for row := range n {
		builder.Append(elems, row)
	}
	return builder.Array(1)
}

// EmptyList returns an array that has one dimension, of length 0. No function makes one, but
// psql knows by it an object from which everything has been revoked.
func EmptyList(elem Type) string {
	return string(appendDims(append(binary.BigEndian.AppendUint16(nil, uint16(elem.tag())), 1), []Dim{{First: 1}}))
}

// DecodeArray appends the elements of an array to out, which has their type. They
// may be more than BatchRows.
func DecodeArray(array string, out *Vector) {
	for reader := ReadArray(array); reader.More(); {
		reader.Next(out)
	}
}

// ArrayReader yields the elements of an array in turn, whatever its dimensions.
type ArrayReader struct {
	rest string
	tag  typeTag
}

// ReadArray starts at the first element.
func ReadArray(array string) ArrayReader {
	if array == "" {
		return ArrayReader{}
	}
	return ArrayReader{array[dimsOffset+int(array[tagBytes])*dimBytes:], tagAt(array)}
}

// More reports whether an element is left.
func (r *ArrayReader) More() bool { return r.rest != "" }

// Next appends the next element to out, which has its type.
func (r *ArrayReader) Next(out *Vector) { r.rest = cutElement(r.rest, out) }

// NextAlone makes the next element the only row of out, and reports whether
// there was one.
func (r *ArrayReader) NextAlone(out *Vector) bool {
	if !r.More() {
		return false
	}
	out.Reset()
	r.Next(out)
	return true
}

// AppendNextKey appends bytes that order and equate the next element among others.
func (r *ArrayReader) AppendNextKey(key []byte) []byte {
	return appendElementKey(key, r.take(1), r.tag)
}

// IsNull reports whether the next element is NULL.
func (r *ArrayReader) IsNull() bool { return r.rest[0] == 0 }

// Skip steps over count elements, at once if they have a fixed size.
func (r *ArrayReader) Skip(count int) { r.take(count) }

func (r *ArrayReader) take(count int) (elements string) {
	if count == 0 {
		return ""
	}
	rep, size := r.tag.rep(), 0
	if rep == RepText || rep == RepNumeric {
		for range count {
			size += elementSize(r.rest[size:], rep)
		}
	} else {
		size = count * elementBytes[rep]
	}
	elements, r.rest = r.rest[:size], r.rest[size:]
	return elements
}
