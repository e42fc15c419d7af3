package parse

import (
	"strings"

	"cairn/sql/pgerr"
)

// The limits on one text, which may hold many statements.
const (
	// MaxTextBytes bounds its length.
	MaxTextBytes = 256 << 20
	// MaxTokens bounds the memory of its trees, at a few hundred bytes a token.
	MaxTokens = 4_000_000
	// MaxDepth bounds how deeply expressions and queries nest or chain. It is
	// about the most terms that a sum can have, and takes 1 MB of C stack.
	MaxDepth = 3500
)

// guard bounds the depth of a text's trees from its tokens alone. pg_query walks
// a tree by recursion in C, where running out of stack ends the process.
//
// Each level of a tree takes a word or an operator. Within a pair of brackets
// these fall into runs, cut by the separators of flat lists: commas, AND, OR and
// the arms of a CASE. A run is no deeper than their number plus its deepest
// bracket. Only set operations and joins chain across separators, so their number
// is added to the deepest run. CASE ... END counts as a pair of brackets.
type guard struct {
	// open has the brackets that enclose the current one.
	open []bracket
	bracket
	// deepest is the bound for the statements that have ended.
	deepest int
	// extended is set by a word without which compat/cql has nothing to do.
	extended bool
	// tokens and bytes count each token once for each copy that the trees have of it.
	tokens, bytes int
	// previous is the last token, and listed the commas of the bracket that it closed.
	previous string
	listed   int
}

type bracket struct {
	isCase bool
	// run and inner are the current run's own levels and its deepest bracket.
	run, inner int
	deepestRun int
	chained    int
	// betweens counts the BETWEENs whose AND, which separates nothing, is to come.
	betweens int
	// In SET (a, b) = value, the tree has a copy of the value for each column.
	// assigns is set after a SET, and mayBeColumns if the bracket starts an item there.
	assigns, mayBeColumns bool
	// copies is how many more the current item has, and outerCopies the whole bracket.
	commas, copies, outerCopies int
}

func errTooDeep() *pgerr.Error {
	return pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
		WithDetail("Expressions, joins and queries can be nested or chained about %d levels deep.", MaxDepth).
		WithHint("Split the statement, or write a long chain as a list.")
}

func errTooLarge() *pgerr.Error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "statement is too large").
		WithDetail("A query string can have at most %d bytes and %d tokens.", MaxTextBytes, MaxTokens).
		WithHint("Send it in parts, or load the rows with COPY.")
}

func (g *guard) check(sql string) error {
	if len(sql) > MaxTextBytes {
		return errTooLarge()
	}
	l := lexer{sql: sql}
	// After a dot or AS, any word is a name.
	nameFollows := false
	for len(g.open) <= MaxDepth {
		kind := l.next()
		if kind == endToken || kind == invalidToken {
			break
		}
		if kind == commentToken {
			continue
		}
		if !g.count(l.text()) {
			return errTooLarge()
		}
		switch {
		case kind == wordToken && !nameFollows:
			nameFollows, g.previous = g.word(l.text()), l.text()
			continue
		case kind == markToken:
			g.mark(sql[l.start])
		case kind == operatorToken:
			g.run++
		}
		nameFollows, g.previous = l.text() == ".", l.text()
	}
	for len(g.open) > 0 {
		g.pop()
	}
	if g.endStatement(); g.deepest > MaxDepth {
		return errTooDeep()
	}
	return nil
}

// count adds a token to the size of the trees, and reports whether that is allowed.
func (g *guard) count(token string) bool {
	if token == "=" && g.previous == ")" {
		g.copies = max(g.copies, g.listed)
	}
	g.tokens, g.bytes = g.tokens+g.weight(), g.bytes+g.weight()*len(token)
	return g.tokens <= MaxTokens && g.bytes <= MaxTextBytes
}

func (b *bracket) weight() int { return (b.outerCopies + 1) * (b.copies + 1) }

// word takes in a word, and reports whether it is AS.
func (g *guard) word(word string) (isAs bool) {
	var lower [len("clustering")]byte
	if len(word) > len(lower) {
		word = ""
	}
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	g.run++
	switch string(lower[:len(word)]) {
	case "as":
		return true
	case "between":
		g.betweens++
	case "and":
		if g.betweens > 0 {
			g.betweens--
		} else {
			g.endRun()
		}
	case "or", "when", "then", "else":
		g.endRun()
	case "union", "intersect", "except", "join":
		g.chained++
		g.endRun()
	case "case":
		g.push(true)
	case "end":
		if g.isCase {
			g.pop()
		}
	case "set":
		g.assigns = true
	case "filtering", "primary", "clustering", "index":
		g.extended = true
	}
	return false
}

func (g *guard) mark(c byte) {
	switch c {
	case '(', '[':
		startsItem := g.assigns && (g.previous == "," || strings.EqualFold(g.previous, "set"))
		g.push(false)
		g.mayBeColumns = startsItem
	case ')', ']':
		if g.closeCases(); len(g.open) > 0 {
			if g.listed = 0; g.mayBeColumns {
				g.listed = g.commas
			}
			g.pop()
		}
	case ',':
		g.closeCases()
		g.endRun()
		g.commas, g.copies = g.commas+1, 0
	case ';':
		if g.closeCases(); len(g.open) == 0 {
			g.endStatement()
		}
	}
}

// closeCases ends each CASE that turns out to have been a column's label.
func (g *guard) closeCases() {
	for g.isCase {
		g.pop()
	}
}

func (g *guard) endRun() {
	g.deepestRun = max(g.deepestRun, g.run+g.inner)
	g.run, g.inner = 0, 0
}

func (g *guard) endStatement() {
	g.endRun()
	g.deepest = max(g.deepest, g.deepestRun+g.chained)
	g.bracket = bracket{}
}

func (g *guard) push(isCase bool) {
	g.open = append(g.open, g.bracket)
	g.bracket = bracket{isCase: isCase, outerCopies: g.weight() - 1}
}

func (g *guard) pop() {
	g.endRun()
	closed := g.bracket
	g.bracket, g.open = g.open[len(g.open)-1], g.open[:len(g.open)-1]
	if closed.isCase {
		// A true CASE has none of these, so they continue the chain around a label.
		g.chained += closed.chained
		closed.chained = 0
	}
	g.inner = max(g.inner, 1+closed.deepestRun+closed.chained)
}
