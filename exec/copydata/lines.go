package copydata

import (
	"errors"
	"io"
	"strings"

	"cairn/catalog"
	"cairn/sql/plan"
)

// endMarker ends the data early. In csv it must stand alone on its line.
const endMarker = `\.`

// lineScanner finds the ends of text and csv rows. At most four byte values
// matter to it. It remembers where each occurs next and jumps to the nearest,
// which leaves all other bytes to the vectorized strings.IndexByte.
type lineScanner struct {
	csv bool
	// lineEnd is "\n", "\r\n" or "\r". The first row decides it for all.
	lineEnd string

	data  string
	atEOF bool
	// quote is the backslash in the text format, and escape is then the same.
	newline, carriageReturn, quote, escape nextByte
}

// nextByte is the position of the next occurrence of a byte.
type nextByte struct {
	value byte
	at    int // len(data) if there is none
}

func (n *nextByte) from(data string, pos int) int {
	if n.at < pos {
		n.search(data, pos)
	}
	return n.at
}

// search is kept apart so that from is small enough to inline.
//
//go:noinline
func (n *nextByte) search(data string, pos int) {
	n.at = pos + indexOrEnd(data[pos:], n.value)
}

// scannedLine is what the scanner learned about one row.
type scannedLine struct {
	end, next int // where the row's text ends, and the next row starts
	// breaks counts the line breaks inside quotes.
	breaks int
	plain  bool
	// last is set if the end marker or the end of the input ended the row.
	last bool
}

func newLineScanner(options plan.CopyOptions) lineScanner {
	l := lineScanner{csv: options.Format == plan.CopyCSV}
	l.newline.value, l.carriageReturn.value, l.quote.value, l.escape.value = '\n', '\r', '\\', '\\'
	if l.csv {
		l.quote.value, l.escape.value = options.Quote, options.Escape
	}
	return l
}

func (l *lineScanner) reset(data string, atEOF bool) {
	l.data, l.atEOF = data, atEOF
	l.newline.at, l.carriageReturn.at, l.quote.at, l.escape.at = -1, -1, -1, -1
	if l.escape.value == l.quote.value {
		l.escape.at = len(data)
	}
}

// known reports whether the byte at pos has been read, or will never come.
func (l *lineScanner) known(pos int) bool { return pos < len(l.data) || l.atEOF }

// at returns the byte at pos, or 0 at the end of the input.
func (l *lineScanner) at(pos int) byte {
	if pos < len(l.data) {
		return l.data[pos]
	}
	return 0
}

// scan reads the row that starts at pos.
func (l *lineScanner) scan(pos int, line *scannedLine) error {
	*line = scannedLine{plain: true}
	if l.csv && l.at(pos) == '\\' {
		if err := l.matchEndMarker(pos, line); err != nil || line.last {
			return err
		}
	}
	data, quoted := l.data, false
	for {
		pos = min(l.newline.from(data, pos), l.carriageReturn.from(data, pos), l.quote.from(data, pos), l.escape.from(data, pos))
		if pos == len(data) {
			if !l.atEOF {
				return errNeedMore
			}
			line.end, line.next, line.last = pos, pos, true
			return nil
		}
		switch c := data[pos]; {
		case c == '\r' && l.csv && !l.known(pos+1):
			return errNeedMore
		case (c == '\n' || c == '\r') && !quoted:
			return l.endLine(pos, line)
		case c == '\n' || c == '\r':
			// Until a row has ended in a bare newline, PostgreSQL counts lines by
			// their carriage returns.
			if (c == '\n') == (l.lineEnd == "\n") {
				line.breaks++
			}
		case !l.csv:
			if err := l.matchEndMarker(pos, line); err != nil || line.last {
				return err
			}
			line.plain = false
			pos = lastOfNulls(data, min(pos+1, len(data)-1))
		case c == l.quote.value:
			quoted, line.plain = !quoted, false
		case quoted && (l.at(pos+1) == l.quote.value || l.at(pos+1) == l.escape.value):
			pos++
		}
		pos++
	}
}

// lastOfNulls moves on from the end of an escape past each \N that follows after one plain byte.
func lastOfNulls(data string, pos int) int {
	for pos+3 < len(data) && data[pos+2:pos+4] == `\N` && data[pos+1] != '\n' && data[pos+1] != '\r' && data[pos+1] != '\\' {
		pos += 3
	}
	return pos
}

