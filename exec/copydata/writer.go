package copydata

import (
	"encoding/binary"
	"strings"

	"cairn/sql/plan"
	"cairn/sql/types"
)

// Writer formats the data of a COPY TO. It serves one goroutine.
type Writer struct {
	options plan.CopyOptions
	columns []plan.Result
	env     *types.Env
	// special holds the bytes that make a value need quotes (csv) or a backslash
	// (text).
	special byteSet
	scratch []byte
}

// NewWriter returns a writer of rows that hold the given columns.
func NewWriter(options plan.CopyOptions, columns []plan.Result, env *types.Env) *Writer {
	w := &Writer{options: options, columns: columns, env: env}
	if options.Format == plan.CopyCSV {
		w.special = newByteSet("\n\r", options.Delimiter, options.Quote)
	} else {
		w.special = newByteSet(controlBytes, options.Delimiter, '\\')
	}
	return w
}

// AppendHeader appends what goes before the rows, which may be nothing.
func (w *Writer) AppendHeader(buf []byte) []byte {
	if w.options.Format == plan.CopyBinary {
		return appendBinaryHeader(buf)
	}
	if !w.options.Header {
		return buf
	}
	for i, column := range w.columns {
		if i > 0 {
			buf = append(buf, w.options.Delimiter)
		}
		buf = w.appendField(buf, column.Name, false)
	}
	return append(buf, '\n')
}

// AppendRow appends one row of a batch.
func (w *Writer) AppendRow(buf []byte, batch *types.Batch, row int) []byte {
	if w.options.Format == plan.CopyBinary {
		return w.appendTuple(buf, batch, row)
	}
	for i := range w.columns {
		if i > 0 {
			buf = append(buf, w.options.Delimiter)
		}
		v, forceQuote := batch.Columns[i], isSet(w.options.ForceQuote, i)
		switch t := w.columns[i].Type; {
		case v.IsNull(row):
			buf = append(buf, w.options.Null...)
		case t.Category == types.CategoryString:
			buf = w.appendField(buf, v.Text(row), forceQuote)
		default:
			w.scratch = t.AppendText(w.env, w.scratch[:0], v, row)
			buf = w.appendField(buf, types.Freeze(w.scratch), forceQuote)
		}
	}
	return append(buf, '\n')
}

// AppendTrailer appends what goes after the rows, which may be nothing.
func (w *Writer) AppendTrailer(buf []byte) []byte {
	if w.options.Format == plan.CopyBinary {
		return appendCount(buf, trailerCount)
	}
	return buf
}

func (w *Writer) appendField(buf []byte, text string, forceQuote bool) []byte {
	special := w.special.anyIn(text)
	if w.options.Format == plan.CopyText {
		if special {
			return w.appendEscaped(buf, text)
		}
	} else if special || forceQuote || text == w.options.Null || (len(w.columns) == 1 && text == endMarker) {
		return w.appendQuoted(buf, text)
	}
	return append(buf, text...)
}

func (w *Writer) appendEscaped(buf []byte, text string) []byte {
	for _, c := range types.Bytes(text) {
		if w.special.has[c] {
			buf = append(buf, '\\')
			if i := strings.IndexByte(controlBytes, c); i >= 0 {
				c = controlLetters[i]
			}
		}
		buf = append(buf, c)
	}
	return buf
}

func (w *Writer) appendQuoted(buf []byte, text string) []byte {
	quote, escape := w.options.Quote, w.options.Escape
	buf = append(buf, quote)
	copied := 0
	for i, c := range types.Bytes(text) {
		if c == quote || c == escape {
			buf, copied = append(append(buf, text[copied:i]...), escape), i
		}
	}
	return append(append(buf, text[copied:]...), quote)
}

// byteSet is a set of control characters and two other bytes, which can be
// looked for eight bytes at a time.
type byteSet struct {
	has [256]bool
	// Each of the two bytes, repeated to fill a word.
	first, second uint64
}

const (
	wordBytes = 8
	lowBits   = 0x0101010101010101
	highBits  = 0x8080808080808080
)

func newByteSet(controls string, first, second byte) byteSet {
	set := byteSet{first: lowBits * uint64(first), second: lowBits * uint64(second)}
	for _, c := range append([]byte(controls), first, second) {
		set.has[c] = true
	}
	return set
}

func (s *byteSet) anyIn(text string) bool {
	b := types.Bytes(text)
	if last := len(b) - wordBytes; last >= 0 {
		found := s.candidates(binary.LittleEndian.Uint64(b[last:]))
		for i := 0; i < last; i += wordBytes {
			found |= s.candidates(binary.LittleEndian.Uint64(b[i:]))
		}
		if found&highBits == 0 {
			return false
		}
	}
	for _, c := range b {
		if s.has[c] {
			return true
		}
	}
	return false
}

// candidates sets the high bit of some byte if word holds either of the two
// bytes or any control character. Subtracting n from each byte borrows into the
// high bit only where one is less than n.
func (s *byteSet) candidates(word uint64) uint64 {
	first, second := word^s.first, word^s.second
	return (first-lowBits)&^first | (second-lowBits)&^second | (word-lowBits*' ')&^word
}
