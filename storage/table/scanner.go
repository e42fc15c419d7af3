package table

import (
	"context"
	"slices"

	"cairn/sql/types"
	"cairn/storage/keys"
)

// Scanner reads a view in key order, a batch at a time. The zero value is ready
// to open, and may be opened again and again.
//
// It has a cursor on each layer. Next decides which rows of the cursors' chunks
// make up the batch, from keys alone, and only where layers interleave: a page
// that no other layer touches is not even fetched. Column then decodes just what
// is asked for.
type Scanner struct {
	view    *View
	spans   []keys.Span
	options ScanOptions
	limit   int
	cursors []*cursor // oldest layer first
	// live holds the cursors with rows left in the current span, newest first.
	live []*cursor
	tied []*cursor

	// picks lists the chunk rows that the batch is made of, in key order, while
	// more than one cursor is live. Otherwise only's picked rows are the batch.
	picks []pick
	only  *cursor
	// ops has the operation of each row, if the scan is for a fold.
	ops []int64

	selected []uint16
	slots    [][]uint16
}

// pick names cursor.picked[index].
type pick struct {
	cursor uint16 // position in live
	index  uint16
	// beneath marks an older version of the row before it, which shows through
	// where that is NULL.
	beneath bool
}

// ScanOptions tune a scan.
type ScanOptions struct {
	Reverse bool
	// FirstRows, if not 0, keeps the first batches small for a consumer that may
	// want only so many rows.
	FirstRows int
	// Bounds lets the scan skip pages by their least and greatest values.
	Bounds []Bound
	// Cancel, if not nil, ends a wait for an object store.
	Cancel context.Context

	// forFold keeps deletions, records operations, and leaves the cache alone.
	forFold bool
}

// Open starts a scan of normalized spans, which must not change while it runs.
func (s *Scanner) Open(view *View, spans []keys.Span, options ScanOptions) {
	s.view, s.spans, s.options, s.live = view, spans, options, s.live[:0]
	if s.limit = types.BatchRows; options.FirstRows > 0 {
		s.limit = min(options.FirstRows, s.limit)
	}
	for len(s.cursors) < len(view.layers) {
		s.cursors = append(s.cursors, &cursor{})
	}
	for i, l := range view.layers {
		c := s.cursors[i]
		c.schema, c.layer, c.reverse, c.bounds = view.schema, l, options.Reverse, options.Bounds
		c.page.cache, c.page.err, c.page.trail.cancel = !options.forFold, nil, options.Cancel
	}
}

// Close lets go of the view, so that an idle scanner does not keep its memory.
func (s *Scanner) Close() {
	s.view, s.spans, s.live = nil, nil, s.live[:0]
	for _, c := range s.cursors {
		c.close()
	}
}

func (c *cursor) close() {
	c.layer, c.segments, c.page.segment, c.page.entry, c.page.overflow = nil, nil, nil, nil, nil
	c.page.trail = trail{}
	clear(c.page.groups)
	clear(c.page.keyColumns)
}

// Next moves to the next batch and returns its size, which is 0 at the end.
func (s *Scanner) Next() (rows int, err error) {
	for rows == 0 {
		if len(s.live) == 0 {
			if len(s.spans) == 0 {
				return 0, nil
			}
			s.startSpan()
		}
		s.live = slices.DeleteFunc(s.live, func(c *cursor) bool { return !c.fill(s.limit) })
		rows = s.pickBatch()
		for _, c := range s.cursors[:len(s.view.layers)] {
			if c.page.err != nil {
				return 0, c.page.err
			}
		}
		s.limit = min(4*s.limit, types.BatchRows)
	}
	return rows, nil
}

func (s *Scanner) startSpan() {
	var span keys.Span
	span, s.spans = pop(s.spans, s.options.Reverse)
	var masks []keys.Span
	for _, c := range slices.Backward(s.cursors[:len(s.view.layers)]) {
		c.start(span, masks)
		s.live = append(s.live, c)
		if len(c.layer.masks) > 0 {
			masks = keys.Normalize(slices.Concat(masks, keys.Overlapping(c.layer.masks, span)))
		}
	}
}

// pickBatch takes rows in key order until a chunk runs out or the batch is full.
func (s *Scanner) pickBatch() (rows int) {
	s.picks, s.ops, s.only = s.picks[:0], s.ops[:0], nil
	for _, c := range s.live {
		c.picked = c.picked[:0]
	}
	if len(s.live) == 0 {
		return 0
	}
	if c := s.live[0]; len(s.live) == 1 {
		s.only = c
		return s.take(c, min(c.high-c.low, s.limit))
	}
	// A batch's slots, one for each pick, have to fit a vector.
	for more := true; more && rows < s.limit && len(s.picks)+len(s.live) <= types.BatchRows; {
		first, next := s.leastHeads()
		if next == "" {
			rows += s.takeTied()
		} else {
			c := s.live[first]
			before := len(c.picked)
			taken := s.take(c, min(c.rowsBefore(next), s.limit-rows, types.BatchRows-len(s.picks)))
			for i := range taken {
				s.picks = append(s.picks, pick{cursor: uint16(first), index: uint16(before + i)})
			}
			rows += taken
		}
		more = !slices.ContainsFunc(s.live, func(c *cursor) bool { return c.low == c.high })
	}
	if len(s.picks) > 0 {
		if c := s.live[s.picks[0].cursor]; len(c.picked) == len(s.picks) {
			s.only = c
		}
	}
	return rows
}

