package workload

import (
	"io"
	"math/rand/v2"
	"strings"
)

// Reader yields a shape's rows as CSV under a header line. It makes them as
// they are read, and the same seed and number of rows give the same bytes.
type Reader struct {
	appendRow  func(buf []byte) []byte
	header     []byte
	made, rows int
	buffer     []byte
	unread     []byte // the end of buffer
}

// NewReader returns a reader of so many rows.
func (s *Shape) NewReader(rows int, seed uint64) *Reader {
	r := &Reader{
		appendRow: s.generator(max(rows, 1), rand.New(rand.NewPCG(seed, 0))),
		header:    []byte(strings.Join(s.ColumnNames(), ",") + "\n"),
	}
	return r.Next(rows)
}

// Next has r yield a header and the next so many rows, in place of those that it
// had left. They may go on past the table's size, still with keys of their own.
func (r *Reader) Next(rows int) *Reader {
	r.rows, r.unread = r.made+rows, r.header
	return r
}

// Read implements io.Reader.
func (r *Reader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.made >= r.rows {
			return 0, io.EOF
		}
		for r.buffer = r.buffer[:0]; len(r.buffer) < len(p) && r.made < r.rows; r.made++ {
			r.buffer = append(r.appendRow(r.buffer), '\n')
		}
		r.unread = r.buffer
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Rows is the number of rows made so far.
func (r *Reader) Rows() int { return r.made }
