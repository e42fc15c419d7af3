package copydata

import (
	"strings"

	"cairn/sql/plan"
	"cairn/sql/types"
)

// The control characters that the text format spells with a letter.
const (
	controlLetters = "bfnrtv"
	controlBytes   = "\b\f\n\r\t\v"
)

// field is one value of a text or csv row. The text of a NULL is the NULL string.
type field struct {
	text   string
	column int
	null   bool
	// isDefault is set if the field is spelled as the DEFAULT string.
	isDefault bool
}

// fieldReader cuts text and csv rows into fields. They point into the row,
// unless they hold escapes.
type fieldReader struct {
	options plan.CopyOptions
	columns int
	// fields has those of the row that have a column. count may be less than columns, or more.
	fields []field
	count  int
	// skipped, if set, is a NULL and its delimiter. Such fields are counted, but not listed.
	skipped string

	unescaped []byte
	arena     types.Arena
}

func newFieldReader(options plan.CopyOptions, columns int) fieldReader {
	return fieldReader{options: options, columns: columns}
}

// skipNulls is for a caller that takes a field that is not listed for a NULL.
func (r *fieldReader) skipNulls() {
	// Another escape could take in the delimiter.
	if null := r.options.Null; null == `\N` || !strings.Contains(null, `\`) {
		r.skipped = null + string([]byte{r.options.Delimiter})
	}
}

// pastNulls counts the skipped fields from pos on, and returns where the next starts.
func (r *fieldReader) pastNulls(row string, pos int) int {
	skipped, start := r.skipped, pos
	if len(skipped) == 1 {
		for pos < len(row) && row[pos] == skipped[0] {
			pos++
		}
		r.count += pos - start
		return pos
	}
	for ; strings.HasPrefix(row[pos:], skipped); pos += len(skipped) {
		r.count++
	}
	return pos
}

// read cuts a row. A plain one has no quote (csv) or backslash (text).
func (r *fieldReader) read(row string, plain bool) error {
	r.count, r.fields = 0, r.fields[:0]
	if r.columns == 0 {
		if row != "" {
			return extraData()
		}
		return nil
	}
	special := nextByte{value: '\\', at: -1}
	if r.options.Format == plan.CopyCSV {
		special.value = r.options.Quote
	}
	if plain {
		special.at = len(row)
	}
	for pos := 0; pos <= len(row); r.count++ {
		if r.skipped != "" && pos < len(row) && row[pos] == r.skipped[0] {
			pos = r.pastNulls(row, pos)
		}
		end := pos + indexOrEnd(row[pos:], r.options.Delimiter)
		value := field{text: row[pos:end]}
		if special.from(row, pos) >= end {
			value.null = value.text == r.options.Null
		} else {
			size, err := r.readSpecial(row[pos:], &value)
			if err != nil {
				return err
			}
			end = pos + size
		}
		if r.count < r.columns {
			// Writing the parts in place is quicker than copying a whole that was just put together.
			r.fields = types.Resize(r.fields, len(r.fields)+1)
			listed := &r.fields[len(r.fields)-1]
			listed.text, listed.column, listed.null = value.text, r.count, value.null
			listed.isDefault = r.options.HasDefault && row[pos:end] == r.options.Default
		}
		pos = end + 1
	}
	return nil
}

func extraData() error { return badFormat("extra data after last expected column") }

func indexOrEnd(s string, c byte) int {
	if i := strings.IndexByte(s, c); i >= 0 {
		return i
	}
	return len(s)
}

// readSpecial reads the field at the start of s, which holds a quote or a
// backslash, and returns its size.
func (r *fieldReader) readSpecial(s string, value *field) (int, error) {
	if r.options.Format == plan.CopyText {
		return r.readEscaped(s, value)
	}
	if s[0] == r.options.Quote {
		// Most quoted fields are one pair of quotes around the very text.
		text := s[1:][:indexOrEnd(s[1:], r.options.Quote)]
		size := len(text) + 2
		whole := size == len(s) || (size < len(s) && s[size] == r.options.Delimiter)
		if whole && (r.options.Escape == r.options.Quote || strings.IndexByte(text, r.options.Escape) < 0) {
			value.text = text
			return size, nil
		}
	}
	return r.readQuoted(s, value)
}

// readQuoted reads a csv field, any parts of which may be quoted.
func (r *fieldReader) readQuoted(s string, value *field) (int, error) {
	delimiter, quote, escape := r.options.Delimiter, r.options.Quote, r.options.Escape
	text, quoted, pos := r.unescaped[:0], false, 0
	for ; pos < len(s) && (quoted || s[pos] != delimiter); pos++ {
		switch c := s[pos]; {
		case quoted && c == escape && pos+1 < len(s) && (s[pos+1] == quote || s[pos+1] == escape):
			pos++
			text = append(text, s[pos])
		case c == quote:
			quoted = !quoted
		case quoted && escape == quote:
			size := indexOrEnd(s[pos:], quote)
			text, pos = append(text, s[pos:pos+size]...), pos+size-1
		default:
			text = append(text, c)
		}
	}
	if quoted {
		return 0, badFormat("unterminated CSV quoted field")
	}
	r.unescaped, value.text = text, r.arena.String(text)
	return pos, nil
}

// readEscaped reads a field of the text format.
func (r *fieldReader) readEscaped(s string, value *field) (int, error) {
	text, pos, numbered := r.unescaped[:0], 0, false
	raw := ""
	for pos < len(s) && s[pos] != r.options.Delimiter {
		c := s[pos]
		pos++
		if c == '\\' {
			if pos == len(s) {
				break // a backslash that ends the input stands for nothing
			}
			var size int
			c, size = unescape(s[pos:])
			numbered = numbered || size > 1 || c == 0
			pos += size
		}
		text, raw = append(text, c), s[:pos]
	}
	r.unescaped = text
	if raw == r.options.Null {
		*value = field{text: raw, null: true}
		return pos, nil
	}
	value.text = r.arena.String(text)
	if numbered {
		return pos, types.CheckText(value.text)
	}
	return pos, nil
}

// unescape reads the escape at the start of s, which follows a backslash.
func unescape(s string) (c byte, size int) {
	if c, size = readDigits(s, 8, 3); size > 0 {
		return c, size
	}
	if s[0] == 'x' {
		if c, size = readDigits(s[1:], 16, 2); size > 0 {
			return c, 1 + size
		}
	}
	if i := strings.IndexByte(controlLetters, s[0]); i >= 0 {
		return controlBytes[i], 1
	}
	return s[0], 1
}

// readDigits reads a number of up to limit digits, and keeps its low byte.
func readDigits(s string, base byte, limit int) (value byte, size int) {
	for ; size < min(limit, len(s)); size++ {
		digit := base
		switch c := s[size]; {
		case c >= '0' && c <= '9':
			digit = c - '0'
		case c >= 'a' && c <= 'f':
			digit = c - 'a' + 10
		case c >= 'A' && c <= 'F':
			digit = c - 'A' + 10
		}
		if digit >= base {
			break
		}
		value = value*base + digit
	}
	return value, size
}
