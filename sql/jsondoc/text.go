package jsondoc

import "strings"

// Text is a value of type json: text that Validate has passed, so it is read without checks.
type Text string

// Check refuses the escapes that stand for no text: \u0000, and half of a surrogate pair.
func (t Text) Check() error {
	if !strings.Contains(string(t), `\u`) {
		return nil
	}
	p := parser{lexer: lexer{input: string(t), decode: true}}
	return p.document()
}

// Trimmed returns t without the white space around it.
func (t Text) Trimmed() Text { return Text(strings.Trim(string(t), " \t\r\n")) }

// Kind returns the type of the value.
func (t Text) Kind() Kind {
	switch t[skipSpace(string(t), 0)] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 'n':
		return Null
	case 't', 'f':
		return Boolean
	}
	return Number
}

// stringEnd returns the end of the string that starts at a place.
func (t Text) stringEnd(at int) int {
	for at++; t[at] != '"'; at++ {
		if t[at] == '\\' {
			at++
		}
	}
	return at + 1
}

// valueEnd returns the end of the value that starts at a place.
func (t Text) valueEnd(at int) int {
	for depth := 0; at < len(t); at++ {
		switch t[at] {
		case '"':
			at = t.stringEnd(at) - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return at
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return at
			}
		}
	}
	return at
}

// Next returns the child at a cursor, and the cursor after it or 0.
func (t Text) Next(cursor int) (key string, child Text, next int) {
	text := string(t)
	at := skipSpace(text, cursor)
	if t[at] != ']' && t[at] != '}' {
		at = skipSpace(text, at+1)
	}
	if t[at] == ']' || t[at] == '}' {
		return "", "", 0
	}
	if t[at] == '"' {
		end := t.stringEnd(at)
		after := skipSpace(text, end)
		if t[after] != ':' {
			return "", t[at:end], end
		}
		key, at = t[at:end].content(), skipSpace(text, after+1)
	}
	end := t.valueEnd(at)
	return key, t[at:end], end
}

// content returns that of a string with no space around it.
func (t Text) content() string {
	if strings.IndexByte(string(t), '\\') < 0 {
		return string(t[1 : len(t)-1])
	}
	l := lexer{input: string(t), decode: true}
	_ = l.advance() // Check has passed.
	return l.content
}

// Len is the number of children of an array or object.
func (t Text) Len() (count int) {
	for range Children(t) {
		count++
	}
	return count
}

// Field finds the last value of a key, and fails on anything but an object.
func (t Text) Field(key string) (value Text, found bool) {
	if t.Kind() != Object {
		return "", false
	}
	for name, child := range Children(t) {
		if name == key {
			value, found = child, true
		}
	}
	return value, found
}

// Index finds an element, counting from the end if negative, and fails on anything but an array.
func (t Text) Index(i int) (Text, bool) {
	if t.Kind() != Array {
		return "", false
	}
	if i < 0 {
		i += t.Len()
	}
	for _, child := range Children(t) {
		if i == 0 {
			return child, true
		}
		i--
	}
	return "", false
}

// Unquoted returns the content of a string, or the text of anything else.
func (t Text) Unquoted() string {
	if t = t.Trimmed(); t[0] == '"' {
		return t.content()
	}
	return string(t)
}

// AppendWithoutNulls appends t without white space, and without the members at any depth
// that are null.
func (t Text) AppendWithoutNulls(buf []byte) []byte {
	l := lexer{input: string(t), decode: true}
	// A comma is written only when it is known that something follows it.
	separator, memberStart := "", 0
	for previous := byte(endToken); l.advance() == nil && l.token != endToken; previous = l.token {
		switch {
		case l.token == ',':
			if last := buf[len(buf)-1]; last != '{' {
				separator = ","
			}
			continue
		case l.token == 'n' && previous == ':':
			buf = buf[:memberStart]
		case l.token == '"':
			memberStart = len(buf)
			buf = AppendQuoted(append(buf, separator...), l.content)
		default:
			buf = append(append(buf, separator...), l.text()...)
		}
		separator = ""
	}
	return buf
}
