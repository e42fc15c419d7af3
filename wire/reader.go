package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"cairn/sql/budget"
	"cairn/sql/pgerr"
)

const (
	readBufferBytes = 32 << 10
	// maxSmallBytes bounds all that precedes login, and the messages that carry
	// no more than names.
	maxSmallBytes = 10_000
	// maxLargeBytes bounds the messages that carry SQL or parameters.
	maxLargeBytes = 256 << 20
)

// errDisconnected is any failure of the socket. It is not io.EOF, which a
// reader of COPY data would take for the end of a whole file.
var errDisconnected = fatal(pgerr.ConnectionFailure, "connection to client lost")

// reader cuts the client's stream into messages, for pgproto3 to decode. It does
// without pgproto3.Backend, which allocates a message's declared length before
// the bytes arrive, holds each CopyData whole, and cannot read the startup
// packet of an unknown protocol version.
type reader struct {
	in *bufio.Reader
	// unread is what is left of the current message's body.
	unread int
	// memory has a large message, until it has been answered. Waits for it end with life.
	memory budget.Tab
	life   context.Context
}

func newReader(socket io.Reader) reader {
	return reader{in: bufio.NewReaderSize(socket, readBufferBytes)}
}

// next skips the rest of the current message and returns the type of the next.
func (r *reader) next() (byte, error) {
	if _, err := r.in.Discard(r.unread); err != nil {
		return 0, errDisconnected
	}
	kind, err := r.in.ReadByte()
	if err != nil {
		return 0, errDisconnected
	}
	return kind, r.readLength()
}

// startupPacket reads a message of the kind that has no type byte.
func (r *reader) startupPacket() ([]byte, error) {
	if err := r.readLength(); err != nil {
		return nil, err
	}
	if r.unread < 4 || r.unread > maxSmallBytes {
		return nil, fatal(pgerr.ProtocolViolation, "invalid length of startup packet")
	}
	return r.body(maxSmallBytes)
}

func (r *reader) readLength() error {
	field, err := r.take(4)
	if err != nil {
		return err
	}
	length := int(int32(binary.BigEndian.Uint32(field)))
	if length < 4 {
		return fatal(pgerr.ProtocolViolation, "invalid message length")
	}
	r.unread = length - 4
	return nil
}

// body returns the body of the current message, valid until the next read.
func (r *reader) body(limitBytes int) ([]byte, error) {
	size := r.unread
	if size > limitBytes {
		return nil, fatal(pgerr.ProtocolViolation, "invalid message length").
			WithDetail("The message has %d bytes, and the limit for its type is %d.", size, limitBytes)
	}
	if size <= readBufferBytes {
		r.unread = 0
		return r.take(size)
	}
	// Memory follows the bytes that arrive, not the length that was declared.
	var body []byte
	for r.unread > 0 {
		if len(body) == cap(body) {
			more := min(r.unread, max(len(body), readBufferBytes))
			if err := r.memory.Take(r.life, more+more/2, "the message"); err != nil {
				return nil, err
			}
			body = append(make([]byte, 0, len(body)+more), body...)
		}
		n, err := r.readBody(body[len(body):cap(body)])
		if err != nil {
			return nil, err
		}
		body = body[:len(body)+n]
	}
	// Decoding copies it, and so does the key of its plan.
	return body, r.memory.Take(r.life, size+size/2, "the message")
}

// readBody reads some of what is left of the current message.
func (r *reader) readBody(p []byte) (int, error) {
	n, err := r.in.Read(p[:min(len(p), r.unread)])
	r.unread -= n
	if err != nil {
		return n, errDisconnected
	}
	return n, nil
}

func (r *reader) take(n int) ([]byte, error) {
	taken, err := r.in.Peek(n)
	if err != nil {
		return nil, errDisconnected
	}
	_, _ = r.in.Discard(n)
	return taken, nil
}
