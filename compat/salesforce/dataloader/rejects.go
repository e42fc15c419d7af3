package dataloader

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
)

// byteOrderMark tells a spreadsheet that a file is UTF-8, and overrides --encoding.
const byteOrderMark = "\ufeff"

// errorColumns come first in an error file, where a row of the wrong length cannot displace them.
var errorColumns = []string{"ERROR_LINE", "ERROR"}

// maxExamples is how many rejections a Result shows.
const maxExamples = 5

// Rejection is a row that was not written.
type Rejection struct {
	Line   int64
	Reason string
	raw    string
}

// ErrorFile takes the rejected rows.
type ErrorFile interface {
	io.Writer
	// Reset drops what has been written.
	Reset() error
}

// rejects writes rejected rows as CSV that can be loaded again.
type rejects struct {
	header *header
	out    io.Writer
	// pending waits for those on earlier lines that the server may yet refuse.
	pending  []Rejection
	count    int64
	examples []Rejection
	buf      []byte
}

func (r *rejects) add(line int64, raw, reason string) {
	r.pending = append(r.pending, Rejection{line, reason, strings.Clone(raw)})
}

// flush writes the pending rows, with a remark after each reason.
func (r *rejects) flush(remark string) error {
	if len(r.pending) == 0 {
		return nil
	}
	if r.buf = r.buf[:0]; r.count == 0 {
		r.buf = append(r.buf, byteOrderMark...)
		r.appendRow(errorColumns[0], errorColumns[1], r.header.cells)
	}
	slices.SortFunc(r.pending, func(a, b Rejection) int { return cmp.Compare(a.Line, b.Line) })
	for _, rejected := range r.pending {
		row, err := scannerOf(rejected.raw+"\n", r.header.separator).next()
		if err != nil {
			return err
		}
		if r.header.added > 0 {
			removeGuards(row)
		}
		r.appendRow(strconv.FormatInt(rejected.Line, 10), rejected.Reason+remark, row.cells)
	}
	r.examples = append(r.examples, r.pending[:min(len(r.pending), maxExamples-len(r.examples))]...)
	r.count, r.pending = r.count+int64(len(r.pending)), r.pending[:0]
	_, err := r.out.Write(r.buf)
	return err
}

// appendRow keeps the quotes that cells had, since those can bear on what they mean.
func (r *rejects) appendRow(line, reason string, cells []cell) {
	r.buf = appendCell(append(append(r.buf, line...), r.header.separator), guard(reason))
	for _, c := range cells[min(r.header.added, len(cells)):] {
		r.buf = append(r.buf, r.header.separator)
		if text := guard(c.text); c.quoted || !isNull(text) && needsQuotes(text) {
			r.buf = appendQuoted(r.buf, text)
		} else {
			r.buf = append(r.buf, text...)
		}
	}
	r.buf = append(r.buf, '\n')
}
