package jsondoc

import (
	"cmp"
	"math"
	"strings"
)

// Binary is a value of type jsonb. It starts with a byte for its Kind, and whatever
// holds it knows where it ends:
//
//	null     kind
//	boolean  kind, 0 or 1
//	string   kind, content
//	number   kind, its text as numeric writes it
//	array    kind, height, elements, the end of each element, count
//	object   kind, height, members, the place of each member's lengths, count
//	member   key, value, uvarint length of the key, uvarint length of the value
//
// The height is the depth of nesting, in two bytes. Offsets and counts take one, two or
// four bytes, the fewest that can count the bytes of the whole container. All are
// little-endian. Members lie as they were written, and only their places are sorted, by
// the length of the key and then its bytes. So a document is built in one pass that moves
// nothing, and a key is found by binary search.
type Binary string

// The values that have no content to choose.
const (
	NullValue   Binary = "\x00"
	False       Binary = "\x03\x00"
	True        Binary = "\x03\x01"
	EmptyArray  Binary = "\x04\x01\x00\x00"
	EmptyObject Binary = "\x05\x01\x00\x00"
)

const containerHeaderBytes = 3

// StringOf returns a string as a document.
func StringOf(content string) Binary { return Binary(string(rune(String)) + content) }

// NumberOf returns a number, written as numeric writes it, as a document.
func NumberOf(text string) Binary { return Binary(string(rune(Number)) + text) }

// BoolOf returns True or False.
func BoolOf(value bool) Binary {
	if value {
		return True
	}
	return False
}

// Check always passes, since escapes were checked when the document was built.
func (Binary) Check() error { return nil }

// Kind returns the type of the value.
func (b Binary) Kind() Kind { return Kind(b[0]) }

// Content returns the content of a string, or the text of a number.
func (b Binary) Content() string { return string(b[1:]) }

func (b Binary) height() int {
	if b.Kind().IsScalar() {
		return 0
	}
	return int(b[1]) | int(b[2])<<8
}

func offsetWidth(containerBytes int) int {
	switch {
	case containerBytes <= math.MaxUint8:
		return 1
	case containerBytes <= math.MaxUint16:
		return 2
	}
	return 4
}

// trailer reads the nth number from the end of a container. The first is its count.
func (b Binary) trailer(n int) int {
	switch {
	case len(b) <= math.MaxUint8:
		return int(b[len(b)-n])
	case len(b) <= math.MaxUint16:
		at := b[len(b)-2*n:]
		return int(at[0]) | int(at[1])<<8
	}
	at := b[len(b)-4*n:]
	return int(at[0]) | int(at[1])<<8 | int(at[2])<<16 | int(at[3])<<24
}

// Len is the number of children of an array or object.
func (b Binary) Len() int { return b.trailer(1) }

// child returns child i of a container that has count of them.
func (b Binary) child(i, count int) (key string, value Binary) {
	offset := b.trailer(count - i + 1)
	switch {
	case b.Kind() == Object:
		return memberAt(string(b), offset)
	case i == 0:
		return "", b[containerHeaderBytes:offset]
	}
	return "", b[b.trailer(count-i+2):offset]
}

func memberAt(data string, place int) (key string, value Binary) {
	keyBytes, next := uvarintAt(data, place)
	valueBytes, _ := uvarintAt(data, next)
	start := place - valueBytes
	return data[start-keyBytes : start], Binary(data[start:place])
}

func uvarintAt(data string, at int) (value, next int) {
	for shift := 0; ; shift += 7 {
		c := data[at]
		value, at = value|int(c&0x7F)<<shift, at+1
		if c < 0x80 {
			return value, at
		}
	}
}

