package dataloader

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"cairn/sql/types"
)

// groupDigits is how many digits follow a thousands separator.
const groupDigits = 3

// numberReader turns numbers as people write them into numbers as SQL does.
type numberReader struct {
	marks *convention
	// standard is set if 1.234 is a fraction unless the file shows otherwise.
	standard bool
	// whole is set if the type refuses a fraction, even one of zeros.
	whole bool
	buf   []byte
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// read returns a string that is valid until the next call.
func (n *numberReader) read(text string, line int64) (string, error) {
	unsigned := strings.TrimPrefix(text, "-")
	digits := countDigits(unsigned)
	if digits == len(unsigned) {
		return text, nil
	}
	if fraction := unsigned[digits+1:]; unsigned[digits] == '.' && !n.whole && fraction != "" && countDigits(fraction) == len(fraction) {
		if len(fraction) != groupDigits || !isNumber(unsigned, ',', true) {
			return text, n.marks.prove(decimalPoint, line, text)
		}
		if n.marks.choose(line, text, n.standard) == decimalPoint {
			return text, nil
		}
	}
	if text == "NaN" || unsigned == "Infinity" {
		return text, nil
	}
	number, err := n.respell(text, line)
	if err == nil && n.whole {
		return n.withoutFraction(number, text)
	}
	return number, err
}

func (n *numberReader) respell(text string, line int64) (string, error) {
	narrow := text
	if utf8.RuneCountInString(text) < len(text) {
		narrow = width.Fold.String(text)
	}
	mantissa, negative := cutSign(narrow)
	exponent := ""
	if at := strings.IndexAny(mantissa, "eE"); at >= 0 {
		mantissa, exponent = mantissa[:at], mantissa[at:]
	}
	asPoint, asComma := isNumber(mantissa, '.', exponent == ""), isNumber(mantissa, ',', exponent == "")
	if power := strings.TrimLeft(exponent, "eE+-"); !asPoint && !asComma || countDigits(power) < len(power) {
		return "", fmt.Errorf("%s is not a number", shown(text))
	}
	var way reading
	var err error
	switch {
	case !strings.ContainsAny(mantissa, ".,"):
	case asPoint && asComma:
		way = n.marks.choose(line, text, n.standard && strings.Contains(mantissa, "."))
	case asPoint:
		err = n.marks.prove(decimalPoint, line, text)
	default:
		way, err = decimalComma, n.marks.prove(decimalComma, line, text)
	}
	if n.buf = n.buf[:0]; negative {
		n.buf = append(n.buf, '-')
	}
	for i := range len(mantissa) {
		if c := mantissa[i]; isDigit(c) {
			n.buf = append(n.buf, c)
		} else if c == ".,"[way] {
			n.buf = append(n.buf, '.')
		}
	}
	n.buf = append(n.buf, exponent...)
	return types.Freeze(n.buf), err
}

// cutSign takes off a currency symbol, and a sign in any of the places that one is put.
func cutSign(text string) (unsigned string, negative bool) {
	text = trimCurrency(text)
	for _, sign := range [...][2]string{{"-", ""}, {"+", ""}, {"\u2212", ""}, {"", "-"}, {"(", ")"}} {
		if inner, ok := strings.CutPrefix(text, sign[0]); ok && strings.HasSuffix(inner, sign[1]) {
			return trimCurrency(inner[:len(inner)-len(sign[1])]), sign[0] != "+"
		}
	}
	return text, false
}

func trimCurrency(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return r == '$' || r == ' ' || r >= utf8.RuneSelf && unicode.In(r, unicode.Sc, unicode.Zs)
	})
}

// isNumber reports whether text is digits, perhaps in groups, with at most one decimal mark.
func isNumber(text string, mark byte, mayGroup bool) bool {
	end := indexOrEnd(text, mark)
	whole, fraction := text[:end], text[min(end+1, len(text)):]
	lead := countDigits(whole)
	switch {
	case countDigits(fraction) < len(fraction):
		return false
	case lead == len(whole):
		return whole != "" || fraction != ""
	case !mayGroup || lead == 0 || lead > groupDigits || whole[0] == '0':
		return false
	}
	grouper, size := utf8.DecodeRuneInString(whole[lead:])
	if !strings.ContainsRune(".,'\u2019 \u00a0\u202f\u2009", grouper) {
		return false
	}
	for rest := whole[lead:]; rest != ""; rest = rest[size+groupDigits:] {
		if !strings.HasPrefix(rest, whole[lead:lead+size]) || countDigits(rest[size:]) != groupDigits {
			return false
		}
	}
	return true
}

// withoutFraction spells 12.0 and 1.2E+3 as integers.
func (n *numberReader) withoutFraction(number, text string) (string, error) {
	value, err := types.ParseDecimal(number)
	if err != nil {
		return "", err
	}
	integer, fits := value.Int64()
	if !fits || types.DecimalOf(integer).Compare(value) != 0 {
		return "", fmt.Errorf("%s is not a whole number that the field can hold", shown(text))
	}
	n.buf = strconv.AppendInt(n.buf[:0], integer, 10)
	return types.Freeze(n.buf), nil
}
