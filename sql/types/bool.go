package types

import "strings"

// Bool is boolean.
var Bool = Type{&Def{
	OID: 16, Name: "bool", SQLName: "boolean", Rep: RepInt, Size: 1, Category: CategoryBool, Preferred: true,
	ParseText: parseBool, ParseBinary: parseBoolBinary, AppendText: appendBool, AppendBinary: appendBoolBinary,
}, NoMod}

// ParseBool reads true, false, yes, no, on, off, 1 or 0, in any letter case and
// cut short as far as leaves no doubt.
func ParseBool(word string) (value, ok bool) {
	if word == "" {
		return false, false
	}
	abbreviates := func(full string) bool {
		return len(word) <= len(full) && (len(word) == 1 || strings.EqualFold(word, full[:len(word)]))
	}
	switch word[0] {
	case 't', 'T':
		return true, abbreviates("true")
	case 'f', 'F':
		return false, abbreviates("false")
	case 'y', 'Y':
		return true, abbreviates("yes")
	case 'n', 'N':
		return false, abbreviates("no")
	case 'o', 'O':
		on := abbreviates("on")
		return on, len(word) > 1 && (on || abbreviates("off"))
	}
	return word == "1", word == "1" || word == "0"
}

func parseBool(_ *Env, input string, out *Vector) error {
	value, ok := ParseBool(trimBlanks(input))
	if !ok {
		return invalidSyntax(out.Type, input)
	}
	out.Ints = append(out.Ints, Truth(value))
	return nil
}

func parseBoolBinary(_ *Env, input string, out *Vector) error {
	value, err := readBinaryInt(input, 1)
	if err == nil {
		out.Ints = append(out.Ints, Truth(value != 0))
	}
	return err
}

func appendBool(_ *Env, buf []byte, v *Vector, row int) []byte {
	return append(buf, "ft"[v.Int(row)&1])
}

func appendBoolBinary(_ *Env, buf []byte, v *Vector, row int) []byte {
	return append(buf, byte(v.Int(row)))
}
