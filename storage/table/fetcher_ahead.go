package table

import "cairn/storage/page"

// pagesAhead is about as many waits for memory as a processor can overlap.
const pagesAhead = 8

// lookAhead readies the pages in which a Fetcher is about to search for scattered keys.
type lookAhead struct {
	pages  [pagesAhead]pageAhead
	places []page.Place
}

type pageAhead struct {
	segment *Segment
	entry   *pageEntry
	index   int
	key     string
	marks   *block
	// row is within rowsPerMark of the key's.
	row int
}

// warmAhead brings into the processor's cache what the first key in each of the next
// pages needs, and returns how many pages that was. It takes each step for all of them
// together, so the waits for memory overlap. Blocks that are not cached are passed over.
func (f *Fetcher) warmAhead(segments []*Segment, pending []uint16) int {
	pages := f.ahead.pages[:0]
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
		pages[i].marks = p.segment.cachedMarks[p.index].Load()
	}
	for i, p := range pages {
		if p.marks != nil {
			less := countLess(p.marks.marks.values, p.marks.marks.abbreviate(p.key))
			pages[i].row = min(max(less*rowsPerMark-rowsPerMark/2, 0), p.entry.rows-1)
		}
	}
	places := f.ahead.places[:0]
	for _, p := range pages {
		if p.marks == nil {
			continue
		}
		for _, field := range f.view.schema.Key {
			places = p.segment.appendPlace(places, p.entry, f.view.schema, field.Column, p.row)
		}
		for _, position := range f.positions {
			places = p.segment.appendPlace(places, p.entry, f.view.schema, position, p.row)
		}
	}
	f.cursor.page.decoder.Warm(places)
	f.ahead.places = places
	clear(pages)
	return len(pages)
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
