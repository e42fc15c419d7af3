package builtin

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"cairn/sql/regex"
	"cairn/sql/types"
)

// Letter case follows Unicode's mappings of one character to one, as in the locale C.UTF-8.

func lowerByte(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

// letterCase is the case to which text is changed.
type letterCase struct {
	// changedFrom is the letter A in the other case.
	changedFrom byte
	mapping     func(rune) rune
}

var lowerCase, upperCase = letterCase{'A', unicode.ToLower}, letterCase{'a', unicode.ToUpper}

func (c letterCase) apply(ctx *Context, s string) (string, error) {
	ctx.scratch = c.append(ctx.scratch[:0], s)
	return ctx.keepScratch()
}

// append changes ASCII eight bytes at a time, up to the first other character.
func (c letterCase) append(buf []byte, s string) []byte {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	// Adding these sets the high bit of each byte from A on, and of each past Z.
	fromA, pastZ := ones*uint64(0x80-c.changedFrom), ones*uint64(0x80-26-c.changedFrom)
	whole := types.Bytes(s)
	for len(s) > 0 {
		word, size := nextWord(whole, len(s))
		if word&highBits != 0 {
			break
		}
		letters := (word + fromA) &^ (word + pastZ) & highBits
		buf, s = binary.LittleEndian.AppendUint64(buf, word^letters>>2)[:len(buf)+size], s[size:]
	}
	for _, char := range s {
		switch {
		case char >= utf8.RuneSelf:
			buf = utf8.AppendRune(buf, c.mapping(char))
		case byte(char)-c.changedFrom < 26:
			buf = append(buf, byte(char)^('a'^'A'))
		default:
			buf = append(buf, byte(char))
		}
	}
	return buf
}

// nextWord returns the first eight of the last bytes of text, or if those are fewer, them with zeros after.
func nextWord(text []byte, last int) (word uint64, size int) {
	switch end := len(text); {
	case last >= 8:
		return binary.LittleEndian.Uint64(text[end-last:]), 8
	case end >= 8:
		return binary.LittleEndian.Uint64(text[end-8:]) >> (64 - 8*last), last
	case end >= 4:
		return uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint32(text[end-4:]))<<(8*(end-4)), end
	default:
		return uint64(text[0]) | uint64(text[end/2])<<(8*(end/2)) | uint64(text[end-1])<<(8*(end-1)), end
	}
}

func initcap(ctx *Context, s string) (string, error) {
	buf, mapping := ctx.scratch[:0], unicode.ToUpper
	for _, char := range s {
		if buf, mapping = utf8.AppendRune(buf, mapping(char)), unicode.ToUpper; regex.IsAlphanumeric(char) {
			mapping = unicode.ToLower
		}
	}
	ctx.scratch = buf
	return ctx.keepScratch()
}
