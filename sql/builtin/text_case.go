package builtin

import (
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

func lower(ctx *Context, s string) (string, error) { return changeCase(ctx, s, 'A', unicode.ToLower) }

func upper(ctx *Context, s string) (string, error) { return changeCase(ctx, s, 'a', unicode.ToUpper) }

// changeCase flips the ASCII letters from first on itself, and leaves other text to mapping.
func changeCase(ctx *Context, s string, first byte, mapping func(rune) rune) (string, error) {
	const caseBit = 'a' ^ 'A'
	buf, err := ctx.newText(len(s))
	buf = buf[:cap(buf)]
	for i := range buf {
		c := s[i]
		if c >= utf8.RuneSelf {
			return mapChars(ctx, s, mapping)
		}
		if c-first < 26 {
			c ^= caseBit
		}
		buf[i] = c
	}
	return types.Freeze(buf), err
}

func initcap(ctx *Context, s string) (string, error) {
	inWord := false
	return mapChars(ctx, s, func(char rune) rune {
		mapping := unicode.ToUpper
		if inWord {
			mapping = unicode.ToLower
		}
		inWord = regex.IsAlphanumeric(char)
		return mapping(char)
	})
}

func mapChars(ctx *Context, s string, mapping func(rune) rune) (string, error) {
	buf := ctx.scratch[:0]
	for _, char := range s {
		buf = utf8.AppendRune(buf, mapping(char))
	}
	ctx.scratch = buf
	return ctx.keepScratch()
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
