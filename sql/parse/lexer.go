package parse

import "strings"

// lexer splits SQL where PostgreSQL's scanner does, with one exception: every
// + and - is a token of its own, even within an operator. It does not allocate.
type lexer struct {
	sql string
	// The current token is sql[start:end].
	start, end int
}

type tokenKind uint8

const (
	endToken     tokenKind = iota
	invalidToken           // PostgreSQL's scanner stops here with an error
	commentToken
	wordToken     // a keyword, or a name without quotes
	operatorToken // :: too
	markToken     // one of ( ) [ ] , ; . or a byte that means nothing
	integerToken  // decimal digits only
	decimalToken  // digits with a point or an exponent
	stringToken   // '...'
	escapedToken  // E'...'
	dollarToken   // $tag$...$tag$
	// opaqueToken is any other operand: a quoted name, a parameter, or a rare
	// form of literal that is left for the parser to read.
	opaqueToken
)

const (
	spaceByte = 1 << iota
	letterByte
	digitByte
	dollarByte
	operatorByte
)

var byteClass = func() (class [256]uint8) {
	for c := range class {
		switch {
		case c >= 0x80 || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z':
			class[c] = letterByte
		case '0' <= c && c <= '9':
			class[c] = digitByte
		case c == '$':
			class[c] = dollarByte
		case strings.IndexByte(" \t\n\r\f\v", byte(c)) >= 0:
			class[c] = spaceByte
		case strings.IndexByte("~!@#^&|`?*/%<>=:", byte(c)) >= 0:
			class[c] = operatorByte
		}
	}
	return class
}()

func (l *lexer) text() string { return l.sql[l.start:l.end] }

// at returns the byte at an offset, or 0 past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.sql) {
		return l.sql[i]
	}
	return 0
}

func (l *lexer) is(i int, class uint8) bool { return byteClass[l.at(i)]&class != 0 }

// skip returns the first offset from i on whose byte is not of the class.
func (l *lexer) skip(i int, class uint8) int {
	sql := l.sql
	for i < len(sql) && byteClass[sql[i]]&class != 0 {
		i++
	}
	return i
}

func (l *lexer) next() tokenKind {
	l.start = l.skip(l.end, spaceByte)
	if l.start >= len(l.sql) {
		l.end = l.start
		return endToken
	}
	l.end = l.start + 1
	switch c := l.sql[l.start]; byteClass[c] {
	case letterByte:
		l.end = l.skip(l.end, letterByte|digitByte|dollarByte)
		if l.end == l.start+1 {
			return l.prefixedString(c | 0x20)
		}
		return wordToken
	case digitByte:
		return l.number()
	case dollarByte:
		return l.dollar()
	case operatorByte:
		return l.operator()
	default:
		return l.punctuation(c)
	}
}

func (l *lexer) punctuation(c byte) tokenKind {
	switch {
	case c == '\'':
		return l.quoted(stringToken, doubling)
	case c == '"':
		return l.quotedName()
	case c == '-' && l.at(l.end) == '-':
		l.end = l.lineEnd(l.end)
		return commentToken
	case c == '-' || c == '+':
		return operatorToken
	case c == '.' && l.is(l.end, digitByte):
		return l.number()
	case c == '.' && l.at(l.end) == '.':
		l.end++
	case c == 0:
		return invalidToken
	}
	return markToken
}

func (l *lexer) lineEnd(from int) int {
	if n := strings.IndexAny(l.sql[from:], "\n\r"); n >= 0 {
		return from + n
	}
	return len(l.sql)
}

func (l *lexer) opensComment(i int) bool { return l.at(i) == '/' && l.at(i+1) == '*' }

func (l *lexer) operator() tokenKind {
	if l.opensComment(l.start) {
		return l.blockComment()
	}
	for l.is(l.end, operatorByte) && !l.opensComment(l.end) {
		l.end++
	}
	return operatorToken
}

func (l *lexer) blockComment() tokenKind {
	l.end = l.start + 2
	for depth := 1; depth > 0; {
		switch {
		case l.end >= len(l.sql):
			return invalidToken
		case l.opensComment(l.end):
			depth++
			l.end += 2
		case l.sql[l.end] == '*' && l.at(l.end+1) == '/':
			depth--
			l.end += 2
		default:
			l.end++
		}
	}
	return commentToken
}

