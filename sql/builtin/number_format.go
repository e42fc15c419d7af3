package builtin

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cairn/sql/types"
)

func (t *numberTemplate) formatDecimal(ctx *Context, d types.Decimal) (_ string, err error) {
	switch {
	case t.has(hasExponent):
		return t.scientific(d), nil
	case t.has(hasRoman):
		n, err := integerArithmetic{types.Int4.Def}.fromDecimal(ctx, d)
		if err != nil && !d.IsFinite() {
			return "", err
		}
		return t.roman(ctx, n)
	case t.shift > 0:
		if d, err = d.Mul(types.DecimalOfBig(types.BigPowerOfTen(t.shift), 0)); err != nil {
			return "", err
		}
	}
	if d.IsFinite() {
		d = d.Round(int32(t.fraction))
	}
	t.digits = d.Append(t.digits[:0])
	return t.format(ctx, t.fraction)
}

// formatFloat shows no more digits than the type is sure of.
func (t *numberTemplate) formatFloat(ctx *Context, f float64, float types.Type) (string, error) {
	if f *= math.Pow10(t.shift); float.Is(types.Float4) {
		f = float64(float32(f))
	}
	sureDigits, finite := float.FloatDigits(), !math.IsNaN(f) && !math.IsInf(f, 0)
	switch {
	case t.has(hasRoman):
		return t.roman(ctx, int64(math.RoundToEven(max(0, min(f, math.MaxInt32)))))
	case !finite && t.has(hasExponent):
		return t.scientific(types.DecimalOfFloat(f, sureDigits)), nil
	case !finite:
		t.digits = types.DecimalOfFloat(f, sureDigits).Append(t.digits[:0])
		return t.format(ctx, max(0, min(t.fraction, sureDigits-len(bytes.TrimLeft(t.digits, "-")))))
	case t.has(hasExponent):
		return strings.Replace(fmt.Sprintf("%+.*e", t.fraction, f), "+", " ", int(types.Truth(!math.Signbit(f)))), nil
	}
	t.digits = strconv.AppendFloat(t.digits[:0], math.Abs(f), 'f', 0, 64)
	fraction := max(0, min(t.fraction, sureDigits-len(t.digits)))
	t.digits = strconv.AppendFloat(t.digits[:0], f, 'f', fraction, 64)
	return t.format(ctx, fraction)
}

func (t *numberTemplate) scientific(d types.Decimal) string {
	if !d.IsFinite() {
		return " " + strings.Repeat("#", t.whole) + "." + strings.Repeat("#", t.fraction+len("e+00"))
	}
	coefficient, exponent := d.Abs().Coefficient(), 0
	places := len(coefficient.String()) - 1
	if !d.IsZero() {
		exponent = places - int(d.Scale)
	}
	mantissa := types.DecimalOfBig(coefficient, int32(places)).Round(int32(t.fraction))
	return fmt.Sprintf("%c%se%+03d", " -"[types.Truth(d.Sign() < 0)], mantissa, exponent)
}

func (t *numberTemplate) roman(ctx *Context, n int64) (string, error) {
	const width, greatest = 15, 3999
	numeral := strings.Repeat("#", width)
	if n >= 1 && n <= greatest {
		numeral = romanNumeral(n)
	}
	if !t.has(hasFill) {
		numeral = strings.Repeat(" ", width-len(numeral)) + numeral
	}
	ctx.scratch = ctx.scratch[:0]
	for _, item := range t.items {
		switch start := len(ctx.scratch); item.pattern {
		case "":
			ctx.scratch = append(ctx.scratch, item.text...)
		case "RN":
			ctx.scratch = append(ctx.scratch, numeral...)
			recaseASCII(ctx.scratch[start:], false, item.text == "rn")
		}
	}
	return ctx.keepScratch()
}

// A cell is what one digit or point of a template shows: a character, or one of these.
const (
	blankCell   = ' ' // a leading zero
	droppedCell = '_' // a trailing zero under FM
)

