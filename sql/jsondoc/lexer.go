package jsondoc

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"cairn/sql/pgerr"
)

// A token is named by its first byte, but for these.
const (
	endToken    = 0
	numberToken = '0'
)

// lexer reads the tokens of text that may not be JSON.
type lexer struct {
	input string
	// token lies in the input from start up to end.
	token      byte
	start, end int
	// decode asks for the content of strings, which refuses escapes that text cannot hold.
	decode bool
	// content is that of the latest string, until the next.
	content   string
	unescaped []byte
}

func skipSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
		at++
	}
	return at
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isWordByte(c byte) bool { return c|0x20-'a' < 26 || isDigit(c) || c == '_' || c >= utf8.RuneSelf }

func (l *lexer) advance() error {
	l.start = skipSpace(l.input, l.end)
	if l.start == len(l.input) {
		l.token, l.end = endToken, l.start
		return nil
	}
	l.token, l.end = l.input[l.start], l.start+1
	switch c := l.token; c {
	case '{', '}', '[', ']', ',', ':':
		return nil
	case '"':
		return l.readString()
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		length, valid := scanNumber(l.input[l.start:])
		if l.token, l.end = numberToken, l.start+length; !l.skipWord() && valid {
			return nil
		}
	default:
		if isWordByte(c) {
			l.skipWord()
		}
		if word := l.text(); word == "true" || word == "false" || word == "null" {
			return nil
		}
	}
	return l.invalidToken()
}

func (l *lexer) text() string { return l.input[l.start:l.end] }

// skipWord extends the token over letters and digits, and reports whether there were any.
func (l *lexer) skipWord() bool {
	from := l.end
	for l.end < len(l.input) && isWordByte(l.input[l.end]) {
		l.end++
	}
	return l.end > from
}

// scanNumber measures what looks like a number at the start of text.
func scanNumber(text string) (length int, valid bool) {
	accept := func(a, b byte) bool {
		found := length < len(text) && (text[length] == a || text[length] == b)
		if found {
			length++
		}
		return found
	}
	digits := func() bool {
		from := length
		for length < len(text) && isDigit(text[length]) {
			length++
		}
		return length > from
	}
	accept('-', '-')
	valid = accept('0', '0') || digits()
	if accept('.', '.') {
		valid = digits() && valid
	}
	if accept('e', 'E') {
		accept('+', '-')
		valid = digits() && valid
	}
	return length, valid
}

// IsNumber reports whether text is a JSON number.
func IsNumber(text string) bool {
	length, valid := scanNumber(text)
	return valid && length == len(text)
}

const lowSurrogateMissing = "Unicode low surrogate must follow a high surrogate."

func (l *lexer) readString() (err error) {
	l.end += plainPrefix(l.input[l.end:])
	l.content = l.input[l.start+1 : l.end]
	if l.end < len(l.input) && l.input[l.end] == '"' {
		l.end++
		return nil
	}
	l.unescaped = append(l.unescaped[:0], l.content...)
	var high rune // a surrogate that awaits its other half
	for l.end < len(l.input) {
		c := l.input[l.end]
		if c < ' ' {
			return l.fail(`Character with value 0x%02x must be escaped.`, c)
		}
		l.end++
		switch {
		case c == '\\':
			if high, err = l.readEscape(high); err != nil {
				return err
			}
		case high != 0:
			l.finishCharacter()
			return l.fail(lowSurrogateMissing)
		case c == '"':
			l.content = frozen(l.unescaped)
			return nil
		default:
			l.unescaped = append(l.unescaped, c)
		}
	}
	return l.invalidToken()
}

func (l *lexer) finishCharacter() {
	for l.end < len(l.input) && !utf8.RuneStart(l.input[l.end]) {
		l.end++
	}
}

// readEscape reads what follows a backslash. It takes and returns any pending high surrogate.
func (l *lexer) readEscape(high rune) (rune, error) {
	if l.end == len(l.input) {
		return 0, l.invalidToken()
	}
	letter := l.end
	l.end++
	l.finishCharacter()
	known := strings.IndexByte(escapeLetters, l.input[letter])
	switch {
	case l.input[letter] == 'u':
		return l.readCodePoint(high)
	case high != 0:
		return 0, l.fail(lowSurrogateMissing)
	case known < 0:
		return 0, l.fail(`Escape sequence "\%s" is invalid.`, l.input[letter:l.end])
	}
	l.unescaped = append(l.unescaped, escapedChars[known])
	return 0, nil
}

func (l *lexer) readCodePoint(high rune) (rune, error) {
	var code rune
	for range 4 {
		if l.end == len(l.input) {
			return 0, l.invalidToken()
		}
		l.end++
		digit, err := strconv.ParseUint(l.input[l.end-1:l.end], 16, 8)
		if err != nil {
			l.finishCharacter()
			return 0, l.fail(`"\u" must be followed by four hexadecimal digits.`)
		}
		code = code<<4 | rune(digit)
	}
	isHigh, isLow := code>>10 == 0xD800>>10, code>>10 == 0xDC00>>10
	switch {
	case !l.decode:
		return 0, nil
	case isHigh && high != 0:
		return 0, l.fail("Unicode high surrogate must not follow a high surrogate.")
	case isHigh:
		return code, nil
	case isLow != (high != 0):
		return 0, l.fail(lowSurrogateMissing)
	case isLow:
		code = utf16.DecodeRune(high, code)
	case code == 0:
		return 0, l.locate(pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
			WithDetail(`\u0000 cannot be converted to text.`))
	}
	l.unescaped = utf8.AppendRune(l.unescaped, code)
	return 0, nil
}

func (l *lexer) invalidToken() error { return l.fail(`Token "%s" is invalid.`, l.text()) }

func (l *lexer) expected(what string) error {
	if l.token == endToken {
		return l.fail("The input string ended unexpectedly.")
	}
	return l.fail(`Expected %s, but found "%s".`, what, l.text())
}

func (l *lexer) fail(detail string, args ...any) error {
	return l.locate(pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...))
}

// locate shows the part of the line that leads up to the end of the token.
func (l *lexer) locate(err *pgerr.Error) error {
	const shownBytes, ellipsis = 49, "..."
	before := l.input[:l.start]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	from := max(lineStart, l.end-shownBytes)
	for from < l.end && !utf8.RuneStart(l.input[from]) {
		from++
	}
	shown := l.input[lineStart:l.end]
	if from-lineStart > len(ellipsis) {
		shown = ellipsis + l.input[from:l.end]
	}
	if l.end < len(l.input) && l.input[l.end] != '\n' && l.input[l.end] != '\r' {
		shown += ellipsis
	}
	err.Where = fmt.Sprintf("JSON data, line %d: %s", strings.Count(before, "\n")+1, shown)
	return err
}
