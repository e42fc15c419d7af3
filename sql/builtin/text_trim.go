package builtin

import (
	"strings"

	"cairn/sql/types"
)

// side is an end of a string, or both.
type side struct{ left, right bool }

func trimFunctions() []*Func {
	var functions []*Func
	text, bytea := types.Text, types.Bytea
	for name, at := range map[string]side{"btrim": {true, true}, "ltrim": {left: true}, "rtrim": {right: true}} {
		functions = append(functions,
			func1(name, text, text, pure1(func(s string) string { return at.trimChars(s, " ") })),
			func2(name, text, text, text, pure2(at.trimChars)),
			func2(name, bytea, bytea, bytea, pure2(at.trimBytes)))
	}
	for name, at := range map[string]side{"lpad": {left: true}, "rpad": {right: true}} {
		functions = append(functions,
			func2(name, text, types.Int4, text, func(ctx *Context, s string, length int64) (string, error) {
				return at.pad(ctx, s, length, " ")
			}),
			func3(name, text, types.Int4, text, text, at.pad))
	}
	return functions
}

func (at side) trimChars(s, chars string) string {
	if inChars.length(chars) == int64(len(chars)) {
		return at.trimBytes(s, chars)
	}
	// A set keeps the time linear however many the characters are.
	set := map[rune]bool{}
	for _, char := range chars {
		set[char] = true
	}
	inSet := func(char rune) bool { return set[char] }
	if at.left {
		s = strings.TrimLeftFunc(s, inSet)
	}
	if at.right {
		s = strings.TrimRightFunc(s, inSet)
	}
	return s
}

func (at side) trimBytes(s, bytes string) string {
	var set [256]bool
	for _, c := range types.Bytes(bytes) {
		set[c] = true
	}
	for at.left && s != "" && set[s[0]] {
		s = s[1:]
	}
	for at.right && s != "" && set[s[len(s)-1]] {
		s = s[:len(s)-1]
	}
	return s
}

// pad fills or cuts s to this many characters.
func (at side) pad(ctx *Context, s string, length int64, fill string) (string, error) {
	missing := length - inChars.length(s)
	if missing <= 0 || fill == "" {
		return s[:inChars.offset(s, length)], nil
	}
	fillChars := inChars.length(fill)
	fillBytes := int(missing/fillChars)*len(fill) + inChars.offset(fill, missing%fillChars)
	buf, err := ctx.newText(len(s) + fillBytes)
	switch {
	case err != nil:
		return "", err
	case at.left:
		return types.Freeze(append(appendRepeated(buf, fill, fillBytes), s...)), nil
	}
	return types.Freeze(appendRepeated(append(buf, s...), fill, fillBytes)), nil
}
