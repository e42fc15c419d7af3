package table

import "cairn/storage/page"

// pagesAhead is about as many waits for memory as a processor can overlap.
const pagesAhead = 8

// pageAhead is a page in which a Fetcher is about to search for a key.
type pageAhead struct {
	segment *Segment
	entry   *pageEntry
	index   int
	key     string
	marks   *block
	// row is within rowsPerMark of the key's.
	row int
}

// warmKeys brings into the processor's cache what a search for the first key in each of
// the next pages needs, and returns how many pages that was. It takes each step for all
// of them together, so the waits overlap, also those for an object store.
func (f *Fetcher) warmKeys(segments []*Segment, pending []uint16) int {
	pages := make([]pageAhead, 0, pagesAhead)
	for _, place := range pending[:min(len(pending), 2*pagesAhead)] {
		key := f.keys[place]
		if segments = segmentsFrom(segments, key); len(segments) == 0 || len(pages) == pagesAhead {
			break
		}
		index := segments[0].pageFrom(key)
		if entry := &segments[0].pages[index]; len(pages) == 0 || pages[len(pages)-1].entry != entry {
			pages = append(pages, pageAhead{segment: segments[0], entry: entry, index: index, key: key})
		}
	}
	for i, p := range pages {
		if pages[i].marks = p.segment.cachedMarks[p.index].Load(); pages[i].marks == nil && p.key >= p.entry.first {
			p.segment.expect(p.entry)
		}
	}
	for i, p := range pages {
		if p.marks != nil {
			less := countLess(p.marks.marks.values, p.marks.marks.abbreviate(p.key))
			pages[i].row = min(max(less*rowsPerMark-rowsPerMark/2, 0), p.entry.rows-1)
		}
	}
	f.warming = f.warming[:0]
	for _, p := range pages {
		for i := 0; i < len(f.view.schema.Key) && p.marks != nil; i++ {
			f.warming = p.segment.appendPlace(f.warming, p.entry, f.view.schema, f.view.schema.Key[i].Column, p.row)
		}
	}
	f.cursor.page.decoder.Warm(f.warming)
	return len(pages)
}

// warmHits is warmKeys for the wanted columns of the first hit in each page.
func (f *Fetcher) warmHits(hits []hit) (pages int) {
	f.warming = f.warming[:0]
	for i, h := range hits[:min(len(hits), pagesAhead)] {
		if i > 0 && h.entry() == hits[i-1].entry() {
			continue
		}
		for _, position := range f.positions {
			f.warming = h.segment.appendPlace(f.warming, h.entry(), f.view.schema, position, int(h.row))
		}
		pages++
	}
	f.cursor.page.decoder.Warm(f.warming)
	return pages
}

// appendPlace adds a row of the column at a position of the schema, if that is cached.
func (s *Segment) appendPlace(places []page.Place, entry *pageEntry, schema *Schema, position, row int) []page.Place {
	if number := s.layout.find(schema, position); number >= 0 {
		group, within := entry.locate(1 + number)
		if cached := s.cached[entry.firstBlock+group].Load(); cached != nil {
			return append(places, page.Place{Column: &cached.columns[within], Row: row})
		}
	}
	return places
}