func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// Field finds a key, and fails on anything but an object.
func (b Binary) Field(key string) (Binary, bool) {
	if b.Kind() != Object {
		return "", false
	}
	count := b.Len()
	for low, high := 0, count; low < high; {
		middle := (low + high) / 2
		found, value := memberAt(string(b), b.trailer(count-middle+1))
		switch order := compareKeys(found, key); {
		case order == 0:
			return value, true
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return "", false
}

// Index finds an element, counting from the end if negative, and fails on anything but an array.
func (b Binary) Index(i int) (Binary, bool) {
	if b.Kind() != Array {
		return "", false
	}
	count := b.Len()
	if i < 0 {
		i += count
	}
	if i < 0 || i >= count {
		return "", false
	}
	_, element := b.child(i, count)
	return element, true
}

// Next returns the child at a cursor, and the cursor after it or 0.
func (b Binary) Next(cursor int) (key string, child Binary, next int) {
	count := b.Len()
	if cursor >= count {
		return "", "", 0
	}
	key, child = b.child(cursor, count)
	return key, child, cursor + 1
}

// Unquoted returns the content of a string, or the text of anything else.
func (b Binary) Unquoted() string {
	switch {
	case b.Kind() == String || b.Kind() == Number:
		return b.Content()
	case b == True:
		return "true"
	case b == False:
		return "false"
	}
	return string(b.AppendText(nil))
}

// AppendText appends the text form.
func (b Binary) AppendText(buf []byte) []byte { return b.appendText(buf, -1, func(int) {}) }

// AppendWithin is AppendText, but tells reach when buf is to grow large, and to what size.
func (b Binary) AppendWithin(buf []byte, reach func(bytes int)) []byte {
	return b.appendText(buf, -1, reach)
}

// AppendPretty appends the text form with a line for each value. Deep nesting makes that
// very long, so it stops soon after MaxBytes.
func (b Binary) AppendPretty(buf []byte, reach func(bytes int)) []byte {
	return b.appendText(buf, 0, reach)
}

// appendText writes on one line if the indent is negative.
func (b Binary) appendText(buf []byte, indent int, reach func(int)) []byte {
	if len(buf)+len(b) > largeBytes {
		reach(len(buf) + b.stringBytes())
	}
	brackets := "[]"
	switch b.Kind() {
	case Null:
		return append(buf, "null"...)
	case String:
		return AppendQuoted(buf, b.Content())
	case Number, Boolean:
		return append(buf, b.Unquoted()...)
	case Object:
		brackets = "{}"
	}
	buf = append(buf, brackets[0])
	count, inner := b.Len(), indent
	if indent >= 0 {
		inner++
	}
	for i := range count {
		if i > 0 {
			buf = append(buf, ',')
		}
		if i > 0 && indent < 0 {
			buf = append(buf, ' ')
		}
		buf = appendLineBreak(buf, inner)
		key, child := b.child(i, count)
		if b.Kind() == Object {
			buf = append(AppendQuoted(buf, key), ": "...)
		}
		buf = child.appendText(buf, inner, reach)
	}
	if len(buf) > largeBytes {
		reach(len(buf))
	}
	return append(appendLineBreak(buf, indent), brackets[1])
}

const largeBytes = 1 << 20

// stringBytes is the size of a string's text form, and 0 for anything else.
func (b Binary) stringBytes() int {
	if b.Kind() != String {
		return 0
	}
	return QuotedBytes(b.Content())
}

// QuotedBytes is how much AppendQuoted adds.
func QuotedBytes(text string) int {
	bytes := len(text) + len(`""`)
	for plain := plainPrefix(text); plain < len(text); plain = plainPrefix(text) {
		if bytes++; strings.IndexByte(escapedChars, text[plain]) < 0 {
			bytes += len("0000")
		}
		text = text[plain+1:]
	}
	return bytes
}

func appendLineBreak(buf []byte, indent int) []byte {
	if indent < 0 || len(buf) > MaxBytes {
		return buf
	}
	buf = append(buf, '\n')
	for range indent {
		buf = append(buf, "    "...)
	}
	return buf
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(buf []byte, text string) []byte {
	const hexDigits = "0123456789abcdef"
	buf = append(buf, '"')
	for {
		plain := plainPrefix(text)
		if buf = append(buf, text[:plain]...); plain == len(text) {
			return append(buf, '"')
		}
		c := text[plain]
		if at := strings.IndexByte(escapedChars, c); at >= 0 {
			buf = append(buf, '\\', escapeLetters[at])
		} else {
			buf = append(buf, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
		text = text[plain+1:]
	}
}

// The characters that have a short escape, and the letters of those escapes.
const (
	escapedChars  = "\"\\\b\f\n\r\t/"
	escapeLetters = `"\bfnrt/`
)

// plainPrefix counts the leading bytes that stand for themselves in a JSON string.
func plainPrefix(text string) int {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			return i
		}
	}
	return len(text)
}
