package regex

import (
	"math"
	"math/bits"
	"slices"
	"unicode"
)

type operation uint8

const (
	opChar      operation = iota // one character of a set
	opSequence                   // with no parts, the empty string
	opChoice                     // one of the parts
	opRepeat                     // the part, from min to max times
	opGroup                      // the part, captured as group index
	opReference                  // the text of group index; the part is that group
	opEdge                       // no text, where edge holds
	opAhead                      // no text, where the part comes next, or with negated does not
	opBehind
)

// preference is whether a part takes as much text as it can, or as little.
type preference uint8

const (
	longer preference = 1 << iota
	shorter
	mixed = longer | shorter
)

const unbounded = math.MaxInt

// node is a part of a pattern.
type node struct {
	op       operation
	parts    []*node
	set      *charSet
	edge     edge
	min, max int
	// index numbers a group, or a look-around.
	index   int
	negated bool

	// prefers is the first preference in the node, and preferences all of them.
	prefers, preferences   preference
	hasGroup, hasReference bool

	// The rest is made when first needed.
	automata [directions]*automaton
	// head and tail together match what a sequence or a repetition does.
	head, tail *node
}

// newNode derives a node's properties from its parts, and its own preference if it has one.
func newNode(op operation, prefers preference, parts ...*node) *node {
	n := &node{op: op, parts: parts, prefers: prefers, preferences: prefers}
	for _, part := range parts {
		if n.prefers == 0 {
			n.prefers = part.prefers
		}
		n.preferences |= part.preferences
		n.hasGroup, n.hasReference = n.hasGroup || part.hasGroup, n.hasReference || part.hasReference
	}
	return n
}

func sequenceOf(parts []*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	return newNode(opSequence, 0, parts...)
}

func repeatOf(part *node, low, high int, prefers preference) *node {
	n := newNode(opRepeat, prefers, part)
	n.min, n.max = low, high
	return n
}

// isPlain reports whether it does not matter how a match is divided within n.
func (n *node) isPlain() bool { return !n.hasGroup && !n.hasReference }

func (n *node) isAnchored() bool {
	switch n.op {
	case opEdge:
		return n.edge == textStart
	case opSequence, opGroup:
		return len(n.parts) > 0 && n.parts[0].isAnchored()
	case opChoice:
		return !slices.ContainsFunc(n.parts, func(part *node) bool { return !part.isAnchored() })
	}
	return false
}

// edge is a kind of place between characters.
type edge uint8

const (
	textStart edge = iota
	textEnd
	lineStart
	lineEnd
	wordStart
	wordEnd
	wordEdge
	notWordEdge
)

// charSet is a set of characters.
type charSet struct {
	ranges  [][2]rune
	classes []func(rune) bool
	// A negated set holds all other characters, whatever their case.
	negated, foldCase bool
}

func (s *charSet) has(char rune) bool {
	found := s.lists(char) || s.foldCase && (s.lists(unicode.ToLower(char)) || s.lists(unicode.ToUpper(char)))
	return found != s.negated
}

func (s *charSet) lists(char rune) bool {
	return slices.ContainsFunc(s.ranges, func(r [2]rune) bool { return r[0] <= char && char <= r[1] }) ||
		slices.ContainsFunc(s.classes, func(class func(rune) bool) bool { return class(char) })
}

func isDigit(char rune) bool { return '0' <= char && char <= '9' }

func isAlphabetic(char rune) bool {
	return unicode.IsLetter(char) || char > unicode.MaxASCII && unicode.In(char, unicode.Nl, unicode.Other_Alphabetic)
}

// IsAlphanumeric reports whether char is a letter of any script, or an ASCII digit.
func IsAlphanumeric(char rune) bool { return isDigit(char) || isAlphabetic(char) }

func isWord(char rune) bool { return char == '_' || IsAlphanumeric(char) }

var namedClasses = map[string]func(rune) bool{
	"alnum": IsAlphanumeric, "alpha": isAlphabetic, "digit": isDigit, "word": isWord,
	"lower": unicode.IsLower, "upper": unicode.IsUpper, "space": unicode.IsSpace, "cntrl": unicode.IsControl,
	"print":  unicode.IsGraphic,
	"ascii":  func(char rune) bool { return char <= unicode.MaxASCII },
	"blank":  func(char rune) bool { return char == ' ' || char == '\t' },
	"graph":  func(char rune) bool { return unicode.IsGraphic(char) && !unicode.IsSpace(char) },
	"punct":  func(char rune) bool { return unicode.IsPunct(char) || unicode.IsSymbol(char) },
	"xdigit": func(char rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, char) },
}

// positionSet has a bit for each byte offset in a text.
type positionSet []uint64

func (s positionSet) add(at int) bool {
	s[at/64] |= 1 << (at % 64)
	return true
}

func (s positionSet) has(at int) bool { return s[at/64]>>(at%64)&1 != 0 }

// next returns the first member from a position on, or -1.
func (s positionSet) next(from int) int {
	for ; from/64 < len(s); from = from&^63 + 64 {
		if word := s[from/64] >> (from % 64); word != 0 {
			return from + bits.TrailingZeros64(word)
		}
	}
	return -1
}
