package parse

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Shape is a statement with its literals set apart, found without parsing it.
// The zero value is ready to use.
type Shape struct {
	// Key is equal for statements that differ only in comments and in the values
	// of literals of one class: string, integer, bigint or numeric. Rare forms of
	// literal, such as 0xFF and U&'...', stay in the key as they were written.
	Key      []byte
	Literals []Literal
	// Rows has literals that are in neither Key nor Literals.
	Rows Rows
	// LongNames has the names that the parser will truncate, as it reads them.
	LongNames []string
	// MayGrow, if set, must agree before Literals grows, or the statement is not cacheable.
	MayGrow func(bytes int) bool

	unescaped types.Arena
}

// Literal is a string or an unsigned number.
type Literal struct {
	// Text is the value, without quotes or escapes. It outlives the Shape.
	Text     string
	Location int32
	// Minus is the location of a minus sign just before it, or -1. The parser
	// makes one constant of the two, and locates it there.
	Minus int32
}

// A literal is a zero byte in the key, which no statement holds, and its class.
const (
	notLiteral   = 0
	stringClass  = 's'
	int4Class    = '4'
	int8Class    = '8'
	numericClass = 'n'
)

// Scan fills s from sql, reusing the memory of Key and Literals. It reports
// whether sql is one statement of well-formed tokens, so that a plan may be kept
// under its key.
func (s *Shape) Scan(sql string) (cacheable bool) { return s.scan(sql, true) }

// ScanEachLiteral is Scan, but leaves Rows empty.
func (s *Shape) ScanEachLiteral(sql string) (cacheable bool) { return s.scan(sql, false) }

// Forget lets go of the text that s was made from.
func (s *Shape) Forget() {
	clear(s.Literals)
	clear(s.Rows.columns)
}

func (s *Shape) scan(sql string, seeksRows bool) (cacheable bool) {
	s.Rows = Rows{columns: s.Rows.columns[:0]}
	s.Key, s.Literals, s.LongNames = s.Key[:0], s.Literals[:0], nil
	if len(sql) > MaxTextBytes || !utf8.ValidString(sql) || strings.IndexByte(sql, 0) >= 0 {
		return false
	}
	l := lexer{sql: sql}
	copied, minus, started, ended := 0, -1, false, false
	for {
		kind := l.next()
		s.noteLongName(&l, kind)
		switch {
		case kind == endToken:
			s.Key = append(s.Key, sql[copied:]...)
			return started
		case kind == commentToken:
			s.Key, copied = append(append(s.Key, sql[copied:l.start]...), ' '), l.end
			continue
		case sql[l.start] == ';':
			ended = started
			continue
		case kind == invalidToken || ended || len(s.Literals) == cap(s.Literals) && !s.mayGrow():
			for kind != invalidToken && kind != endToken {
				kind = l.next()
				s.noteLongName(&l, kind)
			}
			return false
		case kind >= integerToken:
			if text, class := s.read(kind, l.text()); class != notLiteral {
				s.Key, copied = append(append(s.Key, sql[copied:l.start]...), 0, class), l.end
				s.Literals = append(s.Literals, Literal{Text: text, Location: int32(l.start), Minus: int32(minus)})
			}
		case seeksRows && started && kind == wordToken && strings.EqualFold(l.text(), "values"):
			if seeksRows = false; s.scanRows(l) {
				s.Key, copied, l.end = s.Rows.appendKey(append(s.Key, sql[copied:l.end]...)), s.Rows.end, s.Rows.end
			}
		}
		seeksRows = seeksRows && (started || strings.EqualFold(l.text(), "insert"))
		started, minus = true, -1
		if sql[l.start] == '-' {
			minus = l.start
		}
	}
}

func (s *Shape) mayGrow() bool {
	const copies = 3 // while they move to a longer list
	return len(s.Literals) <= MaxTokens && (s.MayGrow == nil || s.MayGrow(copies*s.Bytes()))
}

// Bytes is the memory that s keeps for the next Scan.
func (s *Shape) Bytes() int { return cap(s.Key) + cap(s.Literals)*int(unsafe.Sizeof(Literal{})) }

// maxNameBytes is where the parser cuts a name.
const maxNameBytes = 63

func (s *Shape) noteLongName(l *lexer, kind tokenKind) {
	if l.end-l.start > maxNameBytes {
		s.noteIfName(l.text(), kind)
	}
}

func (s *Shape) noteIfName(token string, kind tokenKind) {
	var name string
	if kind == wordToken {
		name = strings.Map(lowerASCII, token)
	} else if kind == opaqueToken && token[0] == '"' {
		name = strings.ReplaceAll(token[1:len(token)-1], `""`, `"`)
	}
	if len(name) > maxNameBytes {
		s.LongNames = append(s.LongNames, name)
	}
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r | 0x20
	}
	return r
}

// TruncationNotice tells a client of one of Shape.LongNames.
func TruncationNotice(name string) *pgerr.Error {
	return pgerr.Notice(pgerr.NameTooLong, `identifier "%s" will be truncated to "%s"`, name, strings.ToValidUTF8(name[:maxNameBytes], ""))
}

func (s *Shape) read(kind tokenKind, token string) (text string, class byte) {
	switch kind {
	case integerToken:
		return token, integerClass(token)
	case decimalToken:
		return token, numericClass
	case stringToken:
		return s.unescape(token[1:len(token)-1], false)
	case escapedToken:
		return s.unescape(token[2:len(token)-1], true)
	case dollarToken:
		tag := strings.IndexByte(token[1:], '$') + 2
		return token[tag : len(token)-tag], stringClass
	default:
		return "", notLiteral
	}
}

// integerClass tells the type of an integer from its digits. The two whose type
// depends on their sign have no class.
func integerClass(digits string) byte {
	const int4End, int8End = "2147483648", "9223372036854775808"
	digits = strings.TrimLeft(digits, "0")
	below := func(end string) bool { return len(digits) < len(end) || len(digits) == len(end) && digits < end }
	switch {
	case below(int4End):
		return int4Class
	case digits == int4End || digits == int8End:
		return notLiteral
	case below(int8End):
		return int8Class
	}
	return numericClass
}

// unescape reads the body of a string. It leaves escapes by number to the parser.
func (s *Shape) unescape(body string, backslashes bool) (text string, class byte) {
	if strings.IndexByte(body, '\'') < 0 && (!backslashes || strings.IndexByte(body, '\\') < 0) {
		return body, stringClass
	}
	out := s.unescaped.Alloc(len(body))[:0]
	for i := 0; i < len(body); i++ {
		c := body[i]
		if c == '\'' {
			i++
		} else if c == '\\' && backslashes {
			i++
			escape := strings.IndexByte(`\'"bfnrt`, body[i])
			if escape < 0 {
				return "", notLiteral
			}
			c = "\\'\"\b\f\n\r\t"[escape]
		}
		out = append(out, c)
	}
	return types.Freeze(out), stringClass
}
