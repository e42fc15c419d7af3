package types

import (
	"encoding/hex"
	"strings"
)

// UUIDBytes is the size of a uuid.
const UUIDBytes = 16

// UUID is a universally unique identifier, held as its bytes.
var UUID = Type{&Def{
	OID: 2950, Name: "uuid", SQLName: "uuid", Rep: RepText, Size: UUIDBytes, Category: CategoryUser,
	ParseText: parseUUID, ParseBinary: parseUUIDBinary, AppendText: appendUUID, AppendBinary: appendString,
}, NoMod}

// parseUUID allows braces around the digits, and a hyphen after any group of four.
func parseUUID(_ *Env, input string, out *Vector) error {
	digits, braced := strings.CutPrefix(input, "{")
	var value [UUIDBytes]byte
	for i := range value {
		if i > 0 && i%2 == 0 {
			digits = strings.TrimPrefix(digits, "-")
		}
		if len(digits) < 2 {
			return invalidSyntax(out.Type, input)
		}
		high, low := digitValue(digits[0]), digitValue(digits[1])
		if high > 15 || low > 15 {
			return invalidSyntax(out.Type, input)
		}
		value[i], digits = byte(high<<4|low), digits[2:]
	}
	if braced && digits != "}" || !braced && digits != "" {
		return invalidSyntax(out.Type, input)
	}
	out.Texts = append(out.Texts, keepCopy(value[:]))
	return nil
}

func parseUUIDBinary(_ *Env, input string, out *Vector) error {
	err := checkBinarySize(input, UUIDBytes)
	if err == nil {
		out.Texts = append(out.Texts, input)
	}
	return err
}

func appendUUID(_ *Env, buf []byte, v *Vector, row int) []byte {
	value := Bytes(v.Text(row))
	buf = hex.AppendEncode(buf, value[:4])
	for _, group := range [...][]byte{value[4:6], value[6:8], value[8:10], value[10:]} {
		buf = hex.AppendEncode(append(buf, '-'), group)
	}
	return buf
}
