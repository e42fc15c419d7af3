package calendar

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// The ways in which input can be wrong. They become messages in describe.
var (
	errSyntax      = errors.New("syntax")
	errFieldRange  = errors.New("field out of range")
	errMonthOrDay  = errors.New("month or day out of range")
	errOffsetRange = errors.New("offset out of range")
)

func describe(err error, typeName, input string) error {
	fieldRange := pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, input)
	switch {
	case errors.Is(err, errSyntax):
		return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, input)
	case errors.Is(err, errFieldRange):
		return fieldRange
	case errors.Is(err, errMonthOrDay):
		return fieldRange.WithHint(`Perhaps you need a different "datestyle" setting.`)
	case errors.Is(err, errOffsetRange):
		return pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, input)
	}
	return err
}

// A token is a run of input, in lower case, classed by its shape alone. What it
// means depends on its neighbours.
type token struct {
	shape shape
	text  string
}

type shape uint8

const (
	shapeNumber   shape = iota // 20200102, 1.5
	shapeClock                 // 04:05:06.7
	shapeCompound              // 2020-01-02, jan/2/2020, europe/paris, utc+3
	shapeSigned                // +02:00, -1.5
	shapeWord                  // monday, -infinity
)

const (
	maxTokens = 25

	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
	spaces  = " \t\n\v\f\r"
)

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c-'a' <= 'z'-'a' }

// peek returns the first byte of s, or 0.
func peek(s string) byte {
	if s == "" {
		return 0
	}
	return s[0]
}

// tokenize appends the tokens of input, which with a byte between each two must
// fit in maxBytes.
func tokenize(tokens []token, input string, maxBytes int) ([]token, error) {
	if strings.ContainsFunc(input, func(r rune) bool { return r > '~' || r < ' ' && !strings.ContainsRune(spaces, r) }) {
		return nil, errSyntax
	}
	for rest := strings.ToLower(input); rest != ""; {
		var next token
		var after string
		switch c := rest[0]; {
		case isDigit(c):
			next.shape, after = scanFromDigit(rest)
		case isLetter(c):
			next.shape, after = scanFromLetter(rest)
		case c == '.':
			after = strings.TrimLeft(rest[1:], digits)
		case c == '+' || c == '-':
			next.shape, after = scanAfterSign(strings.TrimLeft(rest[1:], spaces))
		default:
			rest = rest[1:]
			continue
		}
		next.text, rest = rest[:len(rest)-len(after)], after
		if gap := strings.LastIndexAny(next.text, spaces); gap >= 0 {
			next.text = next.text[:1] + next.text[gap+1:]
		}
		maxBytes -= len(next.text) + 1
		if maxBytes < 0 || len(tokens) == maxTokens || next.text == "+" || next.text == "-" {
			return nil, errSyntax
		}
		tokens = append(tokens, next)
	}
	return tokens, nil
}

func scanFromDigit(s string) (_ shape, rest string) {
	s = strings.TrimLeft(s, digits)
	switch peek(s) {
	case ':':
		return shapeClock, strings.TrimLeft(s, digits+":.")
	case '-', '/', '.':
	default:
		return shapeNumber, s
	}
	separator, s := s[:1], s[1:]
	if !isDigit(peek(s)) {
		return shapeCompound, strings.TrimLeft(s, digits+letters+separator)
	}
	s = strings.TrimLeft(s, digits)
	switch {
	case strings.HasPrefix(s, separator):
		return shapeCompound, strings.TrimLeft(s, digits+separator)
	case separator == ".":
		return shapeNumber, s
	}
	return shapeCompound, s
}

func scanFromLetter(s string) (_ shape, rest string) {
	rest = strings.TrimLeft(s, letters)
	_, isKeyword := keywords[s[:len(s)-len(rest)]]
	if c := peek(rest); c == '-' || c == '/' || c == '.' || !isKeyword && (c == '+' || isDigit(c)) {
		return shapeCompound, strings.TrimLeft(rest, digits+letters+"+-/_.:")
	}
	return shapeWord, rest
}

func scanAfterSign(s string) (_ shape, rest string) {
	if isDigit(peek(s)) {
		return shapeSigned, strings.TrimLeft(s, digits+":.-")
	}
	return shapeWord, strings.TrimLeft(s, letters)
}

// leadingInt reads the signed integer that s starts with, which must fit in so
// many bits. If there is none it gives 0 and all of s.
func leadingInt(s string, bits int) (n int64, rest string, err error) {
	unsigned := s
	if c := peek(s); c == '+' || c == '-' {
		unsigned = s[1:]
	}
	if !isDigit(peek(unsigned)) {
		return 0, s, nil
	}
	rest = strings.TrimLeft(unsigned, digits)
	if n, err = strconv.ParseInt(s[:len(s)-len(rest)], 10, bits); err != nil {
		return 0, "", errFieldRange
	}
	return n, rest, nil
}

// parseFraction reads a point and any digits, or nothing at all.
func parseFraction(s string) (float64, error) {
	if s == "" || s == "." {
		return 0, nil
	}
	fraction, err := strconv.ParseFloat(s, 64)
	if err != nil || s[0] != '.' {
		return 0, errSyntax
	}
	return fraction, nil
}

func parseMicros(fraction string) (int64, error) {
	seconds, err := parseFraction(fraction)
	return int64(math.RoundToEven(seconds * Second)), err
}

// colonInts reads up to three integers with colons between them.
func colonInts(s string, firstBits int) (values [3]int64, count int, rest string, err error) {
	values[0], s, err = leadingInt(s, firstBits)
	for count = 1; err == nil && count < len(values) && peek(s) == ':'; count++ {
		values[count], s, err = leadingInt(s[1:], 32)
	}
	return values, count, s, err
}

// parseClock reads H:M, H:M:S, H:M:S.F or M:S.F, into hours and the time past
// the hour. With minutesFirst, two numbers are always M:S.
func parseClock(s string, minutesFirst bool) (hours, pastHour int64, err error) {
	values, count, rest, err := colonInts(s, 64)
	if err != nil {
		return 0, 0, err
	}
	micros, err := parseMicros(rest)
	if err != nil || count < 2 {
		return 0, 0, errSyntax
	}
	if count == 2 && (minutesFirst || rest != "") {
		values = [3]int64{0, values[0], values[1]}
	}
	if uint64(values[1]) > 59 || uint64(values[2]) > 60 {
		return 0, 0, errFieldRange
	}
	return values[0], values[1]*Minute + values[2]*Second + micros, nil
}

const maxOffsetHours = 15

// parseOffset reads an offset from UTC: a sign, then H, HHMM, H:M or H:M:S.
func parseOffset(s string) (int64, error) {
	if c := peek(s); c != '+' && c != '-' {
		return 0, errSyntax
	}
	values, count, rest, err := colonInts(s[1:], 32)
	if count == 1 && rest == "" && len(s) > len("+HH") {
		values[0], values[1] = values[0]/100, values[0]%100
	}
	if err != nil || uint64(values[0]) > maxOffsetHours || uint64(values[1]) > 59 || uint64(values[2]) > 59 {
		return 0, errOffsetRange
	}
	if rest != "" {
		return 0, errSyntax
	}
	offset := values[0]*Hour + values[1]*Minute + values[2]*Second
	if s[0] == '-' {
		return -offset, nil
	}
	return offset, nil
}
