package types

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// Numeric is an exact decimal number.
var Numeric = Type{&Def{
	OID: 1700, Name: "numeric", SQLName: "numeric", Rep: RepNumeric, Size: -1, Category: CategoryNumeric,
	ParseText: parseNumeric, ParseBinary: parseNumericBinary,
	AppendText: appendNumeric, AppendBinary: appendNumericBinary,
	ParseModifier: parseNumericModifier, FormatModified: formatNumeric,
}, NoMod}

// maxDeclaredDigits bounds the precision and the scale in numeric(p, s).
const maxDeclaredDigits = 1000

// A modifier holds the precision above bit 16, and a signed scale in 11 bits.
const modifierScaleBits = 11

func parseNumericModifier(args []int32) (int32, error) {
	if len(args) > 2 {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "invalid NUMERIC type modifier")
	}
	precision, scale := args[0], int32(0)
	if len(args) == 2 {
		scale = args[1]
	}
	if precision < 1 || precision > maxDeclaredDigits {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue,
			"NUMERIC precision %d must be between 1 and %d", precision, maxDeclaredDigits)
	}
	if scale < -maxDeclaredDigits || scale > maxDeclaredDigits {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue,
			"NUMERIC scale %d must be between %d and %d", scale, -maxDeclaredDigits, maxDeclaredDigits)
	}
	return NumericModifier(precision, scale), nil
}

// NumericModifier returns the modifier of numeric(precision, scale), and checks neither.
func NumericModifier(precision, scale int32) int32 {
	return (precision<<16 | scale&(1<<modifierScaleBits-1)) + modifierOffset
}

func splitNumericModifier(mod int32) (precision, scale int32) {
	mod -= modifierOffset
	return mod >> 16, mod << (32 - modifierScaleBits) >> (32 - modifierScaleBits)
}

func formatNumeric(mod int32) string {
	precision, scale := splitNumericModifier(mod)
	return fmt.Sprintf("numeric(%d,%d)", precision, scale)
}

// Fit rounds d to the scale of a numeric modifier, and checks its precision.
func (d Decimal) Fit(mod int32) (Decimal, error) {
	if mod == NoMod || d.IsNaN() {
		return d, nil
	}
	precision, scale := splitNumericModifier(mod)
	d = d.Round(scale)
	if d.IsZero() || d.IsFinite() && d.Exponent() < int(precision-scale) {
		return d, nil
	}
	rule := fmt.Sprintf("must round to an absolute value less than 10^%d", precision-scale)
	if !d.IsFinite() {
		rule = "cannot hold an infinite value"
	} else if precision == scale {
		rule = "must round to an absolute value less than 1"
	}
	return Decimal{}, pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, rule)
}

// fitsAsItIs is the common case of Fit, for a small d, in a form that inlines.
func (d Decimal) fitsAsItIs(mod int32) bool {
	precision, scale := splitNumericModifier(mod)
	return mod == NoMod || d.Scale == scale && magnitudeOf(d.Coef) < powersOfTen[min(precision, maxSmallDigits)]
}

func parseNumeric(_ *Env, input string, out *Vector) (err error) {
	value, plain := parsePlainDecimal(input)
	if !plain {
		if value, err = parseDecimal(input, out.Type); err != nil {
			return err
		}
	}
	if !plain || !value.fitsAsItIs(out.Type.Mod) {
		if value, err = value.Fit(out.Type.Mod); err != nil {
			return err
		}
	}
	out.Decimals = append(out.Decimals, value)
	return nil
}

// ParseDecimal reads the text form of a numeric.
func ParseDecimal(input string) (Decimal, error) {
	if value, plain := parsePlainDecimal(input); plain {
		return value, nil
	}
	return parseDecimal(input, Numeric)
}

// parsePlainDecimal reads the usual spelling: a sign or none, then a few digits
// with at most one point among them.
func parsePlainDecimal(input string) (Decimal, bool) {
	negative, digits := cutSign(input)
	if len(digits) > maxSmallDigits+1 {
		return Decimal{}, false
	}
	var coef int64
	count, scale := len(digits), 0
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			coef = 10*coef + int64(digit)
		} else if digits[i] == '.' && count == len(digits) {
			count, scale = count-1, count-1-i
		} else {
			return Decimal{}, false
		}
	}
	if negative {
		coef = -coef
	}
	return Decimal{Coef: coef, Scale: int32(scale)}, count > 0 && count <= maxSmallDigits
}

