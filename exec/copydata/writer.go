package copydata

import (
	"encoding/binary"
	"slices"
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
	// nulls is a run of NULLs, each with its delimiter or its size.
	nulls    string
	batch    *types.Batch
	nullRuns types.NullRuns
	// plain marks the columns of the batch in which no value needs a look.
	plain []bool
}

// NewWriter returns a writer of rows that hold the given columns.
func NewWriter(options plan.CopyOptions, columns []plan.Result, env *types.Env) *Writer {
	w := &Writer{options: options, columns: columns, env: env}
	if options.Format == plan.CopyCSV {
		w.special = newByteSet("\n\r", options.Delimiter, options.Quote)
	} else {
		w.special = newByteSet(controlBytes, options.Delimiter, '\\')
	}
	null := options.Null + string([]byte{options.Delimiter})
	if options.Format == plan.CopyBinary {
		null = "\xff\xff\xff\xff"
	}
	w.nulls = strings.Repeat(null, min(len(columns), types.MaxNullRun))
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

// Start takes the batch whose rows are appended next.
func (w *Writer) Start(batch *types.Batch) {
	w.batch = batch
	w.nullRuns.Find(batch.Columns[:len(w.columns)], 0, batch.Rows)
	w.plain = w.plain[:0]
	for i, column := range w.columns {
		w.plain = append(w.plain, w.options.Format != plan.CopyBinary && !isSet(w.options.ForceQuote, i) && w.arePlain(column.Type, batch.Columns[i], batch.Rows))
	}
}

// spelledTypes are written with letters, digits and the marks of numbers and ISO times alone, and never empty.
var spelledTypes = []types.Type{
	types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.Date, types.Timestamp, types.Timestamptz, types.UUID,
}

// arePlain tells cheaply that isPlain holds for all rows of a column, or else gives false.
func (w *Writer) arePlain(t types.Type, v *types.Vector, rows int) bool {
	if t.Category != types.CategoryString {
		o := &w.options
		return slices.ContainsFunc(spelledTypes, t.Is) && w.env.DateStyle == types.ISODates && (o.Null == "" || o.Null == `\N`) &&
			strings.IndexByte(",;|\t", o.Delimiter) >= 0 && (o.Format == plan.CopyText || o.Quote == '"')
	}
	if 2*len(v.Texts) > rows {
		return false
	}
	for slot, text := range v.Texts {
		if !v.SlotIsNull(slot) && !w.isPlain(text) {
			return false
		}
	}
	return true
}

// AppendRow appends one row of the batch.
func (w *Writer) AppendRow(buf []byte, row int) []byte {
	if w.options.Format == plan.CopyBinary {
		return w.appendTuple(buf, row)
	}
	for i := 0; i < len(w.columns); {
		if nulls := w.nullRuns.At(row, i); nulls > 0 {
			buf, i = append(buf, w.nulls[:nulls*(len(w.options.Null)+1)]...), i+nulls
		} else {
			buf, i = append(w.appendValue(buf, i, row), w.options.Delimiter), i+1
		}
	}
	// The line ends in place of the last delimiter.
	return append(buf[:len(buf)-min(len(w.columns), 1)], '\n')
}

func (w *Writer) appendValue(buf []byte, column, row int) []byte {
	v, t := w.batch.Columns[column], w.columns[column].Type
	switch isString := t.Category == types.CategoryString; {
	case isString && w.plain[column]:
		return append(buf, v.Text(row)...)
	case isString:
		return w.appendField(buf, v.Text(row), isSet(w.options.ForceQuote, column))
	case w.plain[column]:
		return t.AppendText(w.env, buf, v, row)
	}
	w.scratch = t.AppendText(w.env, w.scratch[:0], v, row)
	return w.appendField(buf, types.Freeze(w.scratch), isSet(w.options.ForceQuote, column))
}

// AppendTrailer appends what goes after the rows, which may be nothing.
func (w *Writer) AppendTrailer(buf []byte) []byte {
	if w.options.Format == plan.CopyBinary {
		return appendCount(buf, trailerCount)
	}
	return buf
}

func (w *Writer) appendField(buf []byte, text string, forceQuote bool) []byte {
	switch {
	case !forceQuote && w.isPlain(text):
		return append(buf, text...)
	case w.options.Format == plan.CopyText:
		return w.appendEscaped(buf, text)
	}
	return w.appendQuoted(buf, text)
}

// isPlain reports whether a value needs neither escapes nor quotes.
func (w *Writer) isPlain(text string) bool {
	return !w.special.anyIn(text) &&
		(w.options.Format == plan.CopyText || text != w.options.Null && (len(w.columns) > 1 || text != endMarker))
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
	if escape == quote {
		for at := strings.IndexByte(text, quote); at >= 0; at = strings.IndexByte(text, quote) {
			buf, text = append(append(buf, text[:at+1]...), quote), text[at+1:]
		}
		return append(append(buf, text...), quote)
	}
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
		for i := 0; i < last && found&highBits == 0; i += wordBytes {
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
