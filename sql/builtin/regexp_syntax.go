package builtin

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

const maxRegexpRepeat = 255

// regexpTranslator rewrites one of PostgreSQL's "advanced" regular expressions
// for package regexp. What that cannot do is refused, and never read another way.
type regexpTranslator struct {
	rest string
	out  []byte
	// quantifiable is whether a quantifier may come next.
	quantifiable bool
	lazy         bool
	// depth counts the open parentheses, and groups all that capture.
	depth, groups int
}

// translateRegexp also reports whether the longest match is the one wanted.
func translateRegexp(pattern string, foldCase bool) (translated string, greedy bool, err error) {
	t := regexpTranslator{rest: pattern}
	literal := t.accept("***=")
	flags := "s"
	if !literal {
		t.accept("***:")
		if flags, literal, err = t.options(&foldCase); err != nil {
			return "", false, err
		}
	}
	if foldCase {
		flags += "i"
	}
	if literal {
		return "(?" + flags + ")" + regexp.QuoteMeta(t.rest), true, nil
	}
	for t.rest != "" && err == nil {
		err = t.token()
	}
	return "(?" + flags + ")" + string(t.out), !t.lazy, err
}

func (t *regexpTranslator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *regexpTranslator) next() string {
	char := leftChars(t.rest, 1)
	t.rest = t.rest[len(char):]
	return char
}

func (t *regexpTranslator) emit(text string, quantifiable bool) {
	t.out, t.quantifiable = append(t.out, text...), quantifiable
}

// options reads a leading (?xyz).
func (t *regexpTranslator) options(foldCase *bool) (flags string, literal bool, err error) {
	if len(t.rest) < 3 || lowerByte(t.rest[2])-'a' >= 26 || !t.accept("(?") {
		return "s", false, nil
	}
	for !t.accept(")") {
		switch option := t.next(); option {
		case "i", "c":
			*foldCase = option == "i"
		case "q":
			literal = true
		case "s", "t":
		case "b", "e", "m", "n", "p", "w", "x":
			return "", false, pgerr.Unsupported(`the regular expression option "%s"`, option)
		default:
			return "", false, invalidRegexp("invalid embedded option")
		}
	}
	return "s", literal, nil
}

