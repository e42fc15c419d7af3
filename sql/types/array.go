package types

import (
	"encoding/binary"
	"math"
	"math/big"

	"cairn/sql/pgerr"
)

// An array has one dimension, and is held as a string. The empty array is the
// empty string. Any other is, in big-endian order:
//
//	int32  the number of elements
//	int32  the subscript of the first
//	for each element, 0 if it is NULL, and otherwise 1 and its value:
//	  RepInt, RepFloat  8 bytes
//	  RepText           int32 length, bytes
//	  RepInterval       its binary form
//	  RepNumeric        form byte, int32 scale, int64 coefficient; for a big
//	                    one that is its sign, and its magnitude follows as text does
//
// An array type has the modifier of its elements.
const arrayHeaderBytes = 8

// MaxArrayElements is the most elements that an array holds.
const MaxArrayElements = 1<<27 - 1

type arrayKind struct {
	elem Type
	oid  uint32
}

var arrayKinds = []arrayKind{
	{Bool, 1000}, {Bytea, 1001}, {Int2, 1005}, {Int4, 1007}, {Text, 1009}, {Varchar, 1015}, {Int8, 1016},
	{Float4, 1021}, {Float8, 1022}, {Timestamp, 1115}, {Date, 1182}, {Timestamptz, 1185}, {Interval, 1187}, {Numeric, 1231},
}

var allArrayTypes = func() (arrays []Type) {
	for _, kind := range arrayKinds {
		arrays = append(arrays, Type{&Def{
			OID: kind.oid, Name: "_" + kind.elem.Name, SQLName: kind.elem.SQLName + "[]",
			Rep: RepText, Size: -1, Category: CategoryArray, Elem: kind.elem.Def,
			ParseText: parseArray, ParseBinary: parseArrayBinary, AppendText: appendArray, AppendBinary: appendArrayBinary,
		}, NoMod})
	}
	return arrays
}()

// TextArray is text[].
var TextArray, _ = ArrayOf(Text)

func arrayTypes() []Type { return allArrayTypes }

// ArrayOf returns the type of arrays of elem, if there is one.
func ArrayOf(elem Type) (Type, bool) {
	for _, array := range allArrayTypes {
		if array.Elem == elem.Def {
			return array.WithMod(elem.Mod), true
		}
	}
	return Type{}, false
}

// ElemType returns the type of the elements of an array type.
func (t Type) ElemType() Type { return Type{t.Elem, t.Mod} }

// ArrayBuilder encodes an array an element at a time. The zero value is an empty
// array.
type ArrayBuilder struct {
	encoded []byte
	count   int
}

// Append adds one row of v.
func (b *ArrayBuilder) Append(v *Vector, row int) {
	b.grow(1)
	if v.IsNull(row) {
		b.encoded = append(b.encoded, 0)
		return
	}
	b.encoded = append(b.encoded, 1)
	buf := b.encoded
	switch v.Type.Rep {
	case RepInt:
		buf = binary.BigEndian.AppendUint64(buf, uint64(v.Int(row)))
	case RepFloat:
		buf = binary.BigEndian.AppendUint64(buf, math.Float64bits(v.Float(row)))
	case RepText:
		buf = appendCounted(buf, v.Text(row))
	case RepNumeric:
		buf = appendDecimalElement(buf, v.Decimal(row))
	case RepInterval:
		buf = appendIntervalBinary(nil, buf, v, row)
	}
	b.encoded = buf
}

// AppendArray adds the elements of an array.
func (b *ArrayBuilder) AppendArray(array string) {
	if array != "" {
		b.grow(ArrayLen(array))
		b.encoded = append(b.encoded, array[arrayHeaderBytes:]...)
	}
}

func (b *ArrayBuilder) grow(elements int) {
	if b.count == 0 {
		b.encoded = append(b.encoded, make([]byte, arrayHeaderBytes)...)
	}
	b.count += elements
}

// Bytes is the size of the array so far.
func (b *ArrayBuilder) Bytes() int { return len(b.encoded) }

