package builtin

import (
	"cmp"
	"context"

	"cairn/sql/budget"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

const (
	// maxTextBytes bounds one string that a function makes.
	maxTextBytes = 256 << 20
	// maxBatchTextBytes bounds the strings that one function makes for one batch,
	// which are all in memory at once.
	maxBatchTextBytes = 4 * maxTextBytes
	// slowTextBytes is the size from which work on one string is worth a check
	// for cancellation.
	slowTextBytes = 64 << 10
	// textCopies allows for the buffers that a string grows in, and is copied to next.
	textCopies = 3
)

// canceled returns the reason if the statement has been cancelled.
func (ctx *Context) canceled() error {
	if ctx.Cancel == nil || ctx.Cancel.Err() == nil {
		return nil
	}
	return context.Cause(ctx.Cancel)
}

func textTooLarge() error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large").
		WithDetail("A string cannot be longer than %d MB.", maxTextBytes>>20)
}

// admitText must agree before a function makes a string of this size.
func (ctx *Context) admitText(bytes int) error {
	ctx.batchTextBytes += bytes
	switch {
	case bytes < slowTextBytes:
		return nil
	case bytes > maxTextBytes:
		return textTooLarge()
	case ctx.batchTextBytes > maxBatchTextBytes:
		return pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large").
			WithDetail("The strings that a function makes for one batch of rows cannot exceed %d MB.", maxBatchTextBytes>>20)
	}
	return cmp.Or(ctx.reachText(ctx.batchTextBytes), ctx.canceled())
}

// growText is for a string that is being built, and has come to this size.
func (ctx *Context) growText(bytes int) error {
	switch {
	case bytes < slowTextBytes:
		return nil
	case bytes > maxTextBytes:
		return textTooLarge()
	}
	return ctx.reachText(bytes)
}

// growArray is growText for an array.
func (ctx *Context) growArray(builder *types.ArrayBuilder) error {
	if err := builder.CheckSize(); err != nil {
		return err
	}
	return ctx.growText(builder.Bytes())
}

func (ctx *Context) reachText(bytes int) error {
	return ctx.Memory.Reach(ctx.Cancel, budget.ComputedValues, textCopies*(ctx.heldTextBytes+bytes))
}

// HoldText counts computed text that stays in use until DropText, or the end of the run.
func (ctx *Context) HoldText(bytes int) error {
	ctx.heldTextBytes += bytes
	return ctx.reachText(0)
}

// DropText undoes HoldText.
func (ctx *Context) DropText(bytes int) { ctx.heldTextBytes -= bytes }

// newText returns an empty buffer with room for this many bytes, to append a
// result to and then freeze.
func (ctx *Context) newText(bytes int) ([]byte, error) {
	if err := ctx.admitText(bytes); err != nil {
		return nil, err
	}
	return ctx.Arena.Alloc(bytes)[:0], nil
}

// joinText returns its arguments as one string.
func (ctx *Context) joinText(parts ...string) (string, error) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	buf, err := ctx.newText(size)
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		buf = append(buf, part...)
	}
	return types.Freeze(buf), nil
}

// keepScratch returns a lasting copy of the scratch buffer, and lets go of the
// buffer if it has grown large.
func (ctx *Context) keepScratch() (string, error) {
	text := types.Freeze(ctx.scratch)
	if len(text) < slowTextBytes {
		return ctx.joinText(text)
	}
	ctx.scratch = nil
	return text, ctx.admitText(len(text))
}

// poller checks for cancellation now and then, in work that is not linear in
// its input.
type poller struct {
	ctx   *Context
	steps int
}

// after accounts for more steps of work.
func (p *poller) after(steps int) error {
	if p.steps += steps + 1; p.steps < slowTextBytes {
		return nil
	}
	p.steps = 0
	return p.ctx.canceled()
}
