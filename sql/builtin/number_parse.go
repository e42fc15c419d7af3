package builtin

import (
	"math"
	"strings"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// A numberScanner picks a number's sign, digits and point out of text. Each item of
// the template takes about one character, and what does not fit is passed over.
type numberScanner struct {
	*numberTemplate
	rest string
	// number starts with the sign, which is a space until one is read.
	number []byte
	// places counts the digits read after the point, and is -1 before it.
	places int
	count  int
}

func (t *numberTemplate) parse(_ *Context, input string) (none types.Decimal, _ error) {
	switch {
	case len(t.items) == 0:
		return none, errNull
	case t.has(hasExponent):
		return none, pgerr.New(pgerr.FeatureNotSupported, `"EEEE" not supported for input`)
	case t.has(hasRoman):
		return none, pgerr.New(pgerr.FeatureNotSupported, `"RN" not supported for input`)
	}
	s := numberScanner{numberTemplate: t, rest: input, number: append(t.digits[:0], ' '), places: -1}
	for i := 0; i < len(t.items) && s.rest != ""; i++ {
		s.scan(t.items[i].pattern)
	}
	t.digits = s.number
	places := max(s.places, 0)
	t.parsed.Type = types.Numeric.WithMod(types.NumericModifier(int32(min(t.whole+t.shift+places, math.MaxInt16)), int32(places)))
	t.parsed.Reset()
	if err := types.Numeric.ParseText(nil, strings.TrimSuffix(types.Freeze(s.number), "."), &t.parsed); err != nil {
		return none, err
	}
	d := t.parsed.Decimal(0)
	if t.shift == 0 {
		return d, nil
	}
	// The quotient has the scale that 10 to the power of -shift would have.
	const significantDigits = 16
	return d.Mul(types.Decimal{Coef: 1, Scale: int32(t.shift)}.Round(int32(significantDigits + t.shift)))
}

func (s *numberScanner) scan(pattern string) {
	switch pattern {
	case "":
		s.rest = skipCharacter(s.rest)
	case "9", "0", ".", "D":
		s.scanDigit(pattern == "9" || pattern == "0")
		s.rest = s.rest[min(1, len(s.rest)):]
	case ",", "G":
		if !s.has(hasFill) {
			s.rest = strings.TrimPrefix(s.rest, ",")
		}
	case "L":
		s.skipText()
	case "TH":
		if !s.has(hasPoint) {
			s.skipText()
			s.skipText()
		}
	case "MI", "PL", "SG":
		if c := s.rest[0]; c == '-' && pattern != "PL" || c == '+' && pattern != "MI" {
			s.number[0], s.rest = c, s.rest[1:]
		} else {
			s.skipText()
		}
	}
}

// skipText skips a character unless it could be part of a number.
func (s *numberScanner) skipText() {
	if s.rest != "" && strings.IndexByte("0123456789.,+-", s.rest[0]) < 0 {
		s.rest = skipCharacter(s.rest)
	}
}

// acceptSign takes the byte at an offset for the sign, if it is one and there is none yet.
func (s *numberScanner) acceptSign(offset int) bool {
	if s.number[0] != ' ' || offset >= len(s.rest) || s.rest[offset] != '-' && s.rest[offset] != '+' {
		return false
	}
	s.number[0] = s.rest[offset]
	return true
}

// scanDigit stops at the last byte that it has used.
func (s *numberScanner) scanDigit(signMayLead bool) {
	s.rest = strings.TrimPrefix(s.rest, " ")
	if signMayLead && s.count == 0 && s.number[0] == ' ' {
		if s.has(hasBrackets) && strings.HasPrefix(s.rest, "<") {
			s.number[0], s.rest = '-', s.rest[1:]
		} else if s.acceptSign(0) {
			s.rest = s.rest[1:]
		}
	}
	switch {
	case startsWithDigit(s.rest) && s.places == s.fraction:
		return
	case startsWithDigit(s.rest):
		s.count, s.places = s.count+1, s.places+int(types.Truth(s.places >= 0))
	case s.has(hasPoint) && s.places < 0 && strings.HasPrefix(s.rest, "."):
		s.places = 0
	default:
		if s.count > 0 && s.has(hasPlus|hasMinus) {
			s.acceptSign(0)
		}
		return
	}
	s.number = append(s.number, s.rest[0])
	if s.count > 0 && s.has(hasAnchoredSign) && s.acceptSign(1) {
		s.rest = s.rest[1:]
	}
}
