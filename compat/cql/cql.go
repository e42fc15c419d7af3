// Package cql accepts the few spellings that are not PostgreSQL's. It blanks
// them out, so that what is left parses, and every byte keeps its offset.
package cql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

// Rewritten is a text in PostgreSQL's grammar, and what was taken out of it.
type Rewritten struct {
	SQL string
	// AllowFiltering has the offset of each ALLOW FILTERING, in order.
	AllowFiltering []int32
	// DescendingKeys tells which fields of a primary key are DESC, by the
	// location that the parser gives the constraint.
	DescendingKeys map[int32][]bool
}

// Rewrite takes the extensions out of any number of statements. It leaves
// errors for the parser to find. The caller has bounded the depth of the text.
func Rewrite(sql string) Rewritten {
	scanned, err := pg.Scan(sql)
	if err != nil {
		return Rewritten{SQL: sql}
	}
	r := rewriter{text: []byte(sql)}
	var statement []*pg.ScanToken
	for _, token := range scanned.GetTokens() {
		switch token.GetToken() {
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
		case semicolon:
			r.statement(statement)
			statement = statement[:0]
		default:
			statement = append(statement, token)
		}
	}
	r.statement(statement)
	r.result.SQL = string(r.text)
	return r.result
}

const (
	semicolon  = pg.Token_ASCII_59
	comma      = pg.Token_ASCII_44
	openParen  = pg.Token_ASCII_40
	closeParen = pg.Token_ASCII_41
)

type rewriter struct {
	text   []byte
	result Rewritten
}

func (r *rewriter) statement(tokens []*pg.ScanToken) {
	if len(tokens) < 3 {
		return
	}
	switch tokens[0].GetToken() {
	case pg.Token_CREATE, pg.Token_ALTER:
		for i := range tokens {
			r.keyDirections(tokens, i)
		}
		// CREATE TABLE AS ends in a query.
		if tokens[0].GetToken() == pg.Token_CREATE && slices.ContainsFunc(tokens, isAs) {
			r.allowFiltering(tokens, len(tokens))
		}
	case pg.Token_COPY:
		if tokens[1].GetToken() == openParen {
			r.allowFiltering(tokens, closing(tokens, 1))
		}
	case pg.Token_SELECT, pg.Token_INSERT, pg.Token_UPDATE, pg.Token_DELETE_P, pg.Token_WITH,
		pg.Token_TABLE, pg.Token_VALUES, pg.Token_EXPLAIN, pg.Token_MERGE, pg.Token_DECLARE, pg.Token_PREPARE, openParen:
		r.allowFiltering(tokens, len(tokens))
	default:
	}
}

func isAs(token *pg.ScanToken) bool { return token.GetToken() == pg.Token_AS }

// allowFiltering takes ALLOW FILTERING from a query that ends before tokens[end].
func (r *rewriter) allowFiltering(tokens []*pg.ScanToken, end int) {
	if end < 3 || !r.isWord(tokens[end-2], "allow") || !r.isWord(tokens[end-1], "filtering") {
		return
	}
	// The words may be a name and its alias. What PostgreSQL accepts keeps its meaning.
	statement := r.text[tokens[0].GetStart():tokens[len(tokens)-1].GetEnd()]
	if _, err := parser.ParseToProtobuf(string(statement)); err == nil {
		return
	}
	r.blank(tokens[end-2])
	r.blank(tokens[end-1])
	r.result.AllowFiltering = append(r.result.AllowFiltering, tokens[end-2].GetStart())
}

// keyDirections takes ASC and DESC from a PRIMARY KEY (...) that starts at tokens[at].
func (r *rewriter) keyDirections(tokens []*pg.ScanToken, at int) {
	if kindAt(tokens, at) != pg.Token_PRIMARY || kindAt(tokens, at+1) != pg.Token_KEY ||
		kindAt(tokens, at+2) != openParen {
		return
	}
	var descending []bool
	for separator := at + 2; separator == at+2 || kindAt(tokens, separator) == comma; {
		separator += 2
		direction := kindAt(tokens, separator)
		descending = append(descending, direction == pg.Token_DESC)
		if direction == pg.Token_ASC || direction == pg.Token_DESC {
			r.blank(tokens[separator])
			separator++
		}
	}
	if kindAt(tokens, at-2) == pg.Token_CONSTRAINT {
		at -= 2
	}
	if r.result.DescendingKeys == nil {
		r.result.DescendingKeys = map[int32][]bool{}
	}
	r.result.DescendingKeys[tokens[at].GetStart()] = descending
}

func (r *rewriter) isWord(token *pg.ScanToken, word string) bool {
	return token.GetToken() == pg.Token_IDENT && strings.EqualFold(string(r.bytes(token)), word)
}

func (r *rewriter) bytes(token *pg.ScanToken) []byte {
	return r.text[token.GetStart():max(token.GetStart(), token.GetEnd())]
}

func (r *rewriter) blank(token *pg.ScanToken) {
	word := r.bytes(token)
	for i := range word {
		word[i] = ' '
	}
}

func kindAt(tokens []*pg.ScanToken, i int) pg.Token {
	if i < 0 || i >= len(tokens) {
		return pg.Token_NUL
	}
	return tokens[i].GetToken()
}

// closing finds the parenthesis that closes tokens[open], or returns 0.
func closing(tokens []*pg.ScanToken, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		if kind := tokens[i].GetToken(); kind == openParen {
			depth++
		} else if kind == closeParen {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return 0
}
