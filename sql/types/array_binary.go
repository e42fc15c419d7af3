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
	first, count, rest, err := cutArrayHeader(input, out.Type.Elem)
	if err != nil {
		return err
	}
	var builder ArrayBuilder
	elem := NewVector(out.Type.ElemType())
	for range count {
		if len(rest) < 4 {
			return checkBinarySize(rest, 4)
		}
		size := int32At(rest)
		elem.Reset()
		switch rest = rest[4:]; {
		case size == -1:
			elem.AppendNull()
		case size < 0 || size > int64(len(rest)):
			return pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")
		default:
			if err := elem.Type.ParseBinary(env, rest[:size], elem); err != nil {
				return err
			}
			rest = rest[size:]
		}
		builder.Append(elem, 0)
	}
	if err := checkBinarySize(rest, 0); err != nil {
		return err
	}
	out.Texts = append(out.Texts, builder.Array(first))
	return nil
}

func cutArrayHeader(input string, elem *Def) (first, count int64, rest string, err error) {
	const fixedBytes, dimensionBytes = 12, 8
	if len(input) < fixedBytes {
		return 0, 0, "", checkBinarySize(input, fixedBytes)
	}
	dimensions, flags, oid, rest := int32At(input), int32At(input[4:]), uint32(int32At(input[8:])), input[fixedBytes:]
	switch {
	case dimensions < 0:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid number of dimensions: %d", dimensions)
	case flags != 0 && flags != 1:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid array flags")
	case oid != elem.OID:
		err = pgerr.New(pgerr.DatatypeMismatch, "binary data has array element type %d (%s) instead of expected %d (%s)",
			oid, elementName(oid), elem.OID, elem.SQLName)
	case dimensions == 0:
	case dimensions > 1:
		err = UnsupportedDimensions()
	case len(rest) < dimensionBytes:
		err = checkBinarySize(rest, dimensionBytes)
	default:
		count, first, rest = int32At(rest), int32At(rest[4:]), rest[dimensionBytes:]
		err = checkArrayBounds(first, count)
	}
	return first, count, rest, err
}

func elementName(oid uint32) string {
	for _, kind := range arrayKinds {
		if kind.elem.OID == oid {
			return kind.elem.SQLName
		}
	}
	return "???"
}

func appendArrayBinary(env *Env, buf []byte, v *Vector, row int) []byte {
	array := v.Text(row)
	buf = binary.BigEndian.AppendUint32(buf, uint32(Truth(array != "")))
	buf = binary.BigEndian.AppendUint32(buf, 0)
	hasNulls := len(buf) - 1
	buf = binary.BigEndian.AppendUint32(buf, v.Type.Elem.OID)
	buf = append(buf, array[:min(len(array), arrayHeaderBytes)]...)
	elem := NewVector(v.Type.ElemType())
	for reader := ReadArray(array); reader.NextAlone(elem); {
		buf = binary.BigEndian.AppendUint32(buf, math.MaxUint32)
		if elem.IsNull(0) {
			buf[hasNulls] = 1
			continue
		}
		start := len(buf)
		buf = elem.Type.AppendBinary(env, buf, elem, 0)
		binary.BigEndian.PutUint32(buf[start-4:], uint32(len(buf)-start))
	}
	return buf
}
