package types

import (
	"encoding/binary"
	"strconv"

	"cairn/sql/pgerr"
)

// The binary form of a numeric is 16-bit fields: the number of groups, the power
// of 10000 of the first, the sign, the scale, and then the groups. Each group is
// four decimal digits, and they are aligned at the point.
const (
	numericHeaderBytes = 8
	groupDigits        = 4
	groupBase          = 10000

	signPositive = 0x0000
	signNegative = 0x4000
	signNaN      = 0xC000
	signInf      = 0xD000
	signNegInf   = 0xF000
)

func parseNumericBinary(_ *Env, input string, out *Vector) error {
	value, err := readBinaryDecimal(input)
	if err != nil {
		return err
	}
	if value, err = value.Fit(out.Type.Mod); err == nil {
		out.Decimals = append(out.Decimals, value)
	}
	return err
}

func readBinaryDecimal(input string) (Decimal, error) {
	if len(input) < numericHeaderBytes {
		return Decimal{}, checkBinarySize(input, numericHeaderBytes)
	}
	field := func(i int) int { return int(binary.BigEndian.Uint16(Bytes(input)[2*i:])) }
	groups, weight, sign, scale := field(0), int(int16(field(1))), field(2), field(3)
	if err := checkBinarySize(input, numericHeaderBytes+2*groups); err != nil {
		return Decimal{}, err
	}
	if scale > MaxDecimalScale {
		return Decimal{}, invalidBinaryNumeric("scale")
	}
	switch sign {
	case signNaN:
		return decimalNaN, nil
	case signInf:
		return DecimalInfinity(1), nil
	case signNegInf:
		return DecimalInfinity(-1), nil
	case signPositive, signNegative:
	default:
		return Decimal{}, invalidBinaryNumeric("sign")
	}
	value, err := decimalOfGroups(Bytes(input)[numericHeaderBytes:], int32(groupDigits*(groups-1-weight)))
	if sign == signNegative {
		value = value.Neg()
	}
	return value.Trunc(int32(scale)), err
}

// decimalOfGroups returns the number that groups spell, times 10^-scale.
func decimalOfGroups(groups []byte, scale int32) (Decimal, error) {
	var coef int64
	for i := 0; i < len(groups); i += 2 {
		group := binary.BigEndian.Uint16(groups[i:])
		if group >= groupBase {
			return Decimal{}, invalidBinaryNumeric("digit")
		}
		coef = coef*groupBase + int64(group)
	}
	count := len(groups) / 2
	if coef, ok := shiftSmall(coef, max(-scale, 0)); ok && count*groupDigits <= maxSmallDigits {
		return Decimal{Coef: coef, Scale: max(scale, 0)}, nil
	}
	digits := make([]byte, count*groupDigits)
	for i := range count {
		putLowDigits(digits[i*groupDigits:][:groupDigits], uint64(binary.BigEndian.Uint16(groups[2*i:])))
	}
	return DecimalOfBig(bigOfDigits(Freeze(digits), 10), scale), nil
}

func invalidBinaryNumeric(part string) error {
	return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}

func appendNumericBinary(_ *Env, buf []byte, v *Vector, row int) []byte {
	value := v.Decimal(row)
	var scratch [maxSmallDigits + 2]byte
	var digits []byte
	switch value.Form {
	case DecimalNaN:
		return appendNumericHeader(buf, 0, 0, signNaN, 0)
	case DecimalInf:
		return appendNumericHeader(buf, 0, 0, signInf, 0)
	case DecimalNegInf:
		return appendNumericHeader(buf, 0, 0, signNegInf, 0)
	case DecimalBig:
		digits = value.Big.Append(nil, 10)
	case DecimalSmall:
		digits = strconv.AppendInt(scratch[:0], value.Coef, 10)
	}
	switch digits[0] {
	case '0':
		return appendNumericHeader(buf, 0, 0, signPositive, int(value.Scale))
	case '-':
		return appendGroups(buf, digits[1:], signNegative, int(value.Scale))
	}
	return appendGroups(buf, digits, signPositive, int(value.Scale))
}

func appendNumericHeader(buf []byte, groups, weight, sign, scale int) []byte {
	return binary.BigEndian.AppendUint64(buf, uint64(groups)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
}

// appendGroups writes a number whose first digit is not zero.
func appendGroups(buf, digits []byte, sign, scale int) []byte {
	exponent := len(digits) - 1 - scale
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	padding := groupDigits - 1 - exponent&3
	groups := (padding + len(digits) + groupDigits - 1) / groupDigits
	buf = appendNumericHeader(buf, groups, exponent>>2, sign, scale)
	for first := -padding; first < len(digits); first += groupDigits {
		var group uint16
		for i := first; i < first+groupDigits; i++ {
			if group *= 10; i >= 0 && i < len(digits) {
				group += uint16(digits[i] - '0')
			}
		}
		buf = binary.BigEndian.AppendUint16(buf, group)
	}
	return buf
}