// leastHeads returns the live cursor whose next key comes first, and the least
// next key of the others. That is empty if they are the same key.
func (s *Scanner) leastHeads() (first int, next string) {
	least := s.live[0].head()
	for i, c := range s.live[1:] {
		switch head := c.head(); {
		case c.order(head, least) < 0:
			first, least, next = i+1, head, least
		case next == "" || c.order(head, next) < 0:
			next = head
		}
	}
	if next == least {
		s.tied = append(s.tied[:0], s.live[first:]...)
		s.tied = slices.DeleteFunc(s.tied, func(c *cursor) bool { return c.head() != least })
		return first, ""
	}
	return first, next
}

// take picks a cursor's next rows, whose keys no other layer has, and returns
// how many of them are not deletions.
func (s *Scanner) take(c *cursor, rows int) int {
	if c.unwanted {
		// Only here is that safe: a row that another layer has too decides what shows.
		c.skip(rows)
		return 0
	}
	before := len(c.picked)
	if c.reverse {
		for n := range rows {
			c.picked = append(c.picked, uint16(c.high-1-n))
		}
	} else {
		c.picked = append(c.picked, types.AllRows(c.low + rows)[c.low:]...)
	}
	c.skip(rows)
	added := c.picked[before:]
	if s.options.forFold {
		for _, row := range added {
			s.ops = append(s.ops, int64(c.op(int(row))))
		}
	} else if c.mayHaveDeletes() {
		added = slices.DeleteFunc(added, func(row uint16) bool { return c.op(int(row)) == Delete })
		c.picked = c.picked[:before+len(added)]
	}
	return len(added)
}

// takeTied picks the versions that count of a key that several layers have, and
// returns the number of rows that they make.
func (s *Scanner) takeTied() (rows int) {
	combined := Merge
	for i, c := range s.tied {
		if row := c.row(0); combined == Merge {
			op := c.op(row)
			if combined = Merge.over(op); i == 0 {
				combined = op
			}
			if op != Delete || i == 0 && s.options.forFold {
				s.picks = append(s.picks, pick{uint16(slices.Index(s.live, c)), uint16(len(c.picked)), i > 0})
				c.picked, rows = append(c.picked, uint16(row)), 1
			}
		}
		c.skip(1)
	}
	if s.options.forFold {
		s.ops = append(s.ops, int64(combined))
	}
	return rows
}

// warmRows is the largest batch whose decoding mostly waits for memory.
const warmRows = 16

// Expect says that the columns at these positions are about to be decoded.
func (s *Scanner) Expect(positions []int) {
	if c := s.only; c != nil && c.layer.recent == nil && len(c.picked) <= warmRows {
		c.page.warm(positions, c.picked[0])
	}
}

// Column decodes the column at a position of the schema, for the selected rows
// of the batch.
func (s *Scanner) Column(position int, rows types.Selection, out *types.Vector) error {
	out.Reset()
	if s.only == nil {
		return s.mergedColumn(position, rows, out)
	}
	chunkRows := s.only.picked
	if rows != nil {
		s.selected = types.Resize(s.selected, len(rows))
		for i, row := range rows {
			s.selected[i] = chunkRows[row]
		}
		chunkRows = s.selected
	}
	codes, err := s.only.decode(position, chunkRows, out)
	switch {
	case codes == nil:
	case out.Len() == 1:
		out.Shape = types.Constant
	default:
		out.Shape, out.Codes = types.Dictionary, append(out.Codes, codes...)
	}
	return err
}

// mergedColumn decodes each cursor's rows into slots of out, and puts them in
// order with its codes, so that no value is copied twice.
func (s *Scanner) mergedColumn(position int, rows types.Selection, out *types.Vector) error {
	s.slots = types.Resize(s.slots, len(s.live))
	for i, c := range s.live {
		if len(c.picked) == 0 {
			continue
		}
		first := uint16(out.Len())
		codes, err := c.decode(position, c.picked, out)
		if err != nil {
			return err
		}
		if codes == nil {
			codes = types.AllRows(len(c.picked))
		}
		s.slots[i] = types.Resize(s.slots[i], len(codes))
		for index, code := range codes {
			s.slots[i][index] = first + code
		}
	}
	codes := s.selected[:0]
	for _, p := range s.picks {
		if slot := s.slots[p.cursor][p.index]; !p.beneath {
			codes = append(codes, slot)
		} else if newer := &codes[len(codes)-1]; out.SlotIsNull(int(*newer)) {
			*newer = slot
		}
	}
	s.selected, out.Shape = codes, types.Dictionary
	if rows == nil {
		out.Codes = append(out.Codes, codes...)
	}
	for _, row := range rows {
		out.Codes = append(out.Codes, codes[row])
	}
	return nil
}

// Columns decodes every column of the batch into rows, a batch of whole rows.
func (s *Scanner) Columns(rows *types.Batch) error {
	for position, v := range rows.Columns {
		if err := s.Column(position, nil, v); err != nil {
			return err
		}
	}
	return nil
}
