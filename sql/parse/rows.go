package parse

import (
	"iter"
	"slices"
	"strings"
)

// Rows is the VALUES list of an INSERT, if it has many rows and each cell is a literal, a
// string with a cast, or NULL. Such a list is data. The parser sees one sample row in its
// place, so one plan serves any number of rows, with NULLs anywhere.
type Rows struct {
	// Count is 0 if the statement has no such list.
	Count   int
	columns []listColumn
	// start and end bound the list in the statement's text.
	start, end int
}

// listColumn is what the cells of a column have in common.
type listColumn struct {
	class byte
	// cast is the name after each string's ::, if they have one.
	cast string
	// sample is a cell of the class, as it was written.
	sample string
}

// Cell is one value of Rows.
type Cell struct {
	// Text is the value, without quotes or escapes, and with its sign.
	Text     string
	Location int32
	Null     bool
}

const (
	// A shorter list runs as quickly with a parameter for each literal.
	minListRows = 4
	// maxListColumns is more than any table has.
	maxListColumns = 2048

	nullClass = '0'
	boolClass = 'b'
	// listMark stands for a list in a key.
	listMark = 'r'
)

// numberClasses goes from narrow to wide.
const numberClasses = string(int4Class) + string(int8Class) + string(numericClass)

// admit reports whether a column can take a cell, and widens it if need be.
func (c *listColumn) admit(cell listColumn) bool {
	switch {
	case cell.class == nullClass:
		return true
	case cell.class == c.class:
		return cell.cast == c.cast
	case c.class == nullClass:
		*c = cell
		return true
	}
	had, has := strings.IndexByte(numberClasses, c.class), strings.IndexByte(numberClasses, cell.class)
	if has > had {
		*c = cell
	}
	return had >= 0 && has >= 0
}

// scanRows fills s.Rows from what follows l's token, and reports whether that is such a list.
func (s *Shape) scanRows(l lexer) bool {
	r := &s.Rows
	r.start = l.skip(l.end, spaceByte)
	if strings.IndexByte(l.sql[r.start:], ')') == strings.LastIndexByte(l.sql[r.start:], ')') {
		return false // most often there is one row, which is not worth reading twice
	}
	rows := 0
	for more := true; more; more = l.take(',') {
		// The guard counts a token for each cell and each comma, at least.
		if rows++; !s.scanRow(&l, rows == 1) || 2*rows*(len(r.columns)+1) > MaxTokens {
			return false
		}
		r.end = l.end
	}
	// A comment could hide a comma.
	if rows >= minListRows && l.next() != commentToken {
		r.Count = rows
	}
	return r.Count > 0
}

func (s *Shape) scanRow(l *lexer, first bool) bool {
	r, column := &s.Rows, 0
	for more := l.take('('); more; more = l.take(',') {
		if first && column < maxListColumns {
			r.columns = append(r.columns, listColumn{class: nullClass, sample: "NULL"})
		}
		if _, cell := s.readCell(l); cell.class == notLiteral || column == len(r.columns) || !r.columns[column].admit(cell) {
			return false
		}
		column++
	}
	return column > 0 && column == len(r.columns) && l.take(')')
}

// take moves past the next token if it is the mark c.
func (l *lexer) take(c byte) bool {
	at := l.skip(l.end, spaceByte)
	if l.at(at) != c {
		return false
	}
	l.start, l.end = at, at+1
	return true
}

// readCell gives the class notLiteral for anything that Rows cannot hold.
func (s *Shape) readCell(l *lexer) (text string, cell listColumn) {
	kind := l.next()
	start := l.start
	switch token := l.text(); {
	case kind == wordToken && strings.EqualFold(token, "null"):
		cell.class = nullClass
	case kind == wordToken && slices.Contains([]string{"true", "false", "TRUE", "FALSE", "True", "False"}, token):
		text, cell.class = token, boolClass
	case token == "-" && l.is(l.end, digitByte):
		kind = l.next()
		_, cell.class = s.read(kind, l.text())
		text = l.sql[start:l.end]
	default:
		text, cell.class = s.read(kind, token)
	}
	if cell.class == stringClass && l.at(l.end) == ':' && l.at(l.end+1) == ':' {
		if l.end += 2; l.next() != wordToken || len(l.text()) > maxNameBytes {
			return "", listColumn{}
		}
		cell.cast = l.text()
	}
	cell.sample = l.sql[start:l.end]
	return text, cell
}

func (r *Rows) appendKey(key []byte) []byte {
	key = append(key, 0, listMark)
	for _, column := range r.columns {
		key = append(append(append(key, column.class), column.cast...), ',')
	}
	return append(key, ')')
}

// Sample returns the text that s was made from with one row in place of Rows, and all else
// where it was. It also gives the location of each cell of that row, or -1 if it is NULL.
func (s *Shape) Sample(sql string) (sample string, locations []int32) {
	r := &s.Rows
	text := append(append(make([]byte, 0, len(sql)), sql[:r.start]...), '(')
	for _, column := range r.columns {
		if locations = append(locations, int32(len(text))); column.class == nullClass {
			locations[len(locations)-1] = -1
		}
		text = append(append(text, column.sample...), ',')
	}
	text[len(text)-1] = ')'
	return string(text) + strings.Repeat(" ", r.end-len(text)) + sql[r.end:], locations
}

// Cells yields the cells of Rows with their columns, row by row, from the text that s was made from.
func (s *Shape) Cells(sql string) iter.Seq2[int, Cell] {
	return func(yield func(int, Cell) bool) {
		l := lexer{sql: sql, end: s.Rows.start}
		for range s.Rows.Count {
			l.take('(')
			for column := range s.Rows.columns {
				text, cell := s.readCell(&l)
				if !yield(column, Cell{Text: text, Location: int32(l.end - len(cell.sample)), Null: cell.class == nullClass}) {
					return
				}
				l.take(',')
			}
			l.take(')')
			l.take(',')
		}
	}
}
