package types

import (
	"slices"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

const arraySpaces = " \t\n\v\f\r"

// arrayScanner reads an array's text form: [first:last]={a,"b c",NULL}, of which
// the bounds are optional.
type arrayScanner struct {
	input, rest string
	unescaped   []byte
}

func parseArray(env *Env, input string, out *Vector) error {
	s := arrayScanner{input: input, rest: input}
	first, count, err := s.scanBounds()
	if err != nil {
		return err
	}
	var builder ArrayBuilder
	if err := s.scanElements(env, NewVector(out.Type.ElemType()), &builder); err != nil {
		return err
	}
	if count > 0 && count != int64(builder.count) {
		return s.malformed("Specified array dimensions do not match array contents.")
	}
	if s.peek() != 0 {
		return s.malformed("Junk after closing right brace.")
	}
	if err := checkArrayBounds(first, int64(builder.count)); err != nil {
		return err
	}
	out.Texts = append(out.Texts, builder.Array(first))
	return nil
}

func (s *arrayScanner) malformed(detail string, args ...any) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `malformed array literal: "%s"`, s.input).WithDetail(detail, args...)
}

func (s *arrayScanner) unexpected() error {
	if s.rest == "" {
		return s.malformed("Unexpected end of input.")
	}
	return s.malformed(`Unexpected "%c" character.`, s.rest[0])
}

// peek skips spaces and returns the next byte, or 0.
func (s *arrayScanner) peek() byte {
	if s.rest != "" && s.rest[0] <= ' ' {
		s.rest = strings.TrimLeft(s.rest, arraySpaces)
	}
	if s.rest == "" {
		return 0
	}
	return s.rest[0]
}

func (s *arrayScanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// scanBounds reads up to the first element. The count is 0 if no bounds are given.
func (s *arrayScanner) scanBounds() (first, count int64, err error) {
	if s.accept('{') {
		return 1, 0, nil
	}
	if !s.accept('[') {
		return 0, 0, s.malformed(`Array value must start with "{" or dimension information.`)
	}
	first = 1
	last, err := s.scanBound(`"[" must introduce explicitly-specified array dimensions.`)
	if err == nil && strings.HasPrefix(s.rest, ":") {
		first, s.rest = last, s.rest[1:]
		last, err = s.scanBound("Missing array dimension value.")
	}
	switch {
	case err != nil:
	case s.rest != strings.TrimLeft(s.rest, arraySpaces) || !s.accept(']'):
		err = s.malformed(`Missing "]" after array dimensions.`)
	case last < first:
		err = pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
	case s.accept('['):
		err = UnsupportedDimensions()
	case !s.accept('='):
		err = s.malformed(`Missing "=" after array dimensions.`)
	case !s.accept('{'):
		err = s.malformed(`Array contents must start with "{".`)
	}
	return first, last - first + 1, err
}

func (s *arrayScanner) scanBound(detailIfMissing string) (int64, error) {
	unsigned := s.rest
	if strings.HasPrefix(unsigned, "-") || strings.HasPrefix(unsigned, "+") {
		unsigned = unsigned[1:]
	}
	rest := strings.TrimLeft(unsigned, "0123456789")
	if len(rest) == len(unsigned) {
		return 0, s.malformed("%s", detailIfMissing)
	}
	bound, err := strconv.ParseInt(s.rest[:len(s.rest)-len(rest)], 10, 32)
	if err != nil {
		return 0, pgerr.New(pgerr.ProgramLimitExceeded, "array bound is out of integer range")
	}
	s.rest = rest
	return bound, nil
}

// scanElements reads through the closing brace.
func (s *arrayScanner) scanElements(env *Env, elem *Vector, builder *ArrayBuilder) error {
	if s.accept('}') {
		return nil
	}
	for {
		switch s.peek() {
		case '{':
			if builder.count > 0 {
				return s.malformed("Multidimensional arrays must have sub-arrays with matching dimensions.")
			}
			return UnsupportedDimensions()
		case 0, ',', '}':
			return s.unexpected()
		}
		text, null, err := s.scanElement()
		if err != nil {
			return err
		}
		if elem.Reset(); null {
			elem.AppendNull()
		} else if err := elem.Type.ParseText(env, text, elem); err != nil {
			return err
		}
		builder.Append(elem, 0)
		if s.accept('}') {
			return nil
		}
		if !s.accept(',') {
			return s.unexpected()
		}
	}
}

// scanElement returns an element's text, which is valid until the next call.
func (s *arrayScanner) scanElement() (text string, null bool, err error) {
	quoted := s.accept('"')
	stops := `\"{},`
	if quoted {
		stops = `\"`
	}
	text, escaped := s.scanUntil(stops)
	if !quoted {
		text = text[:escaped+len(strings.TrimRight(text[escaped:], arraySpaces))]
	}
	closed := quoted && s.accept('"')
	switch next := s.peek(); {
	case next == 0, next == '{' && !quoted:
		return "", false, s.unexpected()
	case next == ',', next == '}', next == '{':
		return text, !closed && escaped == 0 && strings.EqualFold(text, "null"), nil
	}
	return "", false, s.malformed("Incorrectly quoted array element.")
}

// scanUntil reads up to one of stops, but past a backslash and the byte after it.
// It also returns where in the text the last such byte ends.
func (s *arrayScanner) scanUntil(stops string) (text string, escaped int) {
	s.unescaped = s.unescaped[:0]
	for {
		end := strings.IndexAny(s.rest, stops)
		if end < 0 || s.rest[end:] == `\` {
			s.rest = ""
			return "", 0
		}
		text, s.rest = s.rest[:end], s.rest[end:]
		if s.rest[0] != '\\' {
			break
		}
		s.unescaped, s.rest = append(append(s.unescaped, text...), s.rest[1]), s.rest[2:]
	}
	if escaped = len(s.unescaped); escaped > 0 {
		text = string(s.unescaped) + text
	}
	return text, escaped
}

func appendArray(env *Env, buf []byte, v *Vector, row int) []byte {
	array := v.Text(row)
	if first := ArrayFirst(array); first != 1 {
		buf = append(strconv.AppendInt(append(buf, '['), first, 10), ':')
		buf = append(strconv.AppendInt(buf, first+int64(ArrayLen(array))-1, 10), "]="...)
	}
	buf = append(buf, '{')
	elem := NewVector(v.Type.ElemType())
	for reader := ReadArray(array); reader.NextAlone(elem); {
		if elem.IsNull(0) {
			buf = append(buf, "NULL"...)
		} else {
			buf = quoteElement(elem.Type.AppendText(env, buf, elem, 0), len(buf))
		}
		if reader.More() {
			buf = append(buf, ',')
		}
	}
	return append(buf, '}')
}

// quoteElement quotes buf from start on, in place, if it could be misread.
func quoteElement(buf []byte, start int) []byte {
	text := Freeze(buf[start:])
	if text != "" && !strings.ContainsAny(text, `\"{},`+arraySpaces) && !strings.EqualFold(text, "null") {
		return buf
	}
	from, added := len(buf), 2+strings.Count(text, `\`)+strings.Count(text, `"`)
	buf = slices.Grow(buf, added)[:from+added]
	to := len(buf) - 1
	buf[to] = '"'
	for from > start {
		from, to = from-1, to-1
		buf[to] = buf[from]
		if buf[to] == '\\' || buf[to] == '"' {
			to--
			buf[to] = '\\'
		}
	}
	buf[start] = '"'
	return buf
}
