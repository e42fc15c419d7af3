package page

import (
	"encoding/binary"
	"math/bits"

	"cairn/sql/types"
)

// ints is a sequence of integers, each readable on its own:
//
//	value[i] = base + step * (i*slope>>slopeShift + packed[i])
//
// step is the common divisor of the differences, so timestamps in whole seconds
// lose their zeros. slope is the trend of a rising sequence, so sorted keys and
// text offsets store only their distance from a line. packed holds width bits a
// value. All arithmetic wraps.
type ints struct {
	base, step, slope uint64
	width             uint
	// packed runs on to the end of the block, whose padding lets every value be
	// read with one 8-byte load.
	packed []byte
}

const (
	slopeShift = 8
	// maxTrendSpread keeps i*slope from overflowing.
	maxTrendSpread = 1 << 52
	// A wider value could span nine bytes, so it takes all 64 bits.
	maxPackedWidth = 57
)

// appendInts appends the encoding of values, which it overwrites.
func appendInts(buf []byte, values []int64) []byte {
	low, high := bounds(values)
	if low == high {
		return append(binary.AppendVarint(buf, low), 1, 0, 0)
	}
	common := commonDivisor(values, low)
	for i, value := range values {
		values[i] = int64(common.divide(uint64(value - low)))
	}
	step := common.value
	slope, shift, spread := removeTrend(values, uint64(high-low)/step)
	width := uint(bits.Len64(spread))
	if width > maxPackedWidth {
		width = 64
	}
	buf = binary.AppendVarint(buf, low+shift*int64(step))
	buf = binary.AppendUvarint(buf, step)
	buf = binary.AppendUvarint(buf, slope)
	return appendPacked(append(buf, byte(width)), values, width)
}

func bounds(values []int64) (low, high int64) {
	low, high = values[0], values[0]
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	return low, high
}

// removeTrend subtracts a line from values, which run from 0 to spread, if that
// narrows them. It returns the line and their new spread.
func removeTrend(values []int64, spread uint64) (slope uint64, shift int64, narrowed uint64) {
	last := len(values) - 1
	if spread >= maxTrendSpread || values[last]-values[0] <= int64(spread/2) {
		return 0, 0, spread
	}
	slope = uint64(values[last]-values[0]) << slopeShift / uint64(last)
	low, high := values[0], values[0]
	for i, value := range values {
		value -= int64(uint64(i) * slope >> slopeShift)
		low, high = min(low, value), max(high, value)
	}
	if bits.Len64(uint64(high-low)) >= bits.Len64(spread) {
		return 0, 0, spread
	}
	for i := range values {
		values[i] -= int64(uint64(i)*slope>>slopeShift) + low
	}
	return slope, low, uint64(high - low)
}

func appendPacked(buf []byte, values []int64, width uint) []byte {
	if width == 0 {
		return buf
	}
	start, size := len(buf), packedBytes(len(values), width)
	buf = types.Resize(buf, start+size+8)
	out := buf[start:]
	var pending uint64
	var filled uint
	for _, value := range values {
		pending |= uint64(value) << filled
		binary.LittleEndian.PutUint64(out, pending)
		filled += width
		out, pending, filled = out[filled/8:], pending>>(filled&^7), filled&7
	}
	return buf[:start+size]
}

func packedBytes(count int, width uint) int { return (count*int(width) + 7) / 8 }

func (r *reader) ints(count int) ints {
	n := ints{base: uint64(r.varint()), step: r.uvarint(), slope: r.uvarint(), width: uint(r.byte())}
	r.require(n.width <= maxPackedWidth || n.width == 64)
	n.packed = r.data
	r.bytes(packedBytes(count, n.width))
	return n
}

func (n *ints) constant() bool { return n.width == 0 && n.slope == 0 }

func (n *ints) at(i int) int64 {
	bit := uint(i) * n.width
	packed := binary.LittleEndian.Uint64(n.packed[bit/8:]) >> (bit % 8) & (1<<n.width - 1)
	return int64(n.base + n.step*(uint64(i)*n.slope>>slopeShift+packed))
}

// gather sets out[i] to the value of rows[i].
func gather[T int64 | uint16](n *ints, rows types.Selection, out []T) {
	out = out[:len(rows)]
	if types.Consecutive(rows) {
		unpack(n, uint(rows[0]), out)
		return
	}
	base, step, width, packed, mask := n.base, n.step, n.width, n.packed, uint64(1)<<n.width-1
	if slope := n.slope; slope != 0 {
		for i, row := range rows {
			out[i] = T(base + step*(uint64(row)*slope>>slopeShift+bitsAt(packed, uint(row)*width)&mask))
		}
		return
	}
	for i, row := range rows {
		out[i] = T(base + step*(bitsAt(packed, uint(row)*width)&mask))
	}
}

// bitsAt returns at least maxPackedWidth bits, from the given one on.
func bitsAt(packed []byte, bit uint) uint64 {
	return binary.LittleEndian.Uint64(packed[bit/8:bit/8+8]) >> (bit % 8)
}

// unpack fills out with the values from first on. Each of its loops is short enough
// to stay in registers.
func unpack[T int64 | uint16](n *ints, first uint, out []T) {
	base := n.base
	if n.step != 1 {
		base = 0
	}
	done := 0
	switch {
	case n.width <= maxPackedWidth/4:
		done = unpackFours(n.packed, first*n.width, n.width, T(base), out)
	case n.width <= maxPackedWidth/2:
		done = unpackPairs(n.packed, first*n.width, n.width, T(base), out)
	}
	unpackSingly(n.packed, (first+uint(done))*n.width, n.width, T(base), out[done:])
	if slope := n.slope; slope != 0 {
		line := uint64(first) * slope
		for i := range out {
			out[i] += T(line >> slopeShift)
			line += slope
		}
	}
	if base, step := T(n.base), T(n.step); n.step != 1 {
		for i, value := range out {
			out[i] = base + step*value
		}
	}
}

func unpackFours[T int64 | uint16](packed []byte, bit, width uint, base T, out []T) (done int) {
	width &= 63
	mask := uint64(1)<<width - 1
	for ; done+4 <= len(out); done += 4 {
		word, four := bitsAt(packed, bit), out[done:done+4]
		four[0], word = base+T(word&mask), word>>width
		four[1], word = base+T(word&mask), word>>width
		four[2], four[3] = base+T(word&mask), base+T(word>>width&mask)
		bit += 4 * width
	}
	return done
}

func unpackPairs[T int64 | uint16](packed []byte, bit, width uint, base T, out []T) (done int) {
	width &= 63
	mask := uint64(1)<<width - 1
	for ; done+2 <= len(out); done += 2 {
		word, pair := bitsAt(packed, bit), out[done:done+2]
		pair[0], pair[1] = base+T(word&mask), base+T(word>>width&mask)
		bit += 2 * width
	}
	return done
}

func unpackSingly[T int64 | uint16](packed []byte, bit, width uint, base T, out []T) {
	mask := uint64(1)<<width - 1
	for i := range out {
		out[i] = base + T(bitsAt(packed, bit)&mask)
		bit += width
	}
}
