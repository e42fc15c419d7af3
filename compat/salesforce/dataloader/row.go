package dataloader

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// noCell is the cell of a column that a mapping fills with a constant.
const noCell = -1

// column is a field, and where a record has its value.
type column struct {
	field    *field
	cell     int
	constant string

	required bool
	// textual is set if spaces and emptiness can be part of a value.
	textual bool
	// spelling is nil if the type itself reads all that it should.
	spelling interface {
		read(text string, line int64) (string, error)
	}
	// A text of at most safeBytes needs no check. value has the last one checked.
	safeBytes int
	value     *types.Vector
}

// rowEncoder checks records and writes them as COPY's csv, under the file's own separator.
// The checks are the server's own, so it has only constraints left to refuse a row for.
type rowEncoder struct {
	*header
	env *types.Env
	// keyColumns is nil if rows cannot be told apart, and key is that of the last good row.
	keyColumns []int
	key        []byte
}

func newRowEncoder(o *object, h *header, env *types.Env, dates, marks *convention) *rowEncoder {
	for i := range h.columns {
		c := &h.columns[i]
		t := c.field.typ
		c.required, c.value = o.requires(c.field), types.NewVector(t)
		switch {
		case t.Is(types.Date), t.Is(types.Timestamptz):
			c.spelling = &timeReader{order: dates, dayOnly: t.Is(types.Date)}
		case t.Is(types.Timestamp):
			c.spelling = &timeReader{order: dates, zone: env.Zone}
		case t.Category == types.CategoryNumeric:
			// Where commas separate cells, fractions have a point, as Salesforce's tools write them.
			scale, fixed := types.Scale(t)
			c.spelling = &numberReader{marks: marks, standard: h.separator == ',' && (!fixed || scale > 0), whole: t.Rep == types.RepInt}
		case t.IsLookup():
		default:
			c.textual = t.Category == types.CategoryString || t.Is(types.Bytea)
			if plain := t.Underlying(); !c.field.inKey && (plain.Is(types.Text) || plain.Is(types.Varchar)) {
				c.safeBytes = math.MaxInt
				if length, limited := types.MaxCharacters(plain); limited {
					c.safeBytes = int(length)
				}
			}
		}
	}
	return &rowEncoder{header: h, env: env, keyColumns: h.key(o)}
}

// errNotText ends a load, since the rest of the file would be misread too.
var errNotText = errors.New("the record is not UTF-8")

// isEmpty reports whether a record is only a gap between rows.
func (e *rowEncoder) isEmpty(r *record) bool {
	if len(r.cells) > e.added && r.cells[e.added].text != "" {
		return false
	}
	own := record{cells: r.cells[min(e.added, len(r.cells)-1):]}
	return own.isBlank() && (r.plain || e.byHabit)
}

// encode appends a row without its line end, or says why the record is bad.
func (e *rowEncoder) encode(out []byte, r *record) (_ []byte, err error) {
	if err := e.checkShape(r); err != nil {
		return out, err
	}
	if e.added > 0 {
		removeGuards(r)
	}
	start := len(out)
	// Later cells are read even after a bad one, since they may settle a convention.
	for i := range e.columns {
		if i > 0 {
			out = append(out, e.separator)
		}
		var fault error
		if out, fault = e.encodeCell(out, &e.columns[i], r); fault != nil && err == nil {
			err = fmt.Errorf("%s: %s", e.columns[i].field.name, reasonOf(fault))
		}
	}
	if err != nil {
		return out[:start], err
	}
	e.key = e.key[:0]
	for _, i := range e.keyColumns {
		e.key = types.AppendKey(e.key, e.columns[i].value, 0, types.Order{})
	}
	return out, nil
}

func (e *rowEncoder) checkShape(r *record) error {
	switch {
	case !utf8.ValidString(r.raw):
		return errNotText
	case strings.IndexByte(r.raw, 0) >= 0:
		return errors.New("the row holds a NUL character, which text cannot")
	case r.broken:
		return errors.New(`a quoted cell is not closed, or holds a quote that is not doubled ("")`)
	case len(r.cells) > len(e.cells) || len(r.cells) < len(e.cells) && !e.lacksOnlyUnnamed(r):
		return fmt.Errorf("the row has %d cells and the header has %d", len(r.cells)-e.added, len(e.cells)-e.added)
	case e.isTotal(r):
		return errors.New("the row looks like a total of the others; if it is data, load it from this file")
	}
	for _, at := range e.unnamed {
		if at < len(r.cells) && r.cells[at].text != "" {
			return fmt.Errorf("column %d holds %s but has no name in the header", at+1-e.added, shown(r.cells[at].text))
		}
	}
	return nil
}

func (e *rowEncoder) lacksOnlyUnnamed(r *record) bool {
	first := len(e.unnamed) - (len(e.cells) - len(r.cells))
	return first >= 0 && e.unnamed[first] == len(r.cells)
}

// isTotal reports whether a record is the word "Total" and nothing else but numbers.
func (e *rowEncoder) isTotal(r *record) bool {
	if first := r.cells[0]; !namesTotal(first.text) || e.added > 0 || e.isLiteral(first, r) {
		return false
	}
	holds := func(numbers bool) bool {
		return slices.ContainsFunc(e.columns, func(c column) bool {
			return c.cell > 0 && r.cells[c.cell].text != "" && (c.field.typ.Category == types.CategoryNumeric) == numbers
		})
	}
	return holds(true) && !holds(false)
}

// isLiteral reports whether a cell is quoted in order to be taken as it stands.
func (e *rowEncoder) isLiteral(c cell, r *record) bool {
	return c.quoted && !e.byHabit && !r.quotesByHabit()
}

func (e *rowEncoder) encodeCell(out []byte, c *column, r *record) (_ []byte, err error) {
	given := cell{text: c.constant}
	if c.cell != noCell {
		given = r.cells[c.cell]
	}
	text := given.text
	if !c.textual {
		text = strings.TrimSpace(text)
	}
	if isNull(text) && (!c.textual || !e.isLiteral(given, r)) {
		if c.required {
			return out, errors.New("a value is required")
		}
		return out, nil
	}
	if c.spelling != nil {
		if text, err = c.spelling.read(text, r.line); err != nil {
			return out, err
		}
	}
	if len(text) > c.safeBytes || !c.textual || c.field.inKey {
		c.value.Reset()
		err = c.value.Type.ParseText(e.env, text, c.value)
	}
	// Bare, a line of \. would end the COPY.
	if c.spelling != nil || r.plain && c.cell != noCell && text != `\.` {
		return append(out, text...), err
	}
	return appendQuoted(out, text), err
}

func removeGuards(r *record) {
	for i := range r.cells {
		r.cells[i].text = unguard(r.cells[i].text)
	}
}

// reasonOf puts an error on one line.
func reasonOf(err error) string {
	if known, ok := errors.AsType[*pgerr.Error](err); ok {
		return withDetail(known.Message, known.Detail)
	}
	return err.Error()
}

func withDetail(message, detail string) string {
	const maxBytes = 500
	if detail != "" {
		message += ". " + detail
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(message[:min(len(message), maxBytes)], "")), " ")
}