func (t *regexpTranslator) token() error {
	switch char := t.next(); char {
	case `\`:
		return t.escape(false)
	case "[":
		return t.bracket()
	case "(":
		return t.group()
	case ")":
		if t.depth--; t.depth < 0 {
			return invalidRegexp(badRegexpParentheses)
		}
		t.emit(char, true)
	case "*", "+", "?":
		return t.quantifier(char)
	case "{":
		if t.rest != "" && t.rest[0]-'0' < 10 {
			return t.bound()
		}
		t.emit(`\{`, true)
	default:
		t.emit(char, char != "^" && char != "$" && char != "|")
	}
	return nil
}

func (t *regexpTranslator) group() error {
	switch {
	case t.accept("?:"):
		t.depth++
		t.emit("(?:", false)
	case t.accept("?#"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
	case t.accept("?=") || t.accept("?!") || t.accept("?<=") || t.accept("?<!"):
		return pgerr.Unsupported("a lookahead or lookbehind in a regular expression")
	default:
		t.depth, t.groups = t.depth+1, t.groups+1
		t.emit("(", false)
	}
	return nil
}

func (t *regexpTranslator) quantifier(text string) error {
	if !t.quantifiable {
		return invalidRegexp(badRegexpQuantifier)
	}
	if t.accept("?") {
		text, t.lazy = text+"?", true
	}
	t.emit(text, false)
	return nil
}

// bound reads the rest of {m}, {m,} or {m,n}.
func (t *regexpTranslator) bound() error {
	counts, rest, closed := strings.Cut(t.rest, "}")
	if !closed && strings.Trim(counts, "0123456789,") == "" && t.quantifiable {
		return invalidRegexp("braces {} not balanced")
	}
	t.rest = rest
	lowText, highText, ranged := strings.Cut(counts, ",")
	low, err := strconv.ParseUint(lowText, 10, 64)
	high, text := low, fmt.Sprintf("{%d}", low)
	if ranged && highText == "" {
		text = fmt.Sprintf("{%d,}", low)
	} else if ranged && err == nil {
		high, err = strconv.ParseUint(highText, 10, 64)
		text = fmt.Sprintf("{%d,%d}", low, high)
	}
	if t.quantifiable && (err != nil || low > high || high > maxRegexpRepeat) {
		return invalidRegexp(badRegexpCount)
	}
	return t.quantifier(text)
}

func (t *regexpTranslator) bracket() error {
	if t.accept("[:<:]]") || t.accept("[:>:]]") {
		return unsupportedWordEdge()
	}
	t.emit("[", false)
	if t.accept("^") {
		t.emit("^", false)
	}
	for first := true; first || !t.accept("]"); first = false {
		switch {
		case t.rest == "":
			return invalidRegexp(badRegexpBrackets)
		case t.accept("[.") || t.accept("[="):
			return pgerr.Unsupported("a collating element in a regular expression")
		case t.accept("[:"):
			// If the class is not closed, nothing is left, and the next turn says so.
			var class string
			class, t.rest, _ = strings.Cut(t.rest, ":]")
			t.emit("[:"+class+":]", false)
		case t.accept(`\`):
			if err := t.escape(true); err != nil {
				return err
			}
		case t.accept("^"):
			t.emit(`\^`, false)
		default:
			t.emit(t.next(), false)
		}
	}
	t.emit("]", true)
	return nil
}

func unsupportedWordEdge() error {
	return pgerr.Unsupported("matching only the start or the end of a word in a regular expression").
		WithHint(`\y matches either.`)
}

var (
	regexpConstraints = map[string]string{"A": `\A`, "Z": `\z`, "y": `\b`, "Y": `\B`}
	regexpEscapes     = map[string]string{
		"a": `\a`, "b": `\x08`, "B": `\\`, "e": `\x1b`, "f": `\f`, "n": `\n`, "r": `\r`, "t": `\t`, "v": `\v`,
		"d": `\d`, "D": `\D`, "w": `\w`, "W": `\W`, "s": "[:space:]", "S": "[:^space:]",
	}
)

func (t *regexpTranslator) escape(inBracket bool) error {
	char := t.next()
	known := regexpEscapes[char]
	switch {
	case char == "":
		return invalidRegexp(badRegexpEscape)
	case !isAlphanumeric(char[0]):
		t.emitCode(uint64(firstCodePoint(char)))
	case strings.HasPrefix(known, "[") && !inBracket:
		t.emit("["+known+"]", true)
	case known != "":
		t.emit(known, true)
	case char == "c" && t.rest != "":
		t.emitCode(uint64(firstCodePoint(t.next())) & 0x1F)
	case char == "x":
		return t.characterCode(16, 1, len(t.rest))
	case char == "u":
		return t.characterCode(16, 4, 4)
	case char == "U":
		return t.characterCode(16, 8, 8)
	case char == "0":
		return t.characterCode(8, 0, 2)
	case inBracket:
		return invalidRegexp(badRegexpEscape)
	default:
		return t.constraint(char)
	}
	return nil
}

func (t *regexpTranslator) constraint(char string) error {
	switch {
	case regexpConstraints[char] != "":
		t.emit(regexpConstraints[char], false)
		return nil
	case char == "m" || char == "M":
		return unsupportedWordEdge()
	case char[0]-'0' < 10 && t.groups == 0 && (t.rest == "" || t.rest[0]-'0' >= 10):
		return invalidRegexp("invalid backreference number")
	case char[0]-'0' < 10:
		return pgerr.Unsupported("a back reference in a regular expression")
	}
	return invalidRegexp(badRegexpEscape)
}

func (t *regexpTranslator) characterCode(base, minDigits, maxDigits int) error {
	digits := t.rest[:min(maxDigits, len(t.rest))]
	digits = strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789abcdefABCDEF"[:base+base/16*6]))
	code, err := strconv.ParseUint("0"+digits, base, 31)
	if err != nil || len(digits) < minDigits {
		return invalidRegexp(badRegexpEscape)
	}
	t.rest = t.rest[len(digits):]
	t.emitCode(code)
	return nil
}

func (t *regexpTranslator) emitCode(code uint64) { t.emit(fmt.Sprintf(`\x{%x}`, code), true) }
