package jsonpath

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"cairn/sql/jsondoc"
	"cairn/sql/pgerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	variableToken
	numberToken
)

const (
	blanks = " \t\n\r\f"
	// A word runs up to one of these.
	wordEnds = `?%$.[]{}()|&!=<>@#,*:-+/"` + blanks
)

// lexer holds the current token. After its first error there is only the end.
type lexer struct {
	rest string
	kind tokenKind
	// text has any escapes undone, and a number as numeric writes it.
	text string
	// near is where a syntax error is said to be: for a word or a string, at what ends it.
	near string
	err  error
}

func (l *lexer) fail(err error) {
	if l.rest, l.kind, l.text = "", endToken, ""; l.err == nil {
		l.err = err
	}
}

func (l *lexer) failNear(problem, near string) {
	if near == "" {
		l.fail(pgerr.New(pgerr.SyntaxError, "%s at end of jsonpath input", problem))
		return
	}
	l.fail(pgerr.New(pgerr.SyntaxError, `%s at or near "%s" of jsonpath input`, problem, near))
}

func (l *lexer) take(size int) string {
	taken := l.rest[:size]
	l.rest = l.rest[size:]
	return taken
}

func (l *lexer) skipBlanks() {
	for l.rest = strings.TrimLeft(l.rest, blanks); strings.HasPrefix(l.rest, "/*"); l.rest = strings.TrimLeft(l.rest, blanks) {
		var closed bool
		if _, l.rest, closed = strings.Cut(l.rest[2:], "*/"); !closed {
			l.failNear("unexpected end of comment", "")
		}
	}
}

var (
	numberPattern = regexp.MustCompile(strings.ReplaceAll(
		`^(?:0[xX][[:xdigit:]](?:_?[[:xdigit:]])*|0[oO][0-7](?:_?[0-7])*|0[bB][01](?:_?[01])*|`+
			`(?:(?:0|[1-9](?:_?\d)*)(?:\.(?:DIGITS)?)?|\.DIGITS)(?:[eE][+-]?DIGITS)?)`, "DIGITS", `\d(?:_?\d)*`))
	pairedSymbols = map[string]string{"**": "**", "==": "==", "!=": "!=", "<>": "!=", "<=": "<=", ">=": ">=", "&&": "&&", "||": "||"}
)

func (l *lexer) atWord(offset int) bool {
	return offset < len(l.rest) && strings.IndexByte(wordEnds, l.rest[offset]) < 0
}

func (l *lexer) advance() {
	l.skipBlanks()
	pair := l.rest[:min(2, len(l.rest))]
	switch unsigned := strings.TrimPrefix(pair, "."); {
	case pair == "":
		l.kind, l.text, l.near = endToken, "", ""
	case unsigned != "" && unsigned[0]-'0' < 10:
		l.readNumber()
	case pair == `$"`:
		l.take(1)
		l.readString(variableToken)
	case pair[0] == '"':
		l.readString(stringToken)
	case pair[0] == '$' && l.atWord(1):
		l.take(1)
		l.readWord(variableToken)
	case l.atWord(0):
		l.readWord(wordToken)
	case pairedSymbols[pair] != "":
		l.kind, l.text, l.near = symbolToken, pairedSymbols[pair], l.take(2)
	default:
		l.kind, l.text, l.near = symbolToken, pair[:1], l.take(1)
	}
}

func (l *lexer) readNumber() {
	const maxPrefixedDigits = 10_000 // Changing their base takes more than linear time.
	l.near = l.take(len(numberPattern.FindString(l.rest)))
	if l.atWord(0) {
		l.failNear("trailing junk after numeric literal", l.near+l.nextChar())
		return
	}
	digits := strings.ReplaceAll(l.near, "_", "")
	if strings.ContainsAny(digits, "xXoObB") {
		if len(digits) > maxPrefixedDigits {
			l.fail(tooComplex())
			return
		}
		value, _ := new(big.Int).SetString(digits, 0)
		digits = value.String()
	}
	if digits[0] == '.' {
		digits = "0" + digits
	}
	var builder jsondoc.Builder
	builder.AddNumber(strings.TrimSuffix(digits, "."))
	if number, err := builder.Finish(); err != nil {
		l.fail(err)
	} else {
		l.kind, l.text = numberToken, number.Content()
	}
}

func (l *lexer) nextChar() string {
	_, size := utf8.DecodeRuneInString(l.rest)
	return l.take(size)
}

func (l *lexer) readWord(kind tokenKind) {
	l.kind = kind
	l.text = l.readUpTo(wordEnds)
	l.near = l.rest[:len(l.rest)-len(strings.TrimLeft(l.rest, blanks))]
}

func (l *lexer) readString(kind tokenKind) {
	l.kind, l.near = kind, l.take(1)
	if l.text = l.readUpTo(`"`); l.nextChar() == "" {
		l.failNear("unterminated quoted string", "")
	}
}

func (l *lexer) readUpTo(ends string) string {
	var text []byte
	for l.rest != "" && strings.IndexByte(ends, l.rest[0]) < 0 {
		if char := l.nextChar(); char != `\` {
			text = append(text, char...)
		} else {
			text = utf8.AppendRune(text, l.readEscape())
		}
	}
	return string(text)
}

func (l *lexer) readEscape() (char rune) {
	const letters, meanings = "bfnrtv", "\b\f\n\r\t\v"
	switch letter := l.nextChar(); {
	case letter == "":
		l.failNear("unexpected end after backslash", `\`)
	case letter == "x":
		char = l.readCode(2, "invalid hexadecimal character sequence", `\x`)
	case letter == "u":
		char = l.readUnicode()
	case strings.Contains(letters, letter):
		char = rune(meanings[strings.Index(letters, letter)])
	default:
		char, _ = utf8.DecodeRuneInString(letter)
	}
	if char == 0 {
		l.fail(pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`))
	}
	return char
}

func (l *lexer) readUnicode() rune {
	const problem = "invalid Unicode escape sequence"
	if strings.HasPrefix(l.rest, "{") {
		digits := strings.IndexByte(l.rest[:min(len(l.rest), len("{10FFFF}"))], '}') - len(l.take(1))
		char := l.readCode(max(digits, 1), problem, `\u{`)
		if l.nextChar() != "}" || !utf8.ValidRune(char) {
			l.failNear(problem, `\u{`)
		}
		return char
	}
	char := l.readCode(4, problem, `\u`)
	if !utf16.IsSurrogate(char) {
		return char
	}
	var low rune
	if strings.HasPrefix(l.rest, `\u`) {
		low = l.readCode(4, problem, l.take(2))
	}
	if char = utf16.DecodeRune(char, low); char == utf8.RuneError {
		l.fail(pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath").
			WithDetail("Unicode low surrogate must follow a high surrogate."))
	}
	return char
}

func (l *lexer) readCode(size int, problem, escape string) rune {
	digits := l.take(min(size, len(l.rest)))
	valid := strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789abcdefABCDEF"))
	code, _ := strconv.ParseUint(valid, 16, 32)
	if len(valid) < size {
		l.failNear(problem, escape+valid)
	}
	return rune(code)
}
