package cql

import pg "github.com/pganalyze/pg_query_go/v6"

// Key is a list of columns, as in (a, b), c DESC.
type Key struct {
	Fields []Field
	// PartitionFields is how many of the first are in parentheses.
	PartitionFields int
	// Location is that of the clause.
	Location int32
}

// Field is a column of a Key.
type Field struct {
	Name string
	// Directed is set if ASC or DESC follows the name.
	Directed, Desc bool
	Location       int32
}

// ParseKey reads a key without its outer parentheses, as the option "key" has it. The
// key has no locations.
func ParseKey(text string) (key Key, ok bool) {
	s, ok := scan(text)
	if !ok {
		return key, false
	}
	list := s.readKey(0)
	for i := range list.Fields {
		list.Fields[i].Location = -1
	}
	list.Location = -1
	return list.Key, list.whole && list.next == len(s.tokens)
}

// keyReader reads a Key from the tokens of a statement.
type keyReader struct {
	Key
	s *statement
	// next is the token after the key if that is whole, and otherwise the one at fault.
	next  int
	whole bool
	// foreign lists the tokens that PostgreSQL's lists of columns do not have.
	foreign []int
}

func (s *statement) readKey(at int) *keyReader {
	r := &keyReader{s: s, next: at}
	if r.acceptForeign(openParen) {
		if !r.readFields() || !r.acceptForeign(closeParen) {
			return r
		}
		if r.PartitionFields = len(r.Fields); !r.accept(comma) {
			r.whole = true
			return r
		}
	}
	r.whole = r.readFields()
	return r
}

// readClause reads the key of a clause that starts at one token, and whose parentheses
// open at another.
func (s *statement) readClause(start, open int) *keyReader {
	if s.kind(open) != openParen {
		return &keyReader{next: open}
	}
	r := s.readKey(open + 1)
	r.Location, r.whole = s.tokens[start].GetStart(), r.whole && r.accept(closeParen)
	return r
}

func (r *keyReader) readFields() bool {
	for {
		name, ok := r.s.name(r.next)
		if !ok {
			return false
		}
		field := Field{Name: name, Location: r.s.tokens[r.next].GetStart()}
		r.next++
		field.Desc = r.acceptForeign(pg.Token_DESC)
		field.Directed = field.Desc || r.acceptForeign(pg.Token_ASC)
		if r.Fields = append(r.Fields, field); !r.accept(comma) {
			return true
		}
	}
}

func (r *keyReader) accept(kind pg.Token) bool {
	if r.s.kind(r.next) != kind {
		return false
	}
	r.next++
	return true
}

func (r *keyReader) acceptForeign(kind pg.Token) bool {
	accepted := r.accept(kind)
	if accepted {
		r.foreign = append(r.foreign, r.next-1)
	}
	return accepted
}

// name leaves it to the parser to say what may be a column's name, and to fold it.
func (s *statement) name(at int) (name string, ok bool) {
	if at >= len(s.tokens) {
		return "", false
	}
	tree, err := pg.Parse("TABLE " + string(s.bytes(s.tokens[at])))
	if err != nil {
		return "", false
	}
	return tree.GetStmts()[0].GetStmt().GetSelectStmt().GetFromClause()[0].GetRangeVar().GetRelname(), true
}

// takeFromConstraints takes directions and inner parentheses from each PRIMARY KEY (…).
func (s *statement) takeFromConstraints() error {
	for at := range s.tokens {
		if !s.has(at, pg.Token_PRIMARY, pg.Token_KEY, openParen) {
			continue
		}
		start := at
		if s.kind(at-2) == pg.Token_CONSTRAINT {
			start -= 2
		}
		list := s.readClause(start, at+2)
		if len(list.foreign) == 0 {
			continue
		}
		if !list.whole {
			return s.syntaxError(list.next)
		}
		for _, foreign := range list.foreign {
			s.blank(foreign)
		}
		if s.found.Keys == nil {
			s.found.Keys = map[int32]Key{}
		}
		s.found.Keys[list.Location] = list.Key
	}
	return nil
}

// takeClustering takes WITH CLUSTERING ORDER BY (…), which follows a parenthesis.
func (s *statement) takeClustering() error {
	for with := range s.tokens {
		if !s.has(with-1, closeParen, pg.Token_WITH) || !s.isWord(with+1, "clustering") || s.kind(with+2) != pg.Token_ORDER {
			continue
		}
		if s.kind(with+3) != pg.Token_BY {
			return s.syntaxError(with + 3)
		}
		if s.has(with+4, openParen, openParen) {
			return s.syntaxError(with + 5)
		}
		list := s.readClause(with+1, with+4)
		if !list.whole {
			return s.syntaxError(list.next)
		}
		s.found.Clustering = &list.Key
		s.remove(with, list.next)
		break
	}
	return nil
}

// takeViewKey takes the PRIMARY KEY (…) that follows a query.
func (s *statement) takeViewKey() error {
	start := s.find(pg.Token_PRIMARY, pg.Token_KEY)
	if start < 0 || s.kind(start-1) == pg.Token_AS {
		return nil
	}
	list := s.readClause(start, start+2)
	if !list.whole || list.next != s.queryEnd() && !s.isWord(list.next, "allow") {
		return s.syntaxError(list.next)
	}
	s.found.ViewKey = &list.Key
	s.remove(start, list.next)
	return nil
}

// takeLocalIndex takes the inner parentheses from ((a, b), c). Anything else that
// starts so is an expression, and is left alone.
func (s *statement) takeLocalIndex() {
	open := s.find(openParen) + 1
	if open == 0 {
		return
	}
	list := s.readClause(open, open)
	if list.whole && len(list.foreign) == 0 && s.kind(list.next) == comma {
		s.found.LocalIndex = &list.Key
		// PostgreSQL takes one column in parentheses, and reports on it as an expression.
		if len(list.Fields) > 1 {
			s.blank(open)
			s.blank(list.next - 1)
		}
	}
}
