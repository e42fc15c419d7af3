package session

import (
	"io"
	"strconv"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// Client takes what a session's statements produce, as they produce it. What it
// is given is valid only during the call. Errors are not among it: each method
// of Session returns its own.
type Client interface {
	// Columns announces the rows of a statement in a simple query.
	Columns(results []plan.Result, formats Formats)
	// Rows takes part of a result.
	Rows(rows Rows) error
	// Complete ends a statement, Empty a text without one, and Suspended a run of
	// a portal that reached its row limit.
	Complete(tag Tag)
	Empty()
	Suspended()

	Notice(notice *pgerr.Error)
	// SettingChanged reports a setting that drivers keep track of.
	SettingChanged(name, value string)

	// CopyIn asks for COPY data. The reader gives io.EOF only if the client said
	// that the data is whole.
	CopyIn(data *plan.Copy) (io.Reader, error)
	// BeginCopyOut, CopyOut and EndCopyOut send COPY data.
	BeginCopyOut(data *plan.Copy, env *types.Env)
	CopyOut(batch *types.Batch) error
	EndCopyOut()

	// Terminate ends the connection, and tells the client why. Any goroutine may
	// call it.
	Terminate(cause error)
}

// Rows is the rows of Batch from First up to End, and how to write them.
type Rows struct {
	Batch      *types.Batch
	First, End int
	Results    []plan.Result
	Formats    Formats
	Env        *types.Env
}

// The format codes of parameters and result columns.
const (
	TextFormat   int16 = 0
	BinaryFormat int16 = 1
)

// Formats gives the format of each value in a list. With no entry all are text,
// and with one it holds for all.
type Formats []int16

// Of returns the format of value i.
func (f Formats) Of(i int) int16 {
	switch len(f) {
	case 0:
		return TextFormat
	case 1:
		return f[0]
	default:
		return f[i]
	}
}

// check refuses a code that names no format.
func (f Formats) check() error {
	for _, code := range f {
		if code != TextFormat && code != BinaryFormat {
			return pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return nil
}

// Tag is a command tag.
type Tag struct {
	Command string
	// Rows follows the command if Counted.
	Rows    int64
	Counted bool
}

// Append appends the tag as clients see it.
func (t Tag) Append(buf []byte) []byte {
	buf = append(buf, t.Command...)
	if t.Counted {
		buf = strconv.AppendInt(append(buf, ' '), t.Rows, 10)
	}
	return buf
}
