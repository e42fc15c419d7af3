package wire

import (
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/exec/copydata"
	"cairn/exec/session"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

func copyFormats(data *plan.Copy) (overall byte, columns []uint16) {
	if data.Options.Format == plan.CopyBinary {
		overall = byte(session.BinaryFormat)
	}
	columns = make([]uint16, len(data.Columns))
	for i := range columns {
		columns[i] = uint16(overall)
	}
	return overall, columns
}

// CopyIn implements session.Client.
func (c *conn) CopyIn(data *plan.Copy) (io.Reader, error) {
	overall, columns := copyFormats(data)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: columns})
	return &copyReader{in: &c.in}, c.flush()
}

// copyReader joins the bodies of CopyData messages into one stream.
type copyReader struct {
	in *reader
	// err is how the stream ended.
	err error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for r.err == nil && r.in.unread == 0 {
		r.err = r.advance()
	}
	if r.err != nil {
		return 0, r.err
	}
	var n int
	n, r.err = r.in.readBody(p)
	return n, r.err
}

// advance moves on to the next message, and returns an error if it ends the data.
func (r *copyReader) advance() error {
	kind, err := r.in.next()
	if err != nil || kind == 'd' {
		return err
	}
	if kind != 'c' && kind != 'f' && kind != 'H' && kind != 'S' {
		return fatal(pgerr.ProtocolViolation, "unexpected message type 0x%02X during COPY from stdin", kind)
	}
	body, err := r.in.body(maxSmallBytes)
	switch {
	case err != nil:
		return err
	case kind == 'c':
		return io.EOF
	case kind == 'f':
		var message pgproto3.CopyFail
		if message.Decode(body) != nil {
			return errMalformed
		}
		return pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", message.Message)
	default:
		// Drivers send Flush and Sync without knowing that the statement is a COPY.
		return nil
	}
}

// copyWriter is the state of a COPY TO.
type copyWriter struct {
	rows *copydata.Writer
	// preamble is the header of the binary format until it is sent. Drivers
	// expect it in one message with what follows it.
	preamble []byte
}

// BeginCopyOut implements session.Client.
func (c *conn) BeginCopyOut(data *plan.Copy, env *types.Env) {
	overall, columns := copyFormats(data)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: columns})
	c.copyOut = copyWriter{rows: copydata.NewWriter(data.Options, data.Columns, env)}
	header := c.copyOut.rows.AppendHeader(nil)
	if data.Options.Format == plan.CopyBinary {
		c.copyOut.preamble = header
	} else if len(header) > 0 {
		c.send(&pgproto3.CopyData{Data: header})
	}
}

// CopyOut implements session.Client.
func (c *conn) CopyOut(batch *types.Batch) error {
	c.copyOut.rows.Start(batch)
	for row := range batch.Rows {
		buf := c.begin('d')
		if c.copyOut.preamble != nil {
			buf, c.copyOut.preamble = append(buf, c.copyOut.preamble...), nil
		}
		if err := c.finishRow(c.copyOut.rows.AppendRow(buf, row)); err != nil {
			return err
		}
	}
	return nil
}

// EndCopyOut implements session.Client.
func (c *conn) EndCopyOut() {
	if rest := c.copyOut.rows.AppendTrailer(c.copyOut.preamble); len(rest) > 0 {
		c.send(&pgproto3.CopyData{Data: rest})
	}
	c.send(&pgproto3.CopyDone{})
	c.copyOut = copyWriter{}
}
