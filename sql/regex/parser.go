package regex

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxRepeat  = 255
	maxNesting = 1000
)

const (
	badEscape      = `invalid escape \ sequence`
	badBrackets    = "brackets [] not balanced"
	badParentheses = "parentheses () not balanced"
	badCount       = "invalid repetition count(s)"
	badQuantifier  = "quantifier operand invalid"
	badRange       = "invalid character range"
	badReference   = "invalid backreference number"
)

// parser reads a pattern. Its first error empties the input, which ends every loop.
type parser struct {
	Options
	rest string
	err  error
	// groups is nil for one that is still open.
	groups      []*node
	lookarounds int
	depth       int
	// inLookaround is set where parentheses do not capture.
	inLookaround bool
}

func (p *parser) fail(err error) {
	if p.rest = ""; p.err == nil {
		p.err = err
	}
}

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	char, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return char
}

func (p *parser) startsWithDigit() bool { return p.rest != "" && isDigit(rune(p.rest[0])) }

// skip passes over comments, and white space if that is ignored.
func (p *parser) skip() {
	for {
		if p.Expanded {
			p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
		}
		switch {
		case p.Expanded && p.accept("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case p.accept("(?#"):
			_, p.rest, _ = strings.Cut(p.rest, ")")
		default:
			return
		}
	}
}

func (p *parser) pattern() *node {
	if p.Literal = p.Literal || p.accept("***="); !p.Literal {
		p.accept("***:")
		p.embeddedOptions()
	}
	if p.Literal {
		var chars []*node
		for _, char := range p.rest {
			chars = append(chars, p.literal(char))
		}
		return sequenceOf(chars)
	}
	root := p.choice()
	if p.rest != "" {
		p.fail(invalid(badParentheses))
	}
	return root
}

func (p *parser) embeddedOptions() {
	if len(p.rest) < 3 || p.rest[2]|0x20-'a' >= 26 || !p.accept("(?") {
		return
	}
	for p.err == nil && !p.accept(")") {
		if known, err := p.Set(p.next()); err != nil {
			p.fail(err)
		} else if !known {
			p.fail(invalid("invalid embedded option"))
		}
	}
}

func (p *parser) choice() *node {
	branches := []*node{p.sequence()}
	for p.accept("|") {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return newNode(opChoice, longer, branches...)
}

func (p *parser) sequence() *node {
	var parts []*node
	for p.skip(); p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')'; p.skip() {
		part := p.constraint()
		if part == nil {
			part = p.quantified(p.atom())
		}
		parts = append(parts, part)
	}
	return sequenceOf(parts)
}

var edgeSpellings = []struct {
	text string
	edge edge
}{
	{"^", lineStart}, {"$", lineEnd}, {`\A`, textStart}, {`\Z`, textEnd}, {`\y`, wordEdge}, {`\Y`, notWordEdge},
	{`\m`, wordStart}, {`\M`, wordEnd}, {"[[:<:]]", wordStart}, {"[[:>:]]", wordEnd},
}

// constraint reads something that matches no text, if that comes next.
func (p *parser) constraint() *node {
	for _, spelling := range edgeSpellings {
		if !p.accept(spelling.text) {
			continue
		}
		n := &node{op: opEdge, edge: spelling.edge}
		if !p.NewlineAnchors && (n.edge == lineStart || n.edge == lineEnd) {
			n.edge -= lineStart - textStart
		}
		return n
	}
	for i, opening := range [...]string{"(?=", "(?!", "(?<=", "(?<!"} {
		if p.accept(opening) {
			n, outer := &node{op: opAhead + operation(i/2), negated: i%2 == 1, index: p.lookarounds}, p.inLookaround
			p.lookarounds, p.inLookaround = p.lookarounds+1, true
			n.parts, p.inLookaround = []*node{p.parenthesized()}, outer
			return n
		}
	}
	return nil
}

func (p *parser) parenthesized() *node {
	if p.depth++; p.depth > maxNesting {
		p.fail(TooComplex())
	}
	inner := p.choice()
	if p.depth--; !p.accept(")") {
		p.fail(invalid(badParentheses))
	}
	return inner
}

func (p *parser) atom() *node {
	char := p.next()
	switch {
	case char == '(':
		return p.group()
	case char == '[':
		return p.bracket()
	case char == '.':
		return p.complement(&charSet{})
	case char == '\\':
		return p.escapedAtom()
	case char == '*' || char == '+' || char == '?' || char == '{' && p.startsWithDigit():
		p.fail(invalid(badQuantifier))
	}
	return p.literal(char)
}

func (p *parser) literal(char rune) *node {
	return &node{op: opChar, set: &charSet{ranges: [][2]rune{{char, char}}, foldCase: p.FoldCase}}
}

func (p *parser) complement(set *charSet) *node {
	if set.negated = true; p.NewlineStops {
		set.ranges = append(set.ranges, [2]rune{'\n', '\n'})
	}
	return &node{op: opChar, set: set}
}

func (p *parser) group() *node {
	if p.accept("?:") || p.inLookaround {
		return p.parenthesized()
	}
	p.groups = append(p.groups, nil)
	index := len(p.groups)
	n := newNode(opGroup, 0, p.parenthesized())
	n.index, n.hasGroup, p.groups[index-1] = index, true, n
	return n
}

func (p *parser) quantified(atom *node) *node {
	low, high, ranged := 0, unbounded, true
	switch p.skip(); {
	case p.accept("*"):
	case p.accept("+"):
		low = 1
	case p.accept("?"):
		high = 1
	case len(p.rest) > 1 && isDigit(rune(p.rest[1])) && p.accept("{"):
		low, high, ranged = p.bounds()
	default:
		return atom
	}
	prefers := longer
	if p.accept("?") {
		prefers = shorter
	}
	switch {
	case high == 0:
		return sequenceOf(nil)
	case !ranged:
		prefers = 0
	}
	return repeatOf(atom, low, high, prefers)
}

// bounds reads the rest of {m}, {m,} or {m,n}.
func (p *parser) bounds() (low, high int, ranged bool) {
	low = p.count()
	high, ranged = low, p.accept(",")
	if ranged {
		if high = unbounded; p.startsWithDigit() {
			high = p.count()
		}
	}
	if p.rest == "" {
		p.fail(invalid("braces {} not balanced"))
	} else if low > high || !p.accept("}") {
		p.fail(invalid(badCount))
	}
	return low, high, ranged
}

func (p *parser) count() (count int) {
	for p.startsWithDigit() {
		if count = 10*count + int(p.next()-'0'); count > maxRepeat {
			p.fail(invalid(badCount))
		}
	}
	return count
}
