package dataloader

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
)

const (
	// streamBytes is how much of the file is encoded at a time while all goes to one COPY.
	streamBytes = 256 << 10
	// rowOverheadBytes is added to the size of each row, since short ones cost memory too.
	rowOverheadBytes = 64
)

// pass is one reading of the file.
type pass struct {
	*load
	scanner *scanner
	rejects rejects
	repeats repeatCounter
	// read counts the records, good those that were encoded, and written those that the server took.
	read, good, written int64
	ended               bool
}

func (l *load) newPass() (*pass, error) {
	text, err := l.source.open()
	p := &pass{load: l, scanner: &scanner{in: text, separator: l.header.separator}, rejects: rejects{header: l.header, out: l.options.Errors}}
	for row := 0; row <= l.header.row && err == nil; row++ {
		_, err = p.scanner.next()
	}
	l.dates.startAgain()
	l.marks.startAgain()
	return p, cmp.Or(err, l.options.Errors.Reset())
}

// encode appends the good rows among the next limit bytes of the file, and tells each to
// note if there is one.
func (p *pass) encode(ctx context.Context, out []byte, limit int, note func(r *record, row []byte)) ([]byte, error) {
	for limit > 0 {
		r, err := p.scanner.next()
		if p.ended = errors.Is(err, io.EOF); p.ended {
			break
		} else if err != nil {
			return nil, err
		}
		start := len(out)
		if out, err = p.encodeRecord(out, r); err != nil {
			return nil, err
		}
		if limit -= len(r.raw) + rowOverheadBytes; note != nil && len(out) > start {
			note(r, out[start:])
		}
	}
	if p.options.Progress != nil {
		p.options.Progress(Progress{Rows: p.read, Bytes: p.source.offset, Size: p.source.size})
	}
	return out, cmp.Or(ctx.Err(), p.dates.verdict(p.ended), p.marks.verdict(p.ended))
}

func (p *pass) encodeRecord(out []byte, r *record) ([]byte, error) {
	if p.encoder.isEmpty(r) {
		return out, nil
	}
	if p.read++; p.header.added > 0 && len(r.cells) > p.header.added {
		reason := r.cells[p.header.added-1].text
		p.dates.recall(reason, r.line)
		p.marks.recall(reason, r.line)
	}
	out, fault := p.encoder.encode(out, r)
	if fault != nil {
		if errors.Is(fault, errNotText) {
			return nil, errEncoding(r.line)
		}
		p.rejects.add(r.line, r.raw, fault.Error())
		return out, nil
	}
	if p.good++; p.sql.prepare != "" {
		out = strconv.AppendInt(append(out, p.header.separator), r.line, 10)
	}
	if out = append(out, '\n'); p.encoder.keyColumns == nil {
		return out, nil
	}
	return out, p.repeats.add(p.encoder.key)
}

func (p *pass) flushRejects() error { return p.rejects.flush(p.dates.remark() + p.marks.remark()) }

// send runs the statements that write rows, after some others, and counts the rows written.
func (p *pass) send(ctx context.Context, before string, rows io.Reader, count func() int64) error {
	tag, err := p.conn.PgConn().CopyFrom(ctx, rows, before+p.sql.write)
	switch {
	case err != nil:
	case p.sql.prepare == "":
		p.written += tag.RowsAffected()
	default:
		// Of the rows with one key, only the last goes on from the staging table.
		p.written += count()
	}
	return err
}

// errRefused says that the server has refused some row of a stream.
var errRefused = errors.New("a row was refused")

// stream writes the whole file with one COPY, which the server sorts and packs once.
func (p *pass) stream(ctx context.Context) error {
	rows := &rowStream{ctx: ctx, pass: p}
	err := p.send(ctx, "", rows, func() int64 { return p.good })
	if rows.err == nil && refusalOf(err) != nil {
		return errRefused
	}
	return cmp.Or(rows.err, err)
}

// rowStream encodes the file as COPY asks for it.
type rowStream struct {
	ctx         context.Context
	pass        *pass
	buf, unread []byte
	// err is what the server knows only as the reason for a failed COPY.
	err error
}

func (s *rowStream) Read(into []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.pass.ended {
			return 0, io.EOF
		}
		if s.buf, s.err = s.pass.encode(s.ctx, s.buf[:0], streamBytes, nil); s.err == nil {
			s.err = s.pass.flushRejects()
		}
		if s.err != nil {
			return 0, errors.New("the load was abandoned")
		}
		s.unread = s.buf
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}
