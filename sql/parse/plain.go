package parse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
)

// plainParser is a short cut past pg_query, whose tree crosses from C as text and so
// costs more than running a small query. It builds the very same tree for the plainest
// forms of SELECT, INSERT, UPDATE and DELETE, and gives up at any token that it does
// not expect. So pg_query alone says what is an error, and a new form needs no change here.
//
// Giving up ends the tokens, which lets every method run on to its end unchecked.
type plainParser struct {
	lexer
	kind tokenKind
	// symbol is the current token if it is a keyword, in lower case, an operator or a mark.
	symbol string
}

// parsePlain parses one statement, in a text that the guard has passed. It returns nil
// if it gives up.
func parsePlain(sql string) *pg.RawStmt {
	p := plainParser{lexer: lexer{sql: sql}}
	p.advance()
	raw := &pg.RawStmt{Stmt: p.statement()}
	if end := p.location(); p.take(";") {
		raw.StmtLen = end
	}
	if p.kind != endToken {
		return nil
	}
	return raw
}

// notPlainNames has the words that mean something else than a name in some place where a
// name may stand: those that the grammar reserves, and those that it looks out for.
var notPlainNames = func() map[string]string {
	words := map[string]string{}
	for _, word := range slices.Concat(catalog.QuotedKeywords(), strings.Fields(`at by cube day delete escape filter
		format hour insert minute month nulls operator over rollup second set uescape update varying within without year`)) {
		words[word] = word
	}
	return words
}()

const maxKeywordBytes = len("current_timestamp")

func (p *plainParser) advance() {
	for p.kind, p.symbol = p.next(), ""; p.kind == commentToken; {
		p.kind = p.next()
	}
	switch token := p.text(); {
	case p.kind == invalidToken:
		p.giveUp()
	case p.kind == operatorToken || p.kind == markToken:
		p.symbol = token
	case p.kind == wordToken && len(token) <= maxKeywordBytes:
		var lower [maxKeywordBytes]byte
		p.symbol = notPlainNames[string(appendLower(lower[:0], token))]
	}
}

func appendLower(to []byte, word string) []byte {
	for _, c := range []byte(word) {
		to = append(to, byte(lowerASCII(rune(c))))
	}
	return to
}

func (p *plainParser) giveUp() { p.kind, p.symbol = invalidToken, "" }

func (p *plainParser) location() int32 { return int32(p.start) }

func (p *plainParser) take(symbol string) bool {
	if p.symbol != symbol {
		return false
	}
	p.advance()
	return true
}

func (p *plainParser) expect(symbol string) {
	if !p.take(symbol) {
		p.giveUp()
	}
}

func (p *plainParser) atName() bool {
	return p.kind == wordToken && p.symbol == "" || p.kind == opaqueToken && p.sql[p.start] == '"'
}

// name returns a copy, since a name may last as long as a plan or a table.
func (p *plainParser) name() (name string) {
	switch token := p.text(); {
	case !p.atName() || len(token) > maxNameBytes || token == `""`:
		p.giveUp()
		return ""
	case p.kind == wordToken:
		var lower [maxNameBytes]byte
		name = string(appendLower(lower[:0], token))
	default:
		name = unquote(token)
	}
	p.advance()
	return name
}

// unquote copies what is between a token's quotes.
func unquote(token string) string {
	quote, body := token[:1], token[1:len(token)-1]
	if strings.Contains(body, quote) {
		return strings.ReplaceAll(body, quote+quote, quote)
	}
	return strings.Clone(body)
}

// alias returns the name that follows, with or without AS, or "".
func (p *plainParser) alias() string {
	if p.take("as") || p.atName() {
		return p.name()
	}
	return ""
}

// list reads items that commas separate.
func (p *plainParser) list(item func() *pg.Node) []*pg.Node {
	var few [8]*pg.Node
	items := append(few[:0], item())
	for p.take(",") {
		items = append(items, item())
	}
	return append(make([]*pg.Node, 0, len(items)), items...)
}

func (p *plainParser) enclosedList(item func() *pg.Node) []*pg.Node {
	p.expect("(")
	items := p.list(item)
	p.expect(")")
	return items
}

// after returns the expression after a keyword, or nil if the keyword does not come.
func (p *plainParser) after(keyword string) *pg.Node {
	if !p.take(keyword) {
		return nil
	}
	return p.expr()
}

// cell is a node, the case of its oneof, and the message in that, in one allocation.
type cell[Case, Message any] struct {
	node    pg.Node
	oneof   Case
	message Message
}