// prefixedString follows a word of one letter, which may begin a literal.
func (l *lexer) prefixedString(letter byte) tokenKind {
	switch next := l.at(l.end); {
	case next == '\'' && letter == 'e':
		l.end++
		return l.quoted(escapedToken, backslashes)
	case next == '\'' && (letter == 'b' || letter == 'x'):
		l.end++
		return l.quoted(opaqueToken, noEscapes)
	case next == '&' && letter == 'u' && l.at(l.end+1) == '\'':
		l.end += 2
		return l.quoted(opaqueToken, doubling)
	case next == '&' && letter == 'u' && l.at(l.end+1) == '"':
		l.end += 2
		return l.quotedName()
	}
	return wordToken
}

// escapes is how a quote can stand within quotes.
type escapes uint8

const (
	noEscapes escapes = iota
	doubling
	backslashes // and doubling
)

// quoted reads the rest of a string whose opening quote is behind l.end.
func (l *lexer) quoted(kind tokenKind, style escapes) tokenKind {
	for l.pass('\'', style) {
		resume := l.continuation()
		if resume == 0 {
			return kind
		}
		l.end, kind = resume, opaqueToken
	}
	return invalidToken
}

func (l *lexer) quotedName() tokenKind {
	if l.pass('"', doubling) {
		return opaqueToken
	}
	return invalidToken
}

// pass moves past the next quote that is neither doubled nor escaped.
func (l *lexer) pass(quote byte, style escapes) bool {
	for {
		n := strings.IndexByte(l.sql[l.end:], quote)
		if n < 0 {
			return false
		}
		before := l.sql[l.end : l.end+n]
		l.end += n + 1
		if style == backslashes && (n-len(strings.TrimRight(before, `\`)))%2 == 1 {
			continue
		}
		if style == noEscapes || l.at(l.end) != quote {
			return true
		}
		l.end++
	}
}

// continuation finds where a string goes on after a line break, or returns 0.
// Unlike PostgreSQL, pg_query lets no comment come between.
func (l *lexer) continuation() int {
	broken := false
	for i := l.end; ; i++ {
		switch c := l.at(i); {
		case c == '\n' || c == '\r':
			broken = true
		case c == '\'' && broken:
			return i + 1
		case byteClass[c] != spaceByte:
			return 0
		}
	}
}

func (l *lexer) dollar() tokenKind {
	if l.is(l.end, digitByte) {
		l.end = l.skip(l.end, digitByte)
		return opaqueToken
	}
	tagEnd := l.skip(l.end, letterByte|digitByte)
	if l.at(tagEnd) != '$' {
		return markToken
	}
	tag := l.sql[l.start : tagEnd+1]
	n := strings.Index(l.sql[tagEnd+1:], tag)
	if n < 0 {
		return invalidToken
	}
	l.end = tagEnd + 1 + n + len(tag)
	return dollarToken
}

func (l *lexer) number() tokenKind {
	if base := l.at(l.end) | 0x20; l.sql[l.start] == '0' && (base == 'x' || base == 'o' || base == 'b') {
		l.end = l.skip(l.end, letterByte|digitByte)
		return opaqueToken
	}
	kind := integerToken
	l.end = l.digits(l.start)
	if l.at(l.end) == '.' && (l.at(l.end+1) != '.' || l.end == l.start) {
		l.end, kind = l.digits(l.end+1), decimalToken
	}
	if l.at(l.end)|0x20 == 'e' {
		exponent := l.end + 1
		if sign := l.at(exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if l.is(exponent, digitByte) {
			l.end, kind = l.digits(exponent), decimalToken
		}
	}
	switch {
	case l.is(l.end, letterByte):
		return invalidToken
	case strings.IndexByte(l.text(), '_') >= 0:
		return opaqueToken
	}
	return kind
}

// digits passes digits, which single underscores may separate.
func (l *lexer) digits(from int) int {
	end := l.skip(from, digitByte)
	for end > from && l.at(end) == '_' && l.is(end+1, digitByte) {
		end = l.skip(end+1, digitByte)
	}
	return end
}
