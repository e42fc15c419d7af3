package types

import (
	"encoding/binary"
	"math"

	"cairn/sql/pgerr"
)

// The binary form of an array is made of int32s: its dimensions, whether it has
// NULLs and its element type; each dimension's length and first subscript; then
// each element's length, or -1 for NULL, before its bytes.

func parseArrayBinary(env *Env, input string, out *Vector) error {
	dims, rest, err := cutArrayHeader(input, out.Type.Elem)
	if err != nil {
		return err
	}
	var builder ArrayBuilder
	elem := borrowVector(out.Type.ElemType())
	defer spareVectors.Put(elem)
	for range CountElements(dims) * Truth(len(dims) > 0) {
		elem.Reset()
		if rest, err = cutBinaryElement(env, rest, elem); err != nil {
			return err
		}
		builder.Append(elem, 0)
		if err := builder.CheckSize(); err != nil {
			return err
		}
	}
	if err := checkBinarySize(rest, 0); err != nil {
		return err
	}
	out.Texts = append(out.Texts, builder.Shaped(dims))
	return nil
}

// cutBinaryElement reads a length, or -1 for NULL, and a value of that length.
func cutBinaryElement(env *Env, input string, out *Vector) (rest string, err error) {
	if len(input) < 4 {
		return "", checkBinarySize(input, 4)
	}
	switch size, rest := int32At(input), input[4:]; {
	case size == -1:
		out.AppendNull()
		return rest, nil
	case size < 0 || size > int64(len(rest)):
		return "", pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")
	default:
		return rest[size:], out.Type.ParseBinary(env, rest[:size], out)
	}
}

// appendBinaryElement writes the only row of v as cutBinaryElement reads it.
func appendBinaryElement(env *Env, buf []byte, v *Vector) []byte {
	buf = binary.BigEndian.AppendUint32(buf, math.MaxUint32)
	if !v.IsNull(0) {
		start := len(buf)
		buf = v.Type.AppendBinary(env, buf, v, 0)
		binary.BigEndian.PutUint32(buf[start-4:], uint32(len(buf)-start))
	}
	return buf
}

func cutArrayHeader(input string, elem *Def) (dims []Dim, rest string, err error) {
	const fixedBytes = 12
	if len(input) < fixedBytes {
		return nil, "", checkBinarySize(input, fixedBytes)
	}
	count, flags, oid, rest := int(int32At(input)), int32At(input[4:]), uint32(int32At(input[8:])), input[fixedBytes:]
	switch {
	case count < 0:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid number of dimensions: %d", count)
	case count > MaxArrayDims:
		err = tooManyDims(count)
	case flags != 0 && flags != 1:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid array flags")
	case oid != elem.OID:
		err = pgerr.New(pgerr.DatatypeMismatch, "binary data has array element type %d (%s) instead of expected %d (%s)",
			oid, elementName(oid), elem.OID, elem.SQLName)
	case len(rest) < count*dimBytes:
		err = checkBinarySize(rest, count*dimBytes)
	default:
		for range count {
			dims, rest = append(dims, Dim{Len: int32At(rest), First: int32At(rest[4:])}), rest[dimBytes:]
		}
		err = CheckDims(dims)
	}
	return dims, rest, err
}

func elementName(oid uint32) string {
	if int(oid) < len(scalarsByTag) && scalarsByTag[oid] != nil {
		return scalarsByTag[oid].SQLName
	}
	return "???"
}

func appendArrayBinary(env *Env, buf []byte, v *Vector, row int) []byte {
	array := v.Text(row)
	dims := ArrayDims(array)
	buf = binary.BigEndian.AppendUint32(buf, uint32(len(dims)))
	buf = binary.BigEndian.AppendUint32(buf, 0)
	hasNulls := len(buf) - 1
	buf = appendDims(binary.BigEndian.AppendUint32(buf, v.Type.Elem.OID), dims)
	elem := borrowVector(v.Type.ElemType())
	defer spareVectors.Put(elem)
	for reader := ReadArray(array); reader.NextAlone(elem); {
		if buf = appendBinaryElement(env, buf, elem); elem.IsNull(0) {
			buf[hasNulls] = 1
		}
	}
	return buf
}
