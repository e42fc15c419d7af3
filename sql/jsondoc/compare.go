package jsondoc

import (
	"encoding/binary"
	"strings"
)

// AppendSortForm appends bytes that order and equal as the document does: by kind, then by
// the number of children, then child by child.
func (b Binary) AppendSortForm(buf []byte) []byte {
	// PostgreSQL puts an empty array, at the top only, before everything.
	if b == EmptyArray {
		return append(buf, 0)
	}
	return b.appendSortForm(buf)
}

func (b Binary) appendSortForm(buf []byte) []byte {
	buf = append(buf, byte(b.Kind())+1)
	switch b.Kind() {
	case Null, Boolean:
		return append(buf, b[1:]...)
	case String:
		return append(append(buf, b.Content()...), 0)
	case Number:
		return appendNumberSortForm(buf, b.Content())
	}
	buf = binary.BigEndian.AppendUint32(buf, uint32(b.Len()))
	for key, child := range Children(b) {
		if b.Kind() == Object {
			buf = append(append(buf, key...), 0)
		}
		buf = child.appendSortForm(buf)
	}
	return buf
}

// appendNumberSortForm writes the count of whole digits and then the digits, all inverted
// for a negative number.
func appendNumberSortForm(buf []byte, number string) []byte {
	const positive = 1 << 31
	digits, negative := strings.CutPrefix(trimScale(number), "-")
	whole, _, _ := strings.Cut(digits, ".")
	start := len(buf)
	buf = append(append(binary.BigEndian.AppendUint32(buf, positive|uint32(len(whole))), digits...), 0)
	for i := start; negative && i < len(buf); i++ {
		buf[i] = ^buf[i]
	}
	return buf
}

// trimScale gives equal numbers the same text.
func trimScale(number string) string {
	if number[len(number)-1] != '0' || strings.IndexByte(number, '.') < 0 {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// canonical gives equal scalars the same bytes.
func (b Binary) canonical() Binary {
	if b.Kind() == Number {
		return Binary(trimScale(string(b)))
	}
	return b
}

// HasKey reports whether text is a key of an object, a string in an array, or the whole document.
func (b Binary) HasKey(text string) bool {
	switch b.Kind() {
	case Object:
		_, found := b.Field(text)
		return found
	case Array:
		for _, element := range Children(b) {
			if element.IsString(text) {
				return true
			}
		}
	}
	return b.IsString(text)
}

// IsString reports whether b is a string with this content.
func (b Binary) IsString(content string) bool { return b.Kind() == String && b.Content() == content }

// Contains is the operator @>. Arrays of containers take quadratic time, so it tells
// proceed of its steps, and gives up if that returns false.
func (b Binary) Contains(part Binary, proceed func(steps int) bool) bool {
	if b.Kind() == Array && part.Kind().IsScalar() {
		return b.hasElement(part, proceed)
	}
	return b.contains(part, proceed)
}

func (b Binary) contains(part Binary, proceed func(steps int) bool) bool {
	switch {
	case b.Kind() != part.Kind():
		return false
	case b.Kind() == Array:
		return b.hasElements(part, proceed)
	case b.Kind() != Object:
		return b.canonical() == part.canonical()
	}
	for key, wanted := range Children(part) {
		if value, found := b.Field(key); !found || !value.contains(wanted, proceed) {
			return false
		}
	}
	return true
}

func (b Binary) hasElements(part Binary, proceed func(steps int) bool) bool {
	const worthASet = 32
	var scalars map[Binary]bool
	if min(b.Len(), part.Len()) >= worthASet {
		scalars = map[Binary]bool{}
		for _, element := range Children(b) {
			if element.Kind().IsScalar() {
				scalars[element.canonical()] = true
			}
		}
	}
	for _, wanted := range Children(part) {
		if scalars != nil && wanted.Kind().IsScalar() {
			if !scalars[wanted.canonical()] {
				return false
			}
		} else if !b.hasElement(wanted, proceed) {
			return false
		}
	}
	return true
}

func (b Binary) hasElement(wanted Binary, proceed func(steps int) bool) bool {
	if !proceed(b.Len()) {
		return false
	}
	for _, element := range Children(b) {
		if element.contains(wanted, proceed) {
			return true
		}
	}
	return false
}
