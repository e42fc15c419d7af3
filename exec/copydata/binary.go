package copydata

import (
	"encoding/binary"
	"errors"
	"io"

	"cairn/sql/types"
)

// The binary format, in which all numbers are big-endian:
//
//	header   signature, flags (4), size of the extension (4), extension
//	row      field count (2), then for each field its size (4) and its bytes
//	trailer  a field count of -1
const (
	binarySignature = "PGCOPY\n\xff\r\n\x00"
	countBytes      = 2
	sizeBytes       = 4
	trailerCount    = -1
	nullSize        = -1

	// A reader must understand every flag in the upper half.
	criticalFlagsShift = 16
	withOIDsFlag       = 1 << criticalFlagsShift
)

func readCount(s string) int { return int(int16(binary.BigEndian.Uint16(types.Bytes(s)))) }
func readSize(s string) int  { return int(int32(binary.BigEndian.Uint32(types.Bytes(s)))) }

func (s *Splitter) readBinaryHeader() error {
	const badSignature = "COPY file signature not recognized"
	signature, err := s.takeHeaderBytes(len(binarySignature), badSignature)
	if err != nil {
		return err
	}
	if signature != binarySignature {
		return badFormat(badSignature)
	}
	flags, err := s.takeHeaderBytes(sizeBytes, "invalid COPY file header (missing flags)")
	switch {
	case err != nil:
		return err
	case readSize(flags)&withOIDsFlag != 0:
		return badFormat("invalid COPY file header (WITH OIDS)")
	case readSize(flags)>>criticalFlagsShift != 0:
		return badFormat("unrecognized critical flags in COPY file header")
	}
	return s.skipHeaderExtension()
}

func (s *Splitter) skipHeaderExtension() error {
	const noLength = "invalid COPY file header (missing length)"
	size, err := s.takeHeaderBytes(sizeBytes, noLength)
	if err != nil {
		return err
	}
	if readSize(size) < 0 {
		return badFormat(noLength)
	}
	for left := readSize(size); left > 0 && err == nil; left -= firstBufferBytes {
		_, err = s.takeHeaderBytes(min(left, firstBufferBytes), "invalid COPY file header (wrong length)")
	}
	return err
}

// takeHeaderBytes returns the next n bytes, or the complaint if there are fewer.
func (s *Splitter) takeHeaderBytes(n int, complaint string) (string, error) {
	for len(s.data)-s.pos < n {
		if s.atEOF() {
			return "", badFormat("%s", complaint)
		}
		if s.readErr != nil {
			return "", s.readErr
		}
		if err := s.refill(); err != nil {
			return "", err
		}
	}
	s.pos += n
	return s.data[s.pos-n : s.pos], nil
}

// nextTuple takes one binary row from the buffer.
func (s *Splitter) nextTuple() (rowSpan, error) {
	row := rowSpan{line: s.line + 1, start: int32(s.pos)}
	if s.damaged {
		return row, io.EOF
	}
	rest := s.data[s.pos:]
	if len(rest) < countBytes || rest == "\xff\xff" {
		// The trailer is optional.
		return row, s.starved(row.line)
	}
	switch count := readCount(rest); {
	case count == trailerCount:
		return row, withContext(badFormat("received copy data after EOF marker"), LineContext(s.table, row.line))
	case count != len(s.columns):
		return row, withContext(badFormat("row field count is %d, expected %d", count, len(s.columns)), LineContext(s.table, row.line))
	}
	rest = rest[countBytes:]
	for range s.columns {
		_, after, err := cutBinaryField(rest)
		if err == nil {
			rest = after
			continue
		}
		if errors.Is(err, errTruncated) && !s.atEOF() {
			return row, s.starved(row.line)
		}
		// A bad value in an earlier field would come first, so the parser is left
		// to find this fault again.
		s.damaged, rest = true, rest[min(sizeBytes, len(rest)):]
		break
	}
	s.pos, s.line = len(s.data)-len(rest), row.line
	row.end = int32(s.pos)
	return row, nil
}

var errTruncated = badFormat("unexpected EOF in COPY data")

// cutBinaryField reads the field at the start of s.
func cutBinaryField(s string) (value field, rest string, err error) {
	if len(s) < sizeBytes {
		return value, "", errTruncated
	}
	switch size, s := readSize(s), s[sizeBytes:]; {
	case size == nullSize:
		return field{null: true}, s, nil
	case size < 0:
		return value, "", badFormat("invalid field size")
	case size > MaxRowBytes:
		return value, "", rowTooLong()
	case size > len(s):
		return value, "", errTruncated
	default:
		return field{text: s[:size]}, s[size:], nil
	}
}

func (p *Parser) parseTuple(row string, line int64) error {
	rest := row[countBytes:]
	for i := range p.columns {
		value, after, err := cutBinaryField(rest)
		if err == nil && !value.null {
			out := p.slotFor(i)
			err = out.Type.ParseBinary(p.env, value.text, out)
		}
		if err != nil {
			return withContext(err, p.columnContext(line, i, ""))
		}
		rest = after
	}
	return nil
}

func appendCount(buf []byte, count int) []byte {
	return binary.BigEndian.AppendUint16(buf, uint16(count))
}

func appendBinaryHeader(buf []byte) []byte {
	var flagsAndExtension [2 * sizeBytes]byte
	return append(append(buf, binarySignature...), flagsAndExtension[:]...)
}

func (w *Writer) appendTuple(buf []byte, row int) []byte {
	buf = appendCount(buf, len(w.columns))
	for i := 0; i < len(w.columns); {
		if nulls := w.nullRuns.At(row, i); nulls > 0 {
			buf, i = append(buf, w.nulls[:nulls*sizeBytes]...), i+nulls
			continue
		}
		start := len(buf)
		buf = w.columns[i].Type.AppendBinary(w.env, append(buf, 0, 0, 0, 0), w.batch.Columns[i], row)
		binary.BigEndian.PutUint32(buf[start:], uint32(len(buf)-start-sizeBytes))
		i++
	}
	return buf
}
