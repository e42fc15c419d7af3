package session

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// allRows is a count with no limit. The parser gives it for ALL.
const allRows = math.MaxInt64

// rowVisitor takes the rows of a batch from first up to end.
type rowVisitor func(batch *types.Batch, first, end int) error

// forward moves a portal over up to limit rows, and counts them. visit may be nil.
func (s *Session) forward(p *portal, limit int64, visit rowVisitor) (count int64, err error) {
	for count < limit && !p.atEnd {
		batch, first, err := s.upcoming(p)
		if err != nil {
			return count, err
		}
		if p.atEnd = batch == nil; p.atEnd {
			break
		}
		rows := min(int64(batch.Rows-first), limit-count)
		if visit != nil {
			if err := visit(batch, first, first+int(rows)); err != nil {
				return count, err
			}
		}
		p.position, count = p.position+rows, count+rows
	}
	return count, nil
}

// upcoming returns a batch that has the row after a portal's position, and its
// place there, or nil at the end.
func (s *Session) upcoming(p *portal) (batch *types.Batch, at int, err error) {
	if p.spool != nil && p.position < p.spool.end {
		if err := s.interrupts.check(); err != nil {
			return nil, 0, err
		}
		return p.spool.read(p.position)
	}
	if p.batch == nil || p.position >= p.batchFirst+int64(p.batch.Rows) {
		if p.batch, err = s.next(p); p.batch == nil || err != nil {
			return nil, 0, err
		}
		if p.batchFirst = p.position; p.spool != nil {
			err = p.spool.add(p.batch, 0, p.batch.Rows)
		}
	}
	return p.batch, int(p.position - p.batchFirst), err
}

// current is the number of the row that a portal is on, from 1. It is 0 before
// the first, and one more than the last past that.
func (p *portal) current() int64 { return p.position + types.Truth(p.atEnd) }

var errForwardOnly = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	WithHint("Declare it with SCROLL option to enable backward scan.")

// backward is forward in the other direction.
func (s *Session) backward(p *portal, limit int64, visit rowVisitor) (count int64, err error) {
	if !p.scrolls {
		return 0, errForwardOnly
	}
	from := p.current()
	if limit == 0 || from == 0 {
		return 0, nil
	}
	if p.spool == nil {
		if err := s.replay(p); err != nil {
			return 0, err
		}
	}
	count = min(limit, from-1)
	for i := int64(0); i < count && visit != nil; i++ {
		batch, at, err := p.spool.read(from - 2 - i)
		if err == nil {
			err = s.interrupts.check()
		}
		if err == nil {
			err = visit(batch, at, at+1)
		}
		if err != nil {
			return i, err
		}
	}
	p.position, p.atEnd = max(from-limit, 0), false
	return count, nil
}

// replay runs a cursor's query again up to its position, this time keeping the
// rows. Most cursors never turn back, and so never pay for that.
func (s *Session) replay(p *portal) error {
	position := p.position
	p.closeExecutor()
	p.spool, p.batch, p.position, p.atEnd = s.newSpool(p.spooled(), 0), nil, 0, false
	if err := p.open(); err != nil {
		return err
	}
	_, err := s.forward(p, position, nil)
	return err
}

// seek moves a portal by a number of rows, unseen, in either direction.
func (s *Session) seek(p *portal, rows int64) (err error) {
	if rows < 0 {
		_, err = s.backward(p, -rows, nil)
	} else {
		_, err = s.forward(p, rows, nil)
	}
	return err
}

// scroll moves a portal as FETCH does, and counts the rows that it shows to visit.
func (s *Session) scroll(p *portal, direction pg.FetchDirection, count int64, visit rowVisitor) (int64, error) {
	if direction == pg.FetchDirection_FETCH_BACKWARD {
		count = -count
	}
	step := s.forward
	if count < 0 {
		step = s.backward
	}
	var skip int64
	switch onRow := p.position > 0 && !p.atEnd; {
	case direction == pg.FetchDirection_FETCH_ABSOLUTE && count == 0, count == -allRows && visit == nil:
		passed := max(p.current()-1, 0)
		if count == 0 {
			passed = 0
		}
		return passed, s.seek(p, -p.current())
	case direction == pg.FetchDirection_FETCH_ABSOLUTE && count > 0:
		if p.atEnd && count > p.position {
			return 0, nil
		}
		skip = count - 1 - p.current()
	case direction == pg.FetchDirection_FETCH_ABSOLUTE:
		if err := s.seek(p, allRows); err != nil {
			return 0, err
		}
		skip = count + 1
	case count == 0 && (visit == nil || !onRow):
		return types.Truth(onRow), nil
	case count == 0:
		skip = -1
	case direction == pg.FetchDirection_FETCH_RELATIVE:
		skip = count - 1 + 2*types.Truth(count < 0)
	default:
		return step(p, max(count, -count), visit)
	}
	if err := s.seek(p, skip); err != nil {
		return 0, err
	}
	return step(p, 1, visit)
}
