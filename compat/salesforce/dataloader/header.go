package dataloader

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxTitleRows is how far down the header may be.
const maxTitleRows = 100

// header is what the top of a file says about its rows.
type header struct {
	separator byte
	// cells are its own, and row is its place among the records.
	cells []cell
	row   int
	line  int64
	// byHabit is set if the file's quotes mean nothing.
	byHabit bool
	// added counts the columns that an error file has before those of its rows.
	added int

	columns []column
	// unnamed lists the cells that have no name above them.
	unnamed []int
	skipped []string
}

// headerReader matches the names of a file to the fields of an object.
type headerReader struct {
	object  *object
	names   nameIndex
	mapping Mapping
}

// find returns the row that looks most like a header, or nil if all are empty.
func (hr headerReader) find(text string) (best *header) {
	var bestScore int
	for _, separator := range []byte(separators) {
		s := scannerOf(text, separator)
		for row := range maxTitleRows {
			r, err := s.next()
			if err != nil {
				break
			}
			score := hr.score(r)
			if !r.isBlank() && (best == nil || score > bestScore) {
				best, bestScore = newHeader(r, row, separator), score
			}
			// One name alone may be a title. Past a whole row of them, any others are data.
			if score == len(r.cells) && score >= min(2, len(hr.object.fields)) {
				return newHeader(r, row, separator)
			}
		}
	}
	return best
}

// read takes the header from the start of a file.
func (hr headerReader) read(text string) (*header, error) {
	h := hr.find(text)
	if h == nil {
		return nil, errors.New("the file is empty; it needs at least a header")
	}
	for _, c := range h.cells {
		if !utf8.ValidString(c.text) || strings.Contains(c.text, "\x00") {
			return nil, errEncoding(h.line)
		}
	}
	return h, hr.match(h)
}

func errEncoding(line int64) error {
	return fmt.Errorf("line %d is not UTF-8 text; name the file's encoding with --encoding, such as --encoding windows-1252", line)
}

// score counts the cells that a header could have.
func (hr headerReader) score(r *record) (score int) {
	for _, c := range r.cells {
		if _, mapped := hr.mapping.targets[fold(c.text)]; mapped || hr.names.find(c.text) != nil || isSystemColumn(c.text) {
			score++
		}
	}
	return score
}

func newHeader(r *record, row int, separator byte) *header {
	h := &header{separator: separator, row: row, line: r.line, byHabit: r.quotesByHabit()}
	if len(r.cells) > len(errorColumns) && r.cells[0].text == errorColumns[0] && r.cells[1].text == errorColumns[1] {
		h.added = len(errorColumns)
		removeGuards(r)
	}
	for _, c := range r.cells {
		h.cells = append(h.cells, cell{strings.Clone(c.text), c.quoted})
	}
	return h
}

func (hr headerReader) match(h *header) error {
	var unknown []string
	for at := h.added; at < len(h.cells); at++ {
		name := h.cells[at].text
		targets, mapped := hr.mapping.targets[fold(name)]
		switch {
		case mapped:
		case strings.TrimSpace(name) == "":
			h.unnamed = append(h.unnamed, at)
		case hr.names.find(name) == nil && !isSystemColumn(name):
			unknown = append(unknown, shown(name))
		default:
			targets = []string{name}
		}
		if err := hr.fill(h, column{cell: at}, targets); err != nil {
			return err
		}
	}
	if unknown != nil {
		return fmt.Errorf("line %d: %s has no field for the column %s (this role sees %s); "+
			"rename the column, map it with --mapping, or leave it out with --skip",
			h.line, hr.object.name, strings.Join(unknown, ", "), namesOf(hr.object.fields))
	}
	for _, c := range hr.mapping.constants {
		if err := hr.fill(h, column{cell: noCell, constant: c.value}, c.targets); err != nil {
			return err
		}
	}
	return hr.checkComplete(h)
}

// fill makes a column the source of the named fields.
func (hr headerReader) fill(h *header, c column, targets []string) error {
	for _, name := range targets {
		found := hr.names.find(name)
		switch {
		case len(found) > 1:
			return fmt.Errorf("the column %s could be any of %s; name it by its field, or use --mapping", shown(name), namesOf(found))
		case found == nil && !isSystemColumn(name):
			return fmt.Errorf("the mapping names %s, which is not a field of %s", shown(name), hr.object.name)
		case found == nil || found[0].generated:
			h.skipped = append(h.skipped, name)
		case h.has(found[0]):
			return fmt.Errorf("line %d: two columns fill %s; remove one, or map it with --mapping", h.line, found[0].name)
		default:
			c.field = found[0]
			h.columns = append(h.columns, c)
		}
	}
	return nil
}

func (h *header) has(f *field) bool {
	return slices.ContainsFunc(h.columns, func(c column) bool { return c.field == f })
}

func (hr headerReader) checkComplete(h *header) error {
	missing := slices.DeleteFunc(slices.Clone(hr.object.fields), func(f *field) bool { return h.has(f) || f.filling || !hr.object.requires(f) })
	switch {
	case len(missing) > 0:
		return fmt.Errorf("line %d: the header lacks %s, which every row of %s needs", h.line, namesOf(missing), hr.object.name)
	case len(h.columns) == 0:
		return fmt.Errorf("line %d: the header names no field of %s that can be written", h.line, hr.object.name)
	}
	return nil
}

// key returns the columns of the object's key, or nil unless the file has them all.
func (h *header) key(o *object) (key []int) {
	if slices.ContainsFunc(o.fields, func(f *field) bool { return f.inKey && !h.has(f) }) {
		return nil
	}
	for i, c := range h.columns {
		if c.field.inKey {
			key = append(key, i)
		}
	}
	return key
}
