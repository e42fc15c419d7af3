package regex

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"cairn/sql/pgerr"
)

// escapedAtom reads what follows a backslash outside brackets.
func (p *parser) escapedAtom() *node {
	if class := p.classEscape(); class != nil {
		return &node{op: opChar, set: &charSet{classes: []func(rune) bool{class}}}
	}
	index, isReference := p.referenceNumber()
	switch {
	case !isReference:
		return p.literal(p.charEscape())
	case p.inLookaround || index > len(p.groups) || p.groups[index-1] == nil:
		p.fail(invalid(badReference))
		return sequenceOf(nil)
	}
	return &node{op: opReference, index: index, parts: []*node{p.groups[index-1]}, hasReference: true}
}

// referenceNumber reads the number of a group. Several digits that name none are octal.
func (p *parser) referenceNumber() (int, bool) {
	digits := strings.TrimSuffix(p.rest, strings.TrimLeftFunc(p.rest, isDigit))
	index, err := strconv.Atoi(digits)
	if err != nil || digits[0] == '0' || len(digits) > 1 && index > len(p.groups) {
		return 0, false
	}
	return index, p.accept(digits)
}

var classLetters = map[byte]func(rune) bool{'d': isDigit, 's': unicode.IsSpace, 'w': isWord}

func (p *parser) classEscape() func(rune) bool {
	if p.rest == "" || classLetters[p.rest[0]|0x20] == nil {
		return nil
	}
	class := classLetters[p.rest[0]|0x20]
	if unicode.IsLower(p.next()) {
		return class
	}
	return func(char rune) bool { return !class(char) }
}

// charEscape reads what follows a backslash, as one character.
func (p *parser) charEscape() rune {
	const letters, meanings = "abBefnrtv", "\a\b\\\x1b\f\n\r\t\v"
	if p.startsWithDigit() {
		if p.rest[0] > '3' {
			return p.code(8, 2, 2)
		}
		return p.code(8, 1, 3)
	}
	ended := p.rest == ""
	switch char := p.next(); {
	case ended:
	case char > unicode.MaxASCII || !IsAlphanumeric(char):
		return char
	case strings.ContainsRune(letters, char):
		return rune(meanings[strings.IndexRune(letters, char)])
	case char == 'c' && p.rest != "":
		return p.next() & 0x1F
	case char == 'x':
		return p.code(16, 1, math.MaxUint8)
	case char == 'u':
		return p.code(16, 4, 4)
	case char == 'U':
		return p.code(16, 8, 8)
	}
	p.fail(invalid(badEscape))
	return 0
}

func (p *parser) code(base, minDigits, maxDigits int) rune {
	digits := p.rest[:min(maxDigits, len(p.rest))]
	digits = strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789abcdefABCDEF"[:base+base/16*6]))
	code, err := strconv.ParseUint(digits, base, 31)
	if p.accept(digits); err != nil || len(digits) < minDigits {
		p.fail(invalid(badEscape))
	}
	return rune(code)
}

// bracket reads what follows [.
func (p *parser) bracket() *node {
	set, negated := &charSet{foldCase: p.FoldCase}, p.accept("^")
	for first := true; p.err == nil && (first || !p.accept("]")); first = false {
		if !first && p.startsRange() {
			p.fail(invalid(badRange))
		}
		low, class := p.bracketItem()
		if class != nil {
			set.classes = append(set.classes, class)
			continue
		}
		high := low
		if p.startsRange() {
			p.next()
			if high, class = p.bracketItem(); class != nil || high < low {
				p.fail(invalid(badRange))
			}
		}
		set.ranges = append(set.ranges, [2]rune{low, high})
	}
	if negated {
		return p.complement(set)
	}
	return &node{op: opChar, set: set}
}

func (p *parser) startsRange() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

// bracketItem reads a character or a class.
func (p *parser) bracketItem() (char rune, class func(rune) bool) {
	switch {
	case p.rest == "":
		p.fail(invalid(badBrackets))
	case p.accept("[:"):
		if class = namedClasses[p.bracketName(":]")]; class == nil {
			p.fail(invalid("invalid character class"))
		}
	case p.accept("[."):
		char = p.collatingElement(p.bracketName(".]"))
	case p.accept("[="):
		char = p.collatingElement(p.bracketName("=]"))
	case !p.accept(`\`):
		char = p.next()
	default:
		if class = p.classEscape(); class != nil {
			break
		}
		if _, isReference := p.referenceNumber(); isReference {
			p.fail(invalid(badEscape))
		}
		char = p.charEscape()
	}
	return char, class
}

func (p *parser) bracketName(closing string) string {
	name, rest, closed := strings.Cut(p.rest, closing)
	if p.rest = rest; !closed {
		p.fail(invalid(badBrackets))
	}
	return name
}

func (p *parser) collatingElement(name string) rune {
	chars := []rune(name)
	if len(chars) != 1 {
		p.fail(pgerr.Unsupported("a named collating element in a regular expression"))
		return 0
	}
	return chars[0]
}
