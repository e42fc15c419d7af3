package builtin

import (
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"

	"cairn/sql/pgerr"
)

// Regular expressions run on package regexp, whose time is linear in the text.
// regexp_syntax.go rewrites PostgreSQL's dialect into its own.

const maxRegexpBytes = 1 << 20

type compiledRegexp struct {
	pattern  string
	foldCase bool
	program  *regexp.Regexp
}

func invalidRegexp(reason string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

const (
	badRegexpEscape      = `invalid escape \ sequence`
	badRegexpBrackets    = "brackets [] not balanced"
	badRegexpParentheses = "parentheses () not balanced"
	badRegexpCount       = "invalid repetition count(s)"
	badRegexpQuantifier  = "quantifier operand invalid"
	regexpTooComplex     = "regular expression is too complex"
)

func regexpFailure(err error) error {
	failure, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	switch failure.Code {
	case syntax.ErrMissingParen:
		return invalidRegexp(badRegexpParentheses)
	case syntax.ErrInvalidCharRange:
		if strings.HasPrefix(failure.Expr, "[:") {
			return invalidRegexp("invalid character class")
		}
		return invalidRegexp("invalid character range")
	case syntax.ErrInvalidRepeatOp, syntax.ErrMissingRepeatArgument, syntax.ErrInvalidPerlOp:
		return invalidRegexp(badRegexpQuantifier)
	case syntax.ErrInvalidEscape:
		return invalidRegexp(badRegexpEscape)
	default:
		return invalidRegexp(regexpTooComplex)
	}
}

// regexpMatcher matches regular expressions.
type regexpMatcher struct{ foldCase bool }

func (m regexpMatcher) compile(ctx *Context, pattern string) (*regexp.Regexp, error) {
	if last := ctx.regexp; last != nil && last.pattern == pattern && last.foldCase == m.foldCase {
		return last.program, nil
	}
	if len(pattern) > maxRegexpBytes {
		return nil, invalidRegexp(regexpTooComplex)
	}
	translated, greedy, err := translateRegexp(pattern, m.foldCase)
	if err != nil {
		return nil, err
	}
	program, err := regexp.Compile(translated)
	if err != nil {
		return nil, regexpFailure(err)
	}
	if greedy {
		program.Longest()
	}
	ctx.regexp = &compiledRegexp{strings.Clone(pattern), m.foldCase, program}
	return program, ctx.canceled()
}

func isSlowMatch(s, pattern string) bool { return len(s)*len(pattern) >= slowTextBytes }

func (m regexpMatcher) match(ctx *Context, s, pattern string) (bool, error) {
	program, err := m.compile(ctx, pattern)
	switch {
	case err != nil:
		return false, err
	case isSlowMatch(s, pattern):
		return program.MatchReader(cancelableReader{strings.NewReader(s), ctx}), ctx.canceled()
	}
	return program.MatchString(s), nil
}

// cancelableReader ends early when the statement is cancelled.
type cancelableReader struct {
	text *strings.Reader
	ctx  *Context
}

func (r cancelableReader) ReadRune() (char rune, size int, err error) {
	if r.ctx.canceled() != nil {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}

// regexpSubstring returns what the first group matches, or else the whole pattern.
func regexpSubstring(ctx *Context, s, pattern string) (string, error) {
	program, err := regexpMatcher{}.compile(ctx, pattern)
	if err != nil {
		return "", err
	}
	var bounds []int
	if isSlowMatch(s, pattern) {
		bounds = program.FindReaderSubmatchIndex(cancelableReader{strings.NewReader(s), ctx})
	} else {
		bounds = program.FindStringSubmatchIndex(s)
	}
	if err := ctx.canceled(); err != nil {
		return "", err
	}
	if len(bounds) > 2 {
		bounds = bounds[2:]
	}
	if len(bounds) == 0 || bounds[0] < 0 {
		return "", errNull
	}
	return s[bounds[0]:bounds[1]], nil
}

var similarSpellings = map[string]string{"%": ".*", "_": ".", "(": "(?:", `\`: `\\`, ".": `\.`, "^": `\^`, "$": `\$`}

// similarToRegexp rewrites the pattern of SIMILAR TO as a regular expression.
func similarToRegexp(ctx *Context, pattern, escape string) (string, error) {
	if err := inChars.checkEscape(escape); err != nil {
		return "", err
	}
	if len(pattern) > maxRegexpBytes {
		return "", invalidRegexp(regexpTooComplex)
	}
	ctx.scratch = append(ctx.scratch[:0], "^(?:"...)
	escaped, brackets := false, 0
	for char := range strings.SplitSeq(pattern, "") {
		switch {
		case escaped && char == `"` && brackets == 0:
			return "", pgerr.Unsupported("a part marked with double quotes in a SIMILAR TO pattern")
		case escaped:
			char, escaped = `\`+char, false
		case char == escape:
			char, escaped = "", true
		case char == "[":
			brackets++
		case char == "]" && brackets > 0:
			brackets--
		case similarSpellings[char] != "" && (brackets == 0 || char == `\`):
			char = similarSpellings[char]
		}
		ctx.scratch = append(ctx.scratch, char...)
	}
	ctx.scratch = append(ctx.scratch, ")$"...)
	return ctx.keepScratch()
}
