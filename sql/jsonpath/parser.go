package jsonpath

import (
	"strconv"
	"strings"

	"cairn/sql/jsondoc"
	"cairn/sql/pgerr"
	"cairn/sql/regex"
)

// maxSteps bounds the operands and accessors of a path, and so its depth.
const maxSteps = 50_000

type parser struct {
	lexer
	steps int
	// filters and subscripts count those that are open.
	filters, subscripts int
}

// Parse reads a path.
func Parse(text string) (*Path, error) {
	p := parser{lexer: lexer{rest: text}}
	if p.advance(); p.kind == endToken && p.err == nil {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	path := &Path{Strict: p.accept("strict")}
	if !path.Strict {
		p.accept("lax")
	}
	path.Root = p.binary(orLevel)
	p.require(p.kind == endToken)
	return path, p.err
}

func tooComplex() error { return pgerr.New(pgerr.StatementTooComplex, "jsonpath is too complex") }

func (p *parser) require(condition bool) {
	if !condition {
		p.failNear("syntax error", p.near)
	}
}

// word returns the current symbol, or word in lower case.
func (p *parser) word() string {
	if p.kind != symbolToken && p.kind != wordToken {
		return ""
	}
	return strings.ToLower(p.text)
}

func (p *parser) accept(word string) bool {
	found := p.word() == word
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(word string) { p.require(p.accept(word)) }

// expectText reads a token of a kind.
func (p *parser) expectText(kind tokenKind) string {
	p.require(p.kind == kind)
	defer p.advance()
	return p.text
}

func (p *parser) step() {
	if p.steps++; p.steps > maxSteps {
		p.fail(tooComplex())
	}
}

// value reads an operand that is not a predicate.
func (p *parser) value(level int) *Node {
	n := p.binary(level)
	p.require(!n.IsPredicate())
	return n
}

func (p *parser) predicate(level int) *Node {
	n := p.binary(level)
	p.require(n.IsPredicate())
	return n
}

// binary reads operands joined by operators that bind at least as tightly as level.
func (p *parser) binary(level int) *Node {
	left := p.unary()
	for {
		name := p.word()
		found, isOperator := binaryLevels[name]
		if !isOperator || found < level {
			return left
		}
		p.require(left.IsPredicate() == (found <= andLevel))
		p.advance()
		left = &Node{Name: name, Args: []*Node{left}}
		p.rightOperand(left, found)
	}
}

func (p *parser) rightOperand(n *Node, level int) {
	switch {
	case level <= andLevel:
		n.Op, n.Args = Or-Op(level), append(n.Args, p.predicate(level+1))
	case n.Name == "starts":
		p.expect("with")
		p.require(p.kind == stringToken || p.kind == variableToken)
		n.Op, n.Name, n.Args = StartsWith, "starts with", append(n.Args, p.simple())
	case n.Name == "like_regex":
		p.likeRegex(n)
	case level == comparisonLevel:
		n.Op, n.Args = Comparison, append(n.Args, p.value(level+1))
	default:
		n.Op, n.Args = Arithmetic, append(n.Args, p.value(level+1))
	}
}

func (p *parser) likeRegex(n *Node) {
	const known = "ismxq"
	n.Op, n.Name, n.Value = LikeRegex, "", jsondoc.StringOf(p.expectText(stringToken))
	flags := ""
	if p.accept("flag") {
		flags = p.expectText(stringToken)
	}
	for _, flag := range known {
		if strings.ContainsRune(flags, flag) {
			n.Name += string(flag)
		}
	}
	if unknown := strings.TrimLeft(flags, known); unknown != "" {
		p.fail(pgerr.New(pgerr.SyntaxError, "invalid input syntax for type jsonpath").
			WithDetail(`Unrecognized flag character "%.1s" in LIKE_REGEX predicate.`, unknown))
	} else if strings.HasSuffix(n.Name, "x") {
		p.fail(pgerr.New(pgerr.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
	} else if _, err := regex.Compile(n.Value.Content(), n.RegexOptions()); err != nil {
		p.fail(err)
	}
}

func (p *parser) unary() *Node {
	p.step()
	switch sign := p.word(); {
	case p.accept("+") || p.accept("-"):
		return signed(sign, p.value(signLevel))
	case p.accept("!"):
		if p.word() == "exists" {
			return &Node{Op: Not, Args: []*Node{p.unary()}}
		}
		return &Node{Op: Not, Args: p.parenthesized(p.predicate)}
	case p.accept("exists"):
		return &Node{Op: Exists, Args: p.parenthesized(p.value)}
	case sign != "(":
		return p.accessors(p.simple())
	}
	inner := p.parenthesized(p.binary)
	if inner[0].IsPredicate() && p.accept("is") {
		p.expect("unknown")
		return &Node{Op: IsUnknown, Args: inner}
	}
	return p.accessors(inner[0])
}

func (p *parser) parenthesized(read func(level int) *Node) []*Node {
	p.expect("(")
	defer p.expect(")")
	return []*Node{read(orLevel)}
}

// signed folds a sign into a number.
func signed(sign string, operand *Node) *Node {
	if operand.Op != Literal || operand.Value.Kind() != jsondoc.Number || operand.Next != nil {
		return &Node{Op: Sign, Name: sign, Args: []*Node{operand}}
	}
	digits, negative := strings.CutPrefix(operand.Value.Content(), "-")
	if negative != (sign == "-") && strings.Trim(digits, "0.") != "" {
		digits = "-" + digits
	}
	return &Node{Value: jsondoc.NumberOf(digits)}
}

var wordLiterals = map[string]jsondoc.Binary{"null": jsondoc.NullValue, "true": jsondoc.True, "false": jsondoc.False}

// simple reads an operand of one token.
func (p *parser) simple() *Node {
	defer p.advance()
	switch word := p.word(); {
	case p.kind == stringToken:
		return &Node{Value: jsondoc.StringOf(p.text)}
	case p.kind == numberToken:
		return &Node{Value: jsondoc.NumberOf(p.text)}
	case p.kind == variableToken:
		return &Node{Op: Variable, Name: p.text}
	case wordLiterals[p.text] != "":
		return &Node{Value: wordLiterals[p.text]}
	case word == "@" && p.filters > 0:
		return &Node{Op: Current}
	case word == "@":
		p.fail(pgerr.New(pgerr.SyntaxError, "@ is not allowed in root expressions"))
	case word == "last" && p.subscripts > 0:
		return &Node{Op: Last}
	case word == "last":
		p.fail(pgerr.New(pgerr.SyntaxError, "LAST is allowed only in array subscripts"))
	default:
		p.require(word == "$")
	}
	return &Node{Op: Root}
}

func (p *parser) accessors(head *Node) *Node {
	last := head
	for last.Next != nil {
		last = last.Next
	}
	for ; ; last = last.Next {
		switch {
		case p.accept("."):
			last.Next = p.dotted()
		case p.accept("["):
			last.Next = p.bracketed()
		case p.accept("?"):
			p.filters++
			last.Next = &Node{Op: Filter, Args: p.parenthesized(p.predicate)}
			p.filters--
		default:
			return head
		}
		p.step()
	}
}

func (p *parser) bracketed() *Node {
	defer p.expect("]")
	if p.accept("*") {
		return &Node{Op: AnyElement}
	}
	n := &Node{Op: Subscripts}
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		if n.Args = append(n.Args, p.value(orLevel), nil); p.accept("to") {
			last := p.value(orLevel)
			n.Args[len(n.Args)-1] = last
		}
	}
	p.subscripts--
	return n
}

// methodArguments has the most that each method takes.
var methodArguments = map[string]int{
	"abs": 0, "bigint": 0, "boolean": 0, "ceiling": 0, "date": 0, "double": 0, "floor": 0, "integer": 0,
	"keyvalue": 0, "number": 0, "size": 0, "string": 0, "type": 0,
	"datetime": 1, "time": 1, "time_tz": 1, "timestamp": 1, "timestamp_tz": 1, "decimal": 2,
}

func (p *parser) dotted() *Node {
	switch {
	case p.accept("*"):
		return &Node{Op: AnyMember}
	case p.accept("**"):
		return p.descendants()
	case p.kind == stringToken:
		return &Node{Op: Member, Name: p.expectText(stringToken)}
	}
	n := &Node{Op: Method, Name: p.word()}
	written := p.expectText(wordToken)
	most, isMethod := methodArguments[n.Name]
	if !isMethod || !p.accept("(") {
		return &Node{Op: Member, Name: written}
	}
	for len(n.Args) < most && p.word() != ")" && (n.Args == nil || p.accept(",")) {
		n.Args = append(n.Args, p.methodArgument(n.Name))
	}
	p.expect(")")
	return n
}

func (p *parser) methodArgument(method string) *Node {
	if method == "datetime" {
		return &Node{Value: jsondoc.StringOf(p.expectText(stringToken))}
	}
	sign := p.word()
	if method == "decimal" && !p.accept("-") {
		p.accept("+")
	}
	return signed(sign, &Node{Value: jsondoc.NumberOf(strconv.Itoa(p.integer()))})
}

func (p *parser) integer() int {
	value, err := strconv.ParseInt(p.text, 10, 32)
	p.require(err == nil)
	p.expectText(numberToken)
	return int(value)
}

func (p *parser) descendants() *Node {
	level := func() int {
		if p.accept("last") {
			return LastLevel
		}
		return p.integer()
	}
	n := &Node{Op: Descendants, To: LastLevel}
	if p.accept("{") {
		n.From = level()
		if n.To = n.From; p.accept("to") {
			n.To = level()
		}
		p.expect("}")
	}
	return n
}
