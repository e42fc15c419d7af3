// Package jsonpath reads and writes expressions of the SQL/JSON path language. Package
// jsonquery evaluates them.
package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"cairn/sql/jsondoc"
	"cairn/sql/regex"
)

// Path is a whole expression.
type Path struct {
	// Strict makes an error of a document that lacks the structure that the path expects.
	Strict bool
	Root   *Node
}

// Op is what a Node does.
type Op uint8

// The operations.
const (
	Literal  Op = iota // Value
	Root               // $
	Current            // @
	Last               // last
	Variable           // $Name

	Member      // .Name
	AnyMember   // .*
	AnyElement  // [*]
	Subscripts  // Args holds pairs: a first subscript, and a last or nil
	Descendants // .**{From to To}
	Filter      // ? (Args[0])
	Method      // .Name(Args)

	Sign       // Name Args[0]
	Arithmetic // Args[0] Name Args[1]

	// The operations from here on are predicates.

	Comparison // Args[0] Name Args[1]
	StartsWith
	LikeRegex // Args[0] like_regex Value flag Name
	Exists
	IsUnknown
	Not
	And
	Or
)

// LastLevel is the level "last" of Descendants.
const LastLevel = math.MaxInt32

// Node gives a sequence of items, and Next is applied to each of them.
type Node struct {
	Op       Op
	Name     string
	Value    jsondoc.Binary
	Args     []*Node
	From, To int
	Next     *Node
}

// IsPredicate reports whether n gives true, false or unknown.
func (n *Node) IsPredicate() bool { return n.Op >= Comparison && n.Next == nil }

// RegexOptions returns those that the flags of a LikeRegex ask for.
func (n *Node) RegexOptions() regex.Options {
	has := func(flag string) bool { return strings.Contains(n.Name, flag) }
	return regex.Options{FoldCase: has("i"), Literal: has("q"), NewlineStops: !has("s"), NewlineAnchors: has("m")}
}

// How tightly the operators bind.
const (
	orLevel = iota
	andLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	primaryLevel
)

var binaryLevels = map[string]int{
	"||": orLevel, "&&": andLevel, "+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel,
	"==": comparisonLevel, "!=": comparisonLevel, "<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel,
	"starts": comparisonLevel, "like_regex": comparisonLevel,
}

func (n *Node) level() int {
	switch n.Op {
	case Sign:
		return signLevel
	case StartsWith:
		return comparisonLevel
	case Arithmetic, Comparison, And, Or:
		return binaryLevels[n.Name]
	}
	return primaryLevel
}

// String returns the one spelling that PostgreSQL gives a path.
func (p *Path) String() string {
	var w writer
	if p.Strict {
		w.text("strict ")
	}
	w.node(p.Root, true)
	return string(w.buf)
}

type writer struct{ buf []byte }

func (w *writer) text(text string) { w.buf = append(w.buf, text...) }

func (w *writer) quoted(prefix, text string) {
	w.buf = jsondoc.AppendQuoted(append(w.buf, prefix...), text)
}

func (w *writer) between(opening string, n *Node, closing string) {
	w.text(opening)
	w.node(n, false)
	w.text(closing)
}

// node writes n and all that follows it, with an operator in parentheses if asked.
func (w *writer) node(n *Node, parenthesized bool) {
	parenthesized = parenthesized && (n.level() < primaryLevel || n.Op == LikeRegex) ||
		n.Next != nil && (n.Op >= Sign || n.Op == Literal && n.Value.Kind() == jsondoc.Number)
	if parenthesized {
		w.text("(")
	}
	w.head(n)
	if parenthesized {
		w.text(")")
	}
	for n = n.Next; n != nil; n = n.Next {
		w.accessor(n)
	}
}

func (w *writer) head(n *Node) {
	operand := func(i int) { w.node(n.Args[i], n.Args[i].level() <= n.level()) }
	switch n.Op {
	case Literal:
		w.buf = n.Value.AppendText(w.buf)
	case Root, Current, Last:
		w.text([...]string{Root: "$", Current: "@", Last: "last"}[n.Op])
	case Variable:
		w.quoted("$", n.Name)
	case Sign:
		w.text(n.Name)
		operand(0)
	case LikeRegex:
		operand(0)
		if w.quoted(" like_regex ", n.Value.Content()); n.Name != "" {
			w.quoted(" flag ", n.Name)
		}
	case Exists:
		w.between("exists (", n.Args[0], ")")
	case IsUnknown:
		w.between("(", n.Args[0], ") is unknown")
	case Not:
		w.between("!(", n.Args[0], ")")
	default:
		operand(0)
		w.text(" " + n.Name + " ")
		operand(1)
	}
}

func (w *writer) accessor(n *Node) {
	switch n.Op {
	case Member:
		w.quoted(".", n.Name)
	case AnyMember:
		w.text(".*")
	case AnyElement:
		w.text("[*]")
	case Filter:
		w.between("?(", n.Args[0], ")")
	case Descendants:
		w.text(".**" + levelsText(n.From, n.To))
	case Subscripts:
		for i, opening := 0, "["; i < len(n.Args); i, opening = i+2, "," {
			if w.between(opening, n.Args[i], ""); n.Args[i+1] != nil {
				w.between(" to ", n.Args[i+1], "")
			}
		}
		w.text("]")
	default:
		w.text("." + n.Name + "(")
		for i, arg := range n.Args {
			w.between(","[:min(i, 1)], arg, "")
		}
		w.text(")")
	}
}

func levelsText(from, to int) string {
	name := func(level int) string {
		if level == LastLevel {
			return "last"
		}
		return strconv.Itoa(level)
	}
	switch {
	case from == 0 && to == LastLevel:
		return ""
	case from == to:
		return "{" + name(from) + "}"
	}
	return "{" + name(from) + " to " + name(to) + "}"
}
