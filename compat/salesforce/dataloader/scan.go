package dataloader

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"cairn/sql/types"
)

const (
	maxRecordBytes = 64 << 20
	// maxCells bounds how far a stray quote can lead a record on, and so keeps reading linear.
	maxCells = 4096
)

type cell struct {
	// text is without the quotes, or else without the blanks around it.
	text   string
	quoted bool
}

// record is a row of the file. Its strings are valid until the scanner's next call.
type record struct {
	cells []cell
	raw   string
	// line is where it starts.
	line int64
	// plain is set if it holds no quote, and broken if its quotes do not pair up.
	plain, broken bool
}

func (r *record) isBlank() bool {
	for _, c := range r.cells {
		if c.text != "" {
			return false
		}
	}
	return true
}

// scanner cuts text into records. Unlike encoding/csv it tells which cells were quoted,
// takes any line end, allocates nothing, and gives up only one line to a stray quote.
type scanner struct {
	in        io.Reader
	separator byte
	record    record

	buffer []byte
	data   string
	pos    int
	ended  bool
	// lines counts those before pos.
	lines     int64
	lf, cr    nextByte
	unescaped []byte
}

// nextByte remembers where a byte next occurs, so that a rare one is seldom looked for.
type nextByte struct{ after int }

func (n *nextByte) find(c byte, data string, from int) int {
	if n.after <= from {
		n.after = from + indexOrEnd(data[from:], c) + 1
	}
	return n.after - 1
}

func indexOrEnd(s string, c byte) int {
	if i := strings.IndexByte(s, c); i >= 0 {
		return i
	}
	return len(s)
}

func scannerOf(text string, separator byte) *scanner {
	return &scanner{data: text, ended: true, separator: separator}
}

// next returns the next record, or io.EOF.
func (s *scanner) next() (*record, error) {
	for {
		if s.ended && s.pos == len(s.data) {
			return nil, io.EOF
		}
		if s.cut() {
			return &s.record, nil
		}
		if s.isFull() {
			return nil, fmt.Errorf("line %d is longer than %d MB", s.lines+1, maxRecordBytes>>20)
		}
		if err := s.fill(); err != nil {
			return nil, err
		}
	}
}

func (s *scanner) isFull() bool { return len(s.data)-s.pos >= maxRecordBytes }

// fill drops what has been scanned, and reads as much as then fits.
func (s *scanner) fill() error {
	rest := s.data[s.pos:]
	if size := min(max(2*len(rest), readBytes), maxRecordBytes); size > len(s.buffer) {
		s.buffer = make([]byte, size)
	}
	filled := copy(s.buffer, rest)
	// io.ReadFull would give the same error for the end as gzip does for a file cut short.
	for filled < len(s.buffer) && !s.ended {
		n, err := s.in.Read(s.buffer[filled:])
		if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
			return fmt.Errorf("could not read the file: %w", err)
		}
		filled += n
	}
	s.data, s.pos, s.lf, s.cr = types.Freeze(s.buffer[:filled]), 0, nextByte{}, nextByte{}
	return nil
}

func (s *scanner) lineEnd(from int) int {
	return min(s.lf.find('\n', s.data, from), s.cr.find('\r', s.data, from))
}

// isSettled reports whether more data could not change a line end that was found at end.
func (s *scanner) isSettled(end int) bool { return s.ended || end+len("\r\n") <= len(s.data) }

// cut takes a record from the data, unless that may not hold all of it.
func (s *scanner) cut() bool {
	r, end := &s.record, s.lineEnd(s.pos)
	if !s.isSettled(end) {
		return false
	}
	r.line, r.plain, r.broken = s.lines+1, strings.IndexByte(s.data[s.pos:end], '"') < 0, false
	if !r.plain {
		lf, cr := s.lf, s.cr
		last, ok := s.splitQuoted(end)
		if !s.isSettled(last) && !s.isFull() {
			return false
		}
		if r.broken = !ok || !s.isSettled(last); r.broken {
			s.lf, s.cr = lf, cr
		} else if last > end {
			s.lines, end = s.lines+countLineEnds(s.data[end:last]), last
		}
	}
	if r.raw = s.data[s.pos:end]; r.plain || r.broken {
		s.splitBare(r.raw)
	}
	if strings.HasPrefix(s.data[end:], "\r\n") {
		end++
	}
	s.pos, s.lines = min(end+1, len(s.data)), s.lines+1
	return true
}

func countLineEnds(text string) int64 {
	return int64(strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n"))
}

func (s *scanner) splitBare(line string) {
	cells := s.record.cells[:0]
	for len(cells) < maxCells {
		end := strings.IndexByte(line, s.separator)
		if end < 0 {
			break
		}
		cells, line = append(cells, cell{text: trimBlanks(line[:end])}), line[end+1:]
	}
	cells = append(cells, cell{text: trimBlanks(line)})
	s.record.cells = cells
}

// splitQuoted reads a record whose first line ends at end, and returns where it stopped.
func (s *scanner) splitQuoted(end int) (pos int, ok bool) {
	r := &s.record
	r.cells, s.unescaped = r.cells[:0], s.unescaped[:0]
	for pos = s.pos; len(r.cells) < maxCells; pos++ {
		var c cell
		if pos = s.skipBlanks(pos); pos < end && s.data[pos] == '"' {
			if c.text, pos, c.quoted = s.unquote(pos + 1); !c.quoted {
				return pos, false
			}
			if pos = s.skipBlanks(pos); pos > end {
				end = s.lineEnd(pos)
			}
		} else {
			size := indexOrEnd(s.data[pos:end], s.separator)
			c.text, pos = trimBlanks(s.data[pos:pos+size]), pos+size
		}
		if r.cells = append(r.cells, c); pos == end || s.data[pos] != s.separator {
			return pos, pos == end
		}
	}
	return pos, false
}

// unquote reads a cell from after its opening quote to after its closing one.
func (s *scanner) unquote(pos int) (text string, after int, closed bool) {
	start := len(s.unescaped)
	for {
		quote := pos + indexOrEnd(s.data[pos:], '"')
		switch {
		case quote == len(s.data):
			return "", quote, false
		case quote+1 < len(s.data) && s.data[quote+1] == '"':
			s.unescaped, pos = append(s.unescaped, s.data[pos:quote+1]...), quote+2
		case len(s.unescaped) == start:
			return s.data[pos:quote], quote + 1, true
		default:
			s.unescaped = append(s.unescaped, s.data[pos:quote]...)
			return types.Freeze(s.unescaped[start:]), quote + 1, true
		}
	}
}

func (s *scanner) skipBlanks(pos int) int {
	for pos < len(s.data) && isBlank(s.data[pos]) && s.data[pos] != s.separator {
		pos++
	}
	return pos
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trimBlanks(s string) string {
	if s == "" || s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t")
}
