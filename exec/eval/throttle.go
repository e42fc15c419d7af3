package eval

import (
	"slices"

	"cairn/sql/plan"
	"cairn/sql/types"
)

const (
	// BatchBytes is about the most text that a batch should hold.
	BatchBytes = 1 << 20

	throttleFirstRows = 8
	throttleGrowth    = 16
)

// MakesText reports whether any of exprs computes strings, arrays or other values
// whose size is not known beforehand.
func MakesText(exprs ...plan.Expr) (makes bool) {
	for _, e := range exprs {
		plan.WalkExpr(e, func(e plan.Expr) bool {
			switch e := e.(type) {
			case *plan.Call:
				makes = makes || e.Typ.Rep == types.RepText
			case *plan.Subquery:
				makes = makes || e.Typ.Rep == types.RepText
			}
			return !makes
		})
	}
	return makes
}

// Throttle chooses how many rows to work on at once, so that the strings made for
// them come to about BatchBytes. It starts with few, and learns from how much text
// the frame's expressions make between one call of Take and the next.
type Throttle struct {
	// limit is the most rows to take, and taken how many the last call took.
	limit, taken int
	// madeBytes is the frame's count at the last call, which was in this run.
	madeBytes int64
	run       uint64
}

// Take returns how many of so many rows to work on next.
func (t *Throttle) Take(frame *Frame, rows int) int {
	if t.run != frame.run {
		t.run, t.limit = frame.run, throttleFirstRows
	} else {
		rowBytes := (frame.madeBytes-t.madeBytes)/int64(max(t.taken, 1)) + 1
		t.limit = max(1, min(int(BatchBytes/rowBytes), max(t.limit, throttleGrowth*t.taken)))
	}
	t.madeBytes, t.taken = frame.madeBytes, min(rows, t.limit)
	return t.taken
}

// CountText notes the strings of a vector that has just been computed, and returns their size.
func (f *Frame) CountText(v *types.Vector) (bytes int) {
	for _, text := range v.Texts {
		bytes += len(text)
	}
	f.madeBytes += int64(bytes)
	return bytes
}

// throttledPredicate tests rows a few at a time if that makes long strings.
type throttledPredicate struct {
	predicate Predicate
	frame     *Frame
	throttle  Throttle
	passed    types.Selection
}

func (p *throttledPredicate) Select(batch *types.Batch, rows types.Selection) (types.Selection, error) {
	rows = selected(batch, rows)
	count := p.throttle.Take(p.frame, len(rows))
	if count == len(rows) {
		return p.predicate.Select(batch, rows)
	}
	for p.passed = slices.Grow(p.passed[:0], len(rows)); ; count = p.throttle.Take(p.frame, len(rows)) {
		passed, err := p.predicate.Select(batch, rows[:count])
		if p.passed, rows = append(p.passed, passed...), rows[count:]; len(rows) == 0 || err != nil {
			return p.passed, err
		}
	}
}
