package types

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"cairn/sql/pgerr"
)

var (
	// Text is text.
	Text = Type{&Def{
		OID: 25, Name: "text", SQLName: "text", Rep: RepText, Size: -1, Category: CategoryString, Preferred: true,
		ParseText: parseText, ParseBinary: parseTextBinary, AppendText: appendString, AppendBinary: appendString,
	}, NoMod}
	// Varchar is character varying.
	Varchar = Type{&Def{
		OID: 1043, Name: "varchar", SQLName: "character varying", Rep: RepText, Size: -1, Category: CategoryString,
		ParseText: parseText, ParseBinary: parseTextBinary, AppendText: appendString, AppendBinary: appendString,
		ParseModifier: lengthModifier("varchar"), FormatModified: formatVarchar,
	}, NoMod}
)

const maxDeclaredLength = 10 << 20

func lengthModifier(typeName string) func([]int32) (int32, error) {
	return func(args []int32) (int32, error) {
		switch {
		case len(args) != 1:
			return NoMod, pgerr.New(pgerr.InvalidParameterValue, "invalid type modifier")
		case args[0] < 1:
			return NoMod, pgerr.New(pgerr.InvalidParameterValue, "length for type %s must be at least 1", typeName)
		case args[0] > maxDeclaredLength:
			return NoMod, pgerr.New(pgerr.InvalidParameterValue, "length for type %s cannot exceed %d", typeName, maxDeclaredLength)
		}
		return args[0] + modifierOffset, nil
	}
}

func formatVarchar(mod int32) string { return fmt.Sprintf("character varying(%d)", mod-modifierOffset) }

// FitVarchar cuts s to the length that a varchar modifier allows. Unless the
// cut is explicit, it may remove only spaces.
func FitVarchar(s string, mod int32, explicit bool) (string, error) {
	return cutToLength(s, mod, explicit, formatVarchar)
}

func cutToLength(s string, mod int32, explicit bool, typeName func(int32) string) (string, error) {
	length := int(mod - modifierOffset)
	if length < 0 || len(s) <= length {
		return s, nil
	}
	end := CharOffset(s, length)
	if !explicit && strings.TrimLeft(s[end:], " ") != "" {
		return "", pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s", typeName(mod))
	}
	return s[:end], nil
}

// CharOffset returns the number of bytes in the first chars characters of s, or
// in all of s if it has fewer.
func CharOffset(s string, chars int) int {
	if chars >= len(s) {
		return len(s)
	}
	for offset := range s {
		if chars <= 0 {
			return offset
		}
		chars--
	}
	return len(s)
}

// CheckText checks that s is valid UTF-8 and holds no NUL.
func CheckText(s string) error {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return nil
	}
	for {
		char, size := utf8.DecodeRuneInString(s)
		if char == 0 || char == utf8.RuneError && size == 1 {
			break
		}
		s = s[size:]
	}
	// Show as many bytes as the first one promises.
	size := bits.LeadingZeros8(^s[0])
	if size < 2 || size > utf8.UTFMax {
		size = 1
	}
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": % #x`, s[:min(size, len(s))])
}

func parseText(_ *Env, input string, out *Vector) (err error) {
	if mod := out.Type.Mod; mod != NoMod && len(input) > int(mod-modifierOffset) {
		if input, err = FitVarchar(input, mod, false); err != nil {
			return err
		}
	}
	out.Texts = append(out.Texts, input)
	return nil
}

var parseTextBinary = checkedText(parseText)

func appendString(_ *Env, buf []byte, v *Vector, row int) []byte { return append(buf, v.Text(row)...) }

// checkedText makes a parser of binary forms of one that trusts its input to be text.
func checkedText(parse Parser) Parser {
	return func(env *Env, input string, out *Vector) error {
		if err := CheckText(input); err != nil {
			return err
		}
		return parse(env, input, out)
	}
}
