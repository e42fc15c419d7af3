package rowstore

import (
	"encoding/binary"
	"unsafe"

	"cairn/sql/types"
	"cairn/storage/row"
)

// A fragment is some rows of a batch, column by column. It never leaves the process, so
// numbers are in the machine's own order.
//
//	fragment  8 bytes of part, 2 of rows, the columns
//	column    a layout byte, a byte for each row if some may be NULL, then:
//	  ints, floats  8 bytes a row
//	  coefs         4 bytes of scale, 8 bytes a row
//	  codes         2 bytes a row (fragment_text.go)
//	  packed        each value as in package row
const fragmentHeaderBytes = 10

type layout byte

const (
	layoutInts layout = iota
	layoutFloats
	layoutCoefs
	layoutCodes
	layoutPacked

	layoutNulls layout = 0x80
)

func fragmentPart(fragment string) uint64 { return binary.NativeEndian.Uint64(types.Bytes(fragment)) }

func fragmentRows(fragment string) int {
	return int(binary.NativeEndian.Uint16(types.Bytes(fragment[8:])))
}

// fragmentEncoder cuts a batch into fragments.
type fragmentEncoder struct {
	columns []loadedColumn
	encoded []byte
}

type loadedColumn struct {
	types.Vector
	layout layout
	scale  int32
	coder  textCodes
}

// load takes the rows of a batch, in the order that they are to be cut in. It returns the
// size of the texts that it has numbered, which stops growing at about roomBytes.
func (e *fragmentEncoder) load(columns []*types.Vector, rows types.Selection, roomBytes int) (bytes int) {
	e.columns = types.Resize(e.columns, len(columns))
	for i, src := range columns {
		c := &e.columns[i]
		c.Type, c.layout = src.Type, layoutPacked
		c.Reset()
		codes := c.coder.encode(c.Codes, src, rows, roomBytes/len(columns))
		if bytes += c.coder.bytes(); codes != nil {
			c.layout, c.Codes = layoutCodes, codes
			continue
		}
		switch c.AppendRows(src, rows); src.Type.Rep {
		case types.RepInt:
			c.layout = layoutInts
		case types.RepFloat:
			c.layout = layoutFloats
		case types.RepNumeric:
			c.loadCoefs()
		}
		if c.layout != layoutPacked && c.HasNulls() {
			c.Nulls = append(c.Nulls, make([]bool, len(rows)-len(c.Nulls))...)
			c.layout |= layoutNulls
		}
	}
	return bytes
}

func (c *loadedColumn) loadCoefs() {
	c.Ints = types.Resize(c.Ints, len(c.Decimals))
	coefs, seen := c.Ints, false
	for i := range c.Decimals {
		value := &c.Decimals[i]
		if coefs[i] = value.Coef; c.SlotIsNull(i) {
			continue
		}
		if seen && value.Scale != c.scale || value.Form != types.DecimalSmall {
			return
		}
		c.scale, seen = value.Scale, true
	}
	c.layout = layoutCoefs
}

// encode returns the loaded rows from first up to end. The result is valid until the next call.
func (e *fragmentEncoder) encode(first, end int, part int64) []byte {
	buf := binary.NativeEndian.AppendUint16(binary.NativeEndian.AppendUint64(e.encoded[:0], uint64(part)), uint16(end-first))
	for i := range e.columns {
		c := &e.columns[i]
		if buf = append(buf, byte(c.layout)); c.layout&layoutNulls != 0 {
			buf = append(buf, bytesOf(c.Nulls[first:end])...)
		}
		switch c.layout &^ layoutNulls {
		case layoutInts:
			buf = append(buf, bytesOf(c.Ints[first:end])...)
		case layoutFloats:
			buf = append(buf, bytesOf(c.Floats[first:end])...)
		case layoutCoefs:
			buf = append(binary.NativeEndian.AppendUint32(buf, uint32(c.scale)), bytesOf(c.Ints[first:end])...)
		case layoutCodes:
			buf = append(buf, bytesOf(c.Codes[first:end])...)
		default:
			buf = c.appendPacked(buf, first, end)
		}
	}
	e.encoded = buf
	return buf
}

func (c *loadedColumn) appendPacked(buf []byte, first, end int) []byte {
	for at := first; at < end; at++ {
		if c.Type.Rep == types.RepText && !c.SlotIsNull(at) {
			buf = row.AppendText(buf, c.Texts[at])
		} else {
			buf = row.Append(buf, &c.Vector, at)
		}
	}
	return buf
}

func bytesOf[T int64 | float64 | uint16 | bool](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

// appendRaw appends so many values from the start of data, and returns what follows them.
func appendRaw[T int64 | float64 | bool](values []T, data string, count int) (_ []T, rest string) {
	values = types.Resize(values, len(values)+count)
	return values, data[copy(bytesOf(values[len(values)-count:]), data):]
}

// decodeFragment appends the first fragment of data to out, and returns what follows it.
// Text points into data.
func decodeFragment(data string, finders []slotFinder, out *types.Batch) (rest string) {
	rows := fragmentRows(data)
	data = data[fragmentHeaderBytes:]
	for i, v := range out.Columns {
		how := layout(data[0])
		if data = data[1:]; how&layoutNulls != 0 {
			v.Nulls, data = appendRaw(append(v.Nulls, make([]bool, out.Rows-len(v.Nulls))...), data, rows)
		}
		switch how &^ layoutNulls {
		case layoutInts:
			v.Ints, data = appendRaw(v.Ints, data, rows)
		case layoutFloats:
			v.Floats, data = appendRaw(v.Floats, data, rows)
		case layoutCoefs:
			data = decodeCoefs(data, rows, v)
		case layoutCodes:
			data = finders[i].decode(data, rows, v)
		default:
			data = decodePacked(data, rows, v)
		}
	}
	out.Rows += rows
	return data
}

func decodeCoefs(data string, rows int, v *types.Vector) (rest string) {
	raw := types.Bytes(data)
	scale, first := int32(binary.NativeEndian.Uint32(raw)), len(v.Decimals)
	v.Decimals = types.Resize(v.Decimals, first+rows)
	added := v.Decimals[first:]
	for i := range added {
		added[i] = types.Decimal{Coef: int64(binary.NativeEndian.Uint64(raw[4+8*i:])), Scale: scale}
	}
	return data[4+8*rows:]
}

func decodePacked(data string, rows int, v *types.Vector) (rest string) {
	if v.Shape == types.Dictionary {
		v.Codes = append(v.Codes, types.AllRows(len(v.Texts) + rows)[len(v.Texts):]...)
	}
	for range rows {
		// A short text follows one byte, which is one more than its size.
		if end := int(data[0]); v.Type.Rep == types.RepText && end > 0 && end < 0x80 {
			v.Texts, data = append(v.Texts, data[1:end]), data[end:]
		} else {
			data = row.Decode(data, v)
		}
	}
	return data
}