// parseDecimal reads any spelling of a value of type t, which it does not fit to
// the modifier.
func parseDecimal(input string, t Type) (Decimal, error) {
	number := trimBlanks(input)
	negative, unsigned := cutSign(number)
	var value Decimal
	var rest string
	var err error
	switch base, digits := cutBase(unsigned); {
	case strings.EqualFold(number, "nan"):
		value = decimalNaN
	case strings.EqualFold(unsigned, "inf") || strings.EqualFold(unsigned, "infinity"):
		value = DecimalInfinity(1)
	case base != 10:
		if digits, rest = cutDigits(digits, base); digits == "" || rest != "" {
			return Decimal{}, invalidSyntax(t, input)
		}
		value, err = decimalOfDigits(digits, base, 0)
	default:
		digits, scale, ok := splitScientific(unsigned)
		if !ok {
			return Decimal{}, invalidSyntax(t, input)
		}
		if excess := scale - (maxDeclaredDigits + 1); t.Mod != NoMod && excess > 0 {
			// These digits cannot affect rounding to any declared scale.
			digits, scale = digits[:max(len(digits)-excess, 0)], scale-excess
		}
		value, err = decimalOfDigits(digits, 10, scale)
	}
	if negative {
		value = value.Neg()
	}
	return value, err
}

// splitScientific reads digits, with an optional point and exponent, as digits
// times 10^-scale.
func splitScientific(s string) (digits string, scale int, ok bool) {
	whole, s := cutDigits(s, 10)
	var fraction string
	if after, found := strings.CutPrefix(s, "."); found {
		fraction, s = cutDigits(after, 10)
	}
	digits, scale = whole+fraction, len(fraction)
	if s != "" && (s[0] == 'e' || s[0] == 'E') {
		negative, unsigned := cutSign(s[1:])
		var exponentDigits string
		if exponentDigits, s = cutDigits(unsigned, 10); exponentDigits == "" {
			return "", 0, false
		}
		// An exponent out of range comes back as the largest, which overflows later.
		exponent, _ := strconv.ParseInt(exponentDigits, 10, 32)
		if negative {
			exponent = -exponent
		}
		scale -= int(exponent)
	}
	return digits, scale, digits != "" && s == ""
}

// decimalOfDigits checks the limits before it converts.
func decimalOfDigits(digits string, base, scale int) (Decimal, error) {
	digits = strings.TrimLeft(digits, "0")
	switch {
	case scale > MaxDecimalScale || scale < -math.MaxInt32/2:
		return Decimal{}, DecimalOverflow()
	case digits == "":
		return Decimal{Scale: int32(max(scale, 0))}, nil
	case float64(len(digits)-1)*math.Log10(float64(base))-float64(scale) > MaxDecimalWholeDigits:
		return Decimal{}, DecimalOverflow()
	}
	return DecimalOfBig(bigOfDigits(digits, base), int32(scale)).Checked()
}

// bigOfDigits converts digits without a sign. It takes a long number by halves, since SetString takes quadratic time and memory.
func bigOfDigits(digits string, base int) *big.Int {
	const short = 2000
	if len(digits) <= short {
		value, _ := new(big.Int).SetString(digits, base)
		return value
	}
	low := len(digits) / 2
	value := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(low)), nil)
	value.Mul(value, bigOfDigits(digits[:len(digits)-low], base))
	return value.Add(value, bigOfDigits(digits[len(digits)-low:], base))
}

func appendNumeric(_ *Env, buf []byte, v *Vector, row int) []byte { return v.Decimal(row).Append(buf) }

// String returns the text form of d.
func (d Decimal) String() string { return Freeze(d.Append(nil)) }

// Append appends the text form of d.
func (d Decimal) Append(buf []byte) []byte {
	switch d.Form {
	case DecimalSmall:
		return appendScaled(buf, d.Coef, int(d.Scale))
	case DecimalNaN:
		return append(buf, "NaN"...)
	case DecimalInf:
		return append(buf, "Infinity"...)
	case DecimalNegInf:
		return append(buf, "-Infinity"...)
	default:
		return append(buf, d.wide().StringFixed(d.Scale)...)
	}
}
