package table

import (
	"bytes"
	"sync"

	"cairn/sql/pgerr"
	"cairn/sql/types"
	"cairn/storage/page"
)

// loan is the memory of a block that is read without entering the cache. What is decoded
// from it is copied, so it can be used again. One that is not returned is merely garbage.
type loan struct {
	data  []byte
	group page.Borrowed
	block block
}

var spareLoans = sync.Pool{New: func() any { return new(loan) }}

// maxLoanBytes keeps the block of a very long value from being held on to.
const maxLoanBytes = 8 * page.BlockBytes

func (l *loan) release() {
	if cap(l.data) <= maxLoanBytes {
		spareLoans.Put(l)
	}
}

// cachedBlock returns nil unless the block is in the cache.
func (s *Segment) cachedBlock(number int) *block {
	cached := s.cached[number].Load()
	if cached != nil {
		cached.touch()
	}
	return cached
}

// borrow reads a block as it is stored.
func (s *Segment) borrow(number int, from *trail) (*loan, error) {
	l, _ := spareLoans.Get().(*loan)
	data, err := s.readBlock(l.data[:0], number, from)
	if err == nil && data == nil {
		err = s.malformed(number)
	}
	l.data = data
	return l, err
}

func (s *Segment) malformed(number int) error {
	return pgerr.New(pgerr.DataCorrupted, "block %d of segment %d is missing or malformed", number, s.id)
}

// group returns a group block from the cache, or else from where it is stored. If it does not
// enter the cache, it is on loan until the reader leaves the page.
func (p *pageReader) group(number int) (*block, error) {
	s := p.segment
	if cached := s.cachedBlock(number); cached != nil {
		return cached, nil
	}
	l, err := p.borrow(number)
	if err != nil {
		return nil, err
	}
	// A block of extremes serves every page.
	if number >= s.pageBlocks() || p.admits(number, l) {
		defer l.release()
		return s.cacheGroup(number, bytes.Clone(l.data), nil)
	}
	if l.block.columns, err = l.group.Parse(l.data); err != nil {
		return nil, s.malformed(number)
	}
	p.loans = append(p.loans, l)
	return &l.block, nil
}

// borrow reads nothing once a search has failed, since each attempt may wait out a timeout.
func (p *pageReader) borrow(number int) (*loan, error) {
	if p.err != nil {
		return nil, p.err
	}
	return p.segment.borrow(number, &p.trail)
}

func (p *pageReader) admits(number int, l *loan) bool {
	return p.cache && p.segment.store.cache.admits(&p.segment.misses[number], len(l.data))
}

// cacheGroup parses data, and caches it in place of old, which may be nil.
func (s *Segment) cacheGroup(number int, data []byte, old *block) (*block, error) {
	columns, err := page.ParseGroup(data)
	if err != nil {
		return nil, s.malformed(number)
	}
	loaded := &block{data: types.Freeze(data), columns: columns}
	s.store.cache.replace(&s.cached[number], old, loaded)
	return loaded, nil
}

const (
	// spelledRowsToExpand is about as much work as expanding a block.
	spelledRowsToExpand = 2 * page.MaxRows
	// A read of fewer rows than this counts as so many, since it mostly waits for memory.
	leastSpelledRows = page.MaxRows / 8
)

// spell notes that rows of a coded column are about to be read. A block is cached as it is stored,
// and expanded once that would have paid. Look-ups gain little by it, so they leave a full cache
// its greater number of blocks.
func (p *pageReader) spell(number, rows int) error {
	group, _ := p.entry.locate(number)
	s, coded, blockNumber := p.segment, p.groups[group], p.entry.firstBlock+group
	if !p.cache || s.cached[blockNumber].Load() != coded || rows < leastSpelledRows && !s.store.cache.hasRoom(len(coded.data)) ||
		coded.spelledRows.Add(int32(max(rows, leastSpelledRows))) < spelledRowsToExpand {
		return nil
	}
	data, err := page.Expand(types.Bytes(coded.data))
	if err == nil {
		p.groups[group], err = s.cacheGroup(blockNumber, data, coded)
	}
	return err
}

// longTexts is group for an overflow block. Values point into it, so it is never on loan.
func (p *pageReader) longTexts(number int) (*block, error) {
	s := p.segment
	if cached := s.cachedBlock(number); cached != nil {
		return cached, nil
	}
	l, err := p.borrow(number)
	if err != nil {
		return nil, err
	}
	defer l.release()
	data := l.data
	if cap(data) <= maxLoanBytes {
		data = bytes.Clone(data)
	}
	loaded := &block{data: types.Freeze(data)}
	if p.admits(number, l) {
		s.store.cache.replace(&s.cached[number], nil, loaded)
	}
	return loaded, nil
}

// leave lets go of the page's blocks.
func (p *pageReader) leave() {
	for _, l := range p.loans {
		l.release()
	}
	clear(p.loans)
	clear(p.groups)
	clear(p.keyColumns)
	p.loans, p.keyColumns, p.entry, p.overflow = p.loans[:0], p.keyColumns[:0], nil, nil
}