// Array returns the array so far, with subscripts from first. It shares the
// builder's memory, so it is only lasting if the builder is not used again.
func (b *ArrayBuilder) Array(first int64) string {
	if b.count == 0 {
		return ""
	}
	binary.BigEndian.PutUint32(b.encoded, uint32(b.count))
	binary.BigEndian.PutUint32(b.encoded[4:], uint32(first))
	return Freeze(b.encoded)
}

func appendCounted(buf []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(buf, uint32(len(text))), text...)
}

func cutCounted(data string) (text, rest string) {
	end := 4 + int32At(data)
	return data[4:end], data[end:]
}

func appendDecimalElement(buf []byte, value Decimal) []byte {
	buf = binary.BigEndian.AppendUint32(append(buf, byte(value.Form)), uint32(value.Scale))
	if value.Form != DecimalBig {
		return binary.BigEndian.AppendUint64(buf, uint64(value.Coef))
	}
	return appendCounted(binary.BigEndian.AppendUint64(buf, uint64(value.Big.Sign())), Freeze(value.Big.Bytes()))
}

func cutDecimalElement(data string) (value Decimal, rest string) {
	value, rest = Decimal{Form: DecimalForm(data[0]), Scale: int32(int32At(data[1:])), Coef: int64At(data[5:])}, data[13:]
	if value.Form == DecimalBig {
		var magnitude string
		magnitude, rest = cutCounted(rest)
		value.Big = new(big.Int).SetBytes(Bytes(magnitude))
		if value.Coef < 0 {
			value.Big.Neg(value.Big)
		}
		value.Coef = 0
	}
	return value, rest
}

// EncodeArray returns the array of the first n rows of elems.
func EncodeArray(elems *Vector, n int) string {
	var builder ArrayBuilder
	for row := range n {
		builder.Append(elems, row)
	}
	return builder.Array(1)
}

// ArrayLen returns the number of elements of an array.
func ArrayLen(array string) int {
	if array == "" {
		return 0
	}
	return int(int32At(array))
}

// ArrayFirst returns the subscript of an array's first element.
func ArrayFirst(array string) int64 {
	if array == "" {
		return 1
	}
	return int32At(array[4:])
}

// DecodeArray appends the elements of an array to out, which has their type. They
// may be more than BatchRows.
func DecodeArray(array string, out *Vector) {
	for reader := ReadArray(array); reader.More(); {
		reader.Next(out)
	}
}

// ArrayReader yields the elements of an array in turn.
type ArrayReader struct{ rest string }

// ReadArray starts at the first element.
func ReadArray(array string) ArrayReader {
	return ArrayReader{array[min(len(array), arrayHeaderBytes):]}
}

// More reports whether an element is left.
func (r *ArrayReader) More() bool { return r.rest != "" }

// Next appends the next element to out, which has its type.
func (r *ArrayReader) Next(out *Vector) {
	present, data := r.rest[0] != 0, r.rest[1:]
	if !present {
		out.AppendNull()
		r.rest = data
		return
	}
	switch out.Type.Rep {
	case RepInt:
		out.Ints, r.rest = append(out.Ints, int64At(data)), data[8:]
	case RepFloat:
		out.Floats, r.rest = append(out.Floats, math.Float64frombits(uint64(int64At(data)))), data[8:]
	case RepText:
		text, rest := cutCounted(data)
		out.Texts, r.rest = append(out.Texts, text), rest
	case RepNumeric:
		value, rest := cutDecimalElement(data)
		out.Decimals, r.rest = append(out.Decimals, value), rest
	case RepInterval:
		out.Spans, r.rest = append(out.Spans, spanAt(data)), data[16:]
	}
}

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

// UnsupportedDimensions is the error for an array of arrays.
func UnsupportedDimensions() *pgerr.Error {
	return pgerr.Unsupported("an array of more than one dimension")
}

// checkArrayBounds refuses subscripts that would overflow.
func checkArrayBounds(first, count int64) error {
	if count < 0 || count > MaxArrayElements {
		return pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxArrayElements)
	}
	if first+count > math.MaxInt32 {
		return pgerr.New(pgerr.ProgramLimitExceeded, "array lower bound is too large: %d", first)
	}
	return nil
}
