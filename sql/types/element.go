package types

import (
	"encoding/binary"
	"math"
	"math/big"
	"sync"
)

// An element of an array or field of a record is a byte, 0 if it is NULL and
// otherwise 1, and then its value in big-endian order:
//
//	RepInt, RepFloat  8 bytes
//	RepInterval       its binary form
//	RepText           int32 length, bytes
//	RepNumeric        form byte, int32 scale, int64 coefficient; for a big
//	                  one that is its sign, and its magnitude follows as text does
//
// A NULL has zeroes for a value, so that fixed-size elements lie at fixed places.

// elementBytes is the least size of an element of each representation.
var elementBytes = [...]int{RepInt: 9, RepFloat: 9, RepText: 5, RepNumeric: 14, RepInterval: 17}

// typeTag is how an array or record says what it holds, so that it can be read
// and ordered without a catalog. It is the OID of a built-in scalar type, or one
// of the two below.
type typeTag uint16

const (
	arrayTag  typeTag = 2277
	recordTag typeTag = recordOID
	tagBytes          = 2
)

func (d *Def) tag() typeTag {
	switch {
	case d.Base.Def != nil:
		return d.Base.tag()
	case d.Elem != nil:
		return arrayTag
	case d.OID == recordOID || d.Category == CategoryComposite:
		return recordTag
	case d.Category == CategoryEnum:
		return typeTag(Float8.OID)
	}
	return typeTag(d.OID)
}

func tagAt(data string) typeTag { return typeTag(data[0])<<8 | typeTag(data[1]) }

var scalarsByTag = func() (scalars []*Def) {
	for _, t := range scalarTypes {
		scalars = append(scalars, make([]*Def, max(0, int(t.OID)+1-len(scalars)))...)
		scalars[t.OID] = t.Def
	}
	return scalars
}()

func (t typeTag) rep() Rep {
	if t == arrayTag || t == recordTag {
		return RepText
	}
	return scalarsByTag[t].Rep
}

func (t typeTag) sortForm() func([]byte, string) []byte {
	switch t {
	case arrayTag:
		return arraySortForm
	case recordTag:
		return recordSortForm
	}
	return scalarsByTag[t].SortForm
}

// typeOf returns a type for an element that has this tag, for when no other is known.
func (t typeTag) typeOf(element string) Type {
	switch {
	case t == recordTag:
		return RecordOf(nil)
	case t != arrayTag:
		return Type{scalarsByTag[t], NoMod}
	}
	elem := Text
	if array, _ := cutCounted(element[1:]); array != "" {
		reader := ReadArray(array)
		elem = reader.tag.typeOf(reader.rest)
	}
	if array, ok := ArrayOf(elem); ok {
		return array
	}
	return Type{newArrayDef(uint32(arrayTag), elem.Def), NoMod}
}

func appendNullElement(buf []byte, rep Rep) []byte {
	return append(buf, make([]byte, elementBytes[rep])...)
}

func appendElement(buf []byte, v *Vector, row int) []byte {
	if v.IsNull(row) {
		return appendNullElement(buf, v.Type.Rep)
	}
	switch buf = append(buf, 1); v.Type.Rep {
	case RepInt:
		return binary.BigEndian.AppendUint64(buf, uint64(v.Int(row)))
	case RepFloat:
		return binary.BigEndian.AppendUint64(buf, math.Float64bits(v.Float(row)))
	case RepText:
		return appendCounted(buf, v.Text(row))
	case RepNumeric:
		return appendDecimalElement(buf, v.Decimal(row))
	default:
		return appendIntervalBinary(nil, buf, v, row)
	}
}

// elementSize measures the element at the start of data.
func elementSize(data string, rep Rep) int {
	size := elementBytes[rep]
	switch {
	case rep == RepText:
		return size + int(int32At(data[1:]))
	case rep == RepNumeric && DecimalForm(data[1]) == DecimalBig:
		return size + 4 + int(int32At(data[size:]))
	}
	return size
}

// cutElement appends the element at the start of data to out.
func cutElement(data string, out *Vector) (rest string) {
	if data[0] == 0 {
		out.AppendNull()
		return data[elementBytes[out.Type.Rep]:]
	}
	switch data = data[1:]; out.Type.Rep {
	case RepInt:
		out.Ints, rest = append(out.Ints, int64At(data)), data[8:]
	case RepFloat:
		out.Floats, rest = append(out.Floats, floatAt(data)), data[8:]
	case RepText:
		text, after := cutCounted(data)
		out.Texts, rest = append(out.Texts, text), after
	case RepNumeric:
		value, after := cutDecimalElement(data)
		out.Decimals, rest = append(out.Decimals, value), after
	case RepInterval:
		out.Spans, rest = append(out.Spans, spanAt(data)), data[16:]
	}
	return rest
}

func floatAt(data string) float64 { return math.Float64frombits(uint64(int64At(data))) }

// appendElementKey appends bytes that order an element among others, with NULL last.
func appendElementKey(key []byte, element string, tag typeTag) []byte {
	if element[0] == 0 {
		return AppendNullKey(key, Order{})
	}
	if tag == arrayTag || tag == recordTag {
		// No such form is a prefix of another, so nesting needs no escapes.
		nested, _ := cutCounted(element[1:])
		return tag.sortForm()(append(key, tagText), nested)
	}
	switch data := element[1:]; tag.rep() {
	case RepInt:
		return AppendIntKey(key, int64At(data))
	case RepFloat:
		return AppendIntKey(key, FloatRank(floatAt(data)))
	case RepText:
		text, _ := cutCounted(data)
		return appendFormKey(key, text, tag.sortForm())
	case RepNumeric:
		value, _ := cutDecimalElement(data)
		return AppendDecimalKey(key, value)
	default:
		return appendSpanKey(key, spanAt(data))
	}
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

// spareVectors lends the vector through which the elements of a value pass on their
// way to or from a text or binary form.
var spareVectors = sync.Pool{New: func() any { return new(Vector) }}

func borrowVector(t Type) *Vector {
	v, _ := spareVectors.Get().(*Vector)
	v.retype(t)
	return v
}

func (v *Vector) retype(t Type) {
	v.Type = t
	v.Reset()
}