// endLine ends the row at the newline or carriage return at pos.
func (l *lineScanner) endLine(pos int, line *scannedLine) error {
	size := 1
	if l.data[pos] == '\r' && len(l.lineEnd) != 1 {
		if !l.known(pos + 1) {
			return errNeedMore
		}
		if l.at(pos+1) == '\n' {
			size = 2
		}
	}
	if l.lineEnd == "" {
		l.lineEnd = strings.Clone(l.data[pos : pos+size])
	}
	if size != len(l.lineEnd) || l.data[pos] != l.lineEnd[0] {
		return l.strayLineEnd(l.data[pos])
	}
	line.end, line.next = pos, pos+size
	return nil
}

func (l *lineScanner) strayLineEnd(c byte) error {
	name, escaped := "newline", `\n`
	if c == '\r' {
		name, escaped = "carriage return", `\r`
	}
	if l.csv {
		return badFormat("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return badFormat("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escaped, name)
}

// matchEndMarker makes line the last if the backslash at pos starts the marker.
func (l *lineScanner) matchEndMarker(pos int, line *scannedLine) error {
	if !l.known(pos + 1) {
		return errNeedMore
	}
	if l.at(pos+1) != '.' {
		return nil
	}
	after, size := pos+len(endMarker), max(len(l.lineEnd), 1)
	for i := range size {
		c := l.at(after + i)
		isLineEnd := c == '\n' || c == '\r'
		switch {
		case !l.known(after + i):
			return errNeedMore
		case isLineEnd && (l.lineEnd == "" || c == l.lineEnd[i]):
			continue
		case l.csv && (!isLineEnd || i < size-1):
			return nil // it is data
		case isLineEnd:
			return badFormat("end-of-copy marker does not match previous newline style")
		default:
			return badFormat("end-of-copy marker corrupt")
		}
	}
	line.end, line.next, line.last = pos, after+size, true
	return nil
}

// nextLine takes one text or csv row from the buffer.
func (s *Splitter) nextLine() (rowSpan, error) {
	var line scannedLine
	err := s.lines.scan(s.pos, &line)
	row := rowSpan{line: s.line + 1 + int64(line.breaks), start: int32(s.pos), end: int32(line.end), plain: line.plain}
	if err != nil {
		if errors.Is(err, errNeedMore) {
			return row, s.starved(row.line)
		}
		return row, withContext(err, LineContext(s.table, row.line))
	}
	s.pos, s.line = line.next, row.line
	if !line.last {
		return row, nil
	}
	if err := s.discardRest(); err != nil {
		return row, s.readError(err, row.line)
	}
	if row.start == row.end {
		return row, io.EOF
	}
	return row, nil
}

// discardRest drops whatever follows the end marker. The client may still fail
// the COPY there.
func (s *Splitter) discardRest() error {
	if s.readErr == nil {
		if _, s.readErr = io.Copy(io.Discard, s.reader); s.readErr == nil {
			s.readErr = io.EOF
		}
	}
	if !s.atEOF() {
		return s.readErr
	}
	s.lines.reset(s.data[:s.pos], true)
	return nil
}

func (s *Splitter) readHeaderLine() error {
	row, err := s.nextRow()
	for errors.Is(err, errNeedMore) {
		if err = s.refill(); err == nil {
			row, err = s.nextRow()
		}
	}
	if s.options.MatchHeader && (err == nil || errors.Is(err, io.EOF)) {
		text := s.data[row.start:row.end]
		if mismatch := s.matchHeader(text); mismatch != nil {
			return withContext(mismatch, s.rowContext(row.line, text))
		}
	}
	return err
}

func (s *Splitter) matchHeader(text string) error {
	header := newFieldReader(s.options, len(s.columns))
	if err := header.read(text, false); err != nil {
		return err
	}
	if header.count != len(s.columns) {
		return badFormat("wrong number of fields in header line: got %d, expected %d", header.count, len(s.columns))
	}
	for i, column := range s.columns {
		switch got := header.fields[i]; {
		case got.null:
			return badFormat(`column name mismatch in header line field %d: got null value ("%s"), expected "%s"`, i+1, got.text, column.Name)
		case !catalog.SameName(got.text, column.Name):
			return badFormat(`column name mismatch in header line field %d: got "%s", expected "%s"`, i+1, got.text, column.Name)
		}
	}
	return nil
}
