package types

import (
	"encoding/hex"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// Bytea is a string of bytes.
var Bytea = Type{&Def{
	OID: 17, Name: "bytea", SQLName: "bytea", Rep: RepText, Size: -1, Category: CategoryUser,
	ParseText: parseBytea, ParseBinary: parseText, AppendText: appendBytea, AppendBinary: appendString,
}, NoMod}

func parseBytea(_ *Env, input string, out *Vector) error {
	decode := DecodeEscaped
	input, isHex := strings.CutPrefix(input, `\x`)
	if isHex {
		decode = DecodeHex
	}
	value, err := decode(input)
	if err == nil {
		out.Texts = append(out.Texts, value)
	}
	return err
}

// DecodeHex reads pairs of hexadecimal digits, with any white space between pairs.
func DecodeHex(input string) (string, error) {
	decoded := make([]byte, 0, len(input)/2)
	for i := 0; i < len(input); i++ {
		if c := input[i]; c == ' ' || c == '\t' || c == '\n' || c == '\r' {
			continue
		}
		high := digitValue(input[i])
		if high > 15 {
			return "", invalidHexDigit(input[i:])
		}
		if i++; i == len(input) {
			return "", pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
		}
		low := digitValue(input[i])
		if low > 15 {
			return "", invalidHexDigit(input[i:])
		}
		decoded = append(decoded, byte(high<<4|low))
	}
	return Freeze(decoded), nil
}

func invalidHexDigit(rest string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid hexadecimal digit: "%s"`, rest[:CharOffset(rest, 1)])
}

// DecodeEscaped reads bytea's escape format, in which a backslash is followed by
// another or by three octal digits.
func DecodeEscaped(input string) (string, error) {
	if !strings.Contains(input, `\`) {
		return input, nil
	}
	decoded := make([]byte, 0, len(input))
	for {
		plain, escape, found := strings.Cut(input, `\`)
		decoded = append(decoded, plain...)
		if !found {
			return Freeze(decoded), nil
		}
		if strings.HasPrefix(escape, `\`) {
			decoded, input = append(decoded, '\\'), escape[1:]
			continue
		}
		value, err := strconv.ParseUint(escape[:min(3, len(escape))], 8, 8)
		if err != nil || len(escape) < 3 {
			return "", pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		decoded, input = append(decoded, byte(value)), escape[3:]
	}
}

// AppendEscaped writes data in the escape format, with octal for the bytes below
// first or above last.
func AppendEscaped(buf []byte, data string, first, last byte) []byte {
	for _, c := range Bytes(data) {
		switch {
		case c == '\\':
			buf = append(buf, `\\`...)
		case c < first || c > last:
			buf = append(buf, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			buf = append(buf, c)
		}
	}
	return buf
}

func appendBytea(env *Env, buf []byte, v *Vector, row int) []byte {
	if env.ByteaEscape {
		return AppendEscaped(buf, v.Text(row), ' ', '~')
	}
	return hex.AppendEncode(append(buf, `\x`...), Bytes(v.Text(row)))
}