// layOut fills the cells from an unsigned number that has so many digits of fraction.
func (t *numberTemplate) layOut(number []byte, fraction int) {
	width, whole := t.whole+t.shift, len(number)
	if point := bytes.IndexByte(number, '.'); point >= 0 {
		whole = point
	}
	t.cells = t.cells[:0]
	if whole > width {
		t.cells = slices.Concat(bytes.Repeat([]byte{'#'}, width), []byte{'.'}, bytes.Repeat([]byte{'#'}, fraction))
		return
	}
	for i := range width - whole {
		t.cells = append(t.cells, " 0"[types.Truth(t.zerosFrom >= 0 && i >= t.zerosFrom)])
	}
	t.cells = append(t.cells, number...)
	shown := max(0, len(t.cells)-width-1) // NaN has no fraction
	for t.has(hasFill) && shown > t.keptFraction && t.cells[width+shown] == '0' {
		t.cells[width+shown] = droppedCell
		shown--
	}
	// The zero of 0.5 is a leading one, unless no other digit would be left.
	if number[0] == '0' && t.zerosFrom < 0 && shown > 0 {
		t.cells[width-1] = blankCell
	}
}

// signs returns what goes just before and just after the digits.
func (t *numberTemplate) signs(negative bool) (before, after string) {
	switch sign := "+-"[types.Truth(negative):][:1]; {
	case t.has(hasMinus):
		return "", ""
	case t.has(hasAnchoredSign) && t.signAt >= 0 && t.signAt < t.whole+t.shift:
		return sign, ""
	case t.has(hasAnchoredSign):
		return "", sign
	case negative && t.has(hasBrackets):
		return "<", ">"
	case negative:
		return sign, ""
	case t.has(hasFill) && !t.has(hasPlus):
		return "", ""
	case t.has(hasBrackets):
		return " ", " "
	}
	return t.padding(), ""
}

func (t *numberTemplate) padding() string {
	if t.has(hasFill) {
		return ""
	}
	return " "
}

// format writes the number in t.digits, which has so many digits of fraction.
func (t *numberTemplate) format(ctx *Context, fraction int) (string, error) {
	number, negative := bytes.CutPrefix(t.digits, []byte{'-'})
	t.layOut(number, fraction)
	before, after := t.signs(negative)
	last := t.whole + t.shift + fraction - int(types.Truth(!t.has(hasPoint)))
	buf, next := ctx.scratch[:0], 0
	for _, item := range t.items {
		if item.pattern != "9" && item.pattern != "0" && item.pattern != "." && item.pattern != "D" {
			buf = t.appendMark(buf, item, t.cells[:min(next, len(t.cells))], negative)
			continue
		}
		switch {
		case next >= len(t.cells) && t.has(hasFill) && item.pattern == "9" && bytes.IndexByte(t.cells, '.') >= 0:
		case next >= len(t.cells): // a float has run out of digits, or NaN of letters
			ctx.scratch = buf
			return ctx.keepScratch()
		case t.cells[next] == blankCell:
			buf = append(buf, t.padding()...)
		case t.cells[next] != droppedCell:
			buf, before = append(append(buf, before...), t.cells[next]), ""
		}
		if next == last {
			buf = append(buf, after...)
		}
		next++
	}
	ctx.scratch = buf
	return ctx.keepScratch()
}

// appendMark writes an item that takes no cell, and that comes after those shown.
func (t *numberTemplate) appendMark(buf []byte, item templateItem, shown []byte, negative bool) []byte {
	mark := ""
	switch item.pattern {
	case "":
		mark = item.text
	case ",", "G":
		if mark = ","; len(shown) == 0 || strings.IndexByte(" _.", shown[len(shown)-1]) >= 0 {
			mark = t.padding()
		}
	case "L":
		mark = " " // the currency symbol of the C locale
	case "MI", "PL", "SG":
		if mark = "+-"[types.Truth(negative):][:1]; item.pattern == "MI" && !negative || item.pattern == "PL" && negative {
			mark = t.padding()
		}
	case "TH":
		if negative || t.has(hasPoint) || len(t.cells) == 0 || !startsWithDigit(types.Freeze(t.cells[len(t.cells)-1:])) {
			break
		}
		lastTwo, _ := strconv.Atoi(string(t.digits[max(0, len(t.digits)-2):]))
		buf = append(buf, ordinalSuffix(int64(lastTwo))...)
		recaseASCII(buf[len(buf)-2:], item.text == "TH", false)
	}
	return append(buf, mark...)
}
