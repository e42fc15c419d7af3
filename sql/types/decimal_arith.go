package types

import (
	"math"
	"math/big"
	"math/bits"

	"cairn/sql/pgerr"
)

// Division and the other inexact operations choose a scale that gives about
// InexactDigits significant digits, but never more than MaxInexactScale.
const (
	InexactDigits   = 16
	MaxInexactScale = 1000
)

var decimalNaN = Decimal{Form: DecimalNaN}

// DivisionByZero is the error of that name.
func DivisionByZero() error { return pgerr.New(pgerr.DivisionByZero, "division by zero") }

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	switch {
	case d.Form == DecimalSmall && d.Coef != math.MinInt64:
		return Decimal{Coef: -d.Coef, Scale: d.Scale}
	case d.IsFinite():
		return DecimalOfBig(new(big.Int).Neg(d.Coefficient()), d.Scale)
	case d.IsNaN():
		return d
	}
	return DecimalInfinity(-d.Sign())
}

// Abs returns the absolute value of d.
func (d Decimal) Abs() Decimal {
	if d.Sign() < 0 {
		return d.Neg()
	}
	return d
}

// Add returns d+other, at the larger of their scales.
func (d Decimal) Add(other Decimal) (Decimal, error) {
	if a, b, scale, ok := alignSmall(d, other); ok {
		if sum, ok := AddInt64(a, b); ok {
			return Decimal{Coef: sum, Scale: scale}, nil
		}
	}
	switch {
	case d.IsFinite() && other.IsFinite():
		return narrow(d.wide().Add(other.wide())).Checked()
	case d.IsFinite():
		return other, nil
	case other.IsFinite() || d.Form == other.Form:
		return d, nil
	}
	return decimalNaN, nil
}

// Sub returns d-other, at the larger of their scales.
func (d Decimal) Sub(other Decimal) (Decimal, error) { return d.Add(other.Neg()) }

// Mul returns d*other, at the sum of their scales.
func (d Decimal) Mul(other Decimal) (Decimal, error) {
	scale := d.Scale + other.Scale
	if d.Form|other.Form == DecimalSmall && scale <= MaxDecimalScale {
		if product, ok := MulInt64(d.Coef, other.Coef); ok {
			return Decimal{Coef: product, Scale: scale}, nil
		}
	}
	switch {
	case d.IsFinite() && other.IsFinite():
		return narrow(d.wide().Mul(other.wide())).Round(min(scale, MaxDecimalScale)).Checked()
	case d.IsNaN() || other.IsNaN() || d.IsZero() || other.IsZero():
		return decimalNaN, nil
	}
	return DecimalInfinity(d.Sign() * other.Sign()), nil
}

// Div returns d/divisor, rounded to the scale that PostgreSQL would choose.
func (d Decimal) Div(divisor Decimal) (Decimal, error) {
	if !d.IsFinite() || !divisor.IsFinite() || divisor.IsZero() {
		return d.divSpecial(divisor)
	}
	weight, first := d.leadingGroup()
	divisorWeight, divisorFirst := divisor.leadingGroup()
	if weight -= divisorWeight; first <= divisorFirst {
		weight--
	}
	scale := min(max(int32(InexactDigits-groupDigits*weight), d.Scale, divisor.Scale), MaxInexactScale)
	if quotient, ok := divSmall(d, divisor, scale); ok {
		return quotient, nil
	}
	return narrow(d.wide().DivRound(divisor.wide(), scale)).Checked()
}

// divSpecial divides where an operand is not finite or the divisor is zero.
func (d Decimal) divSpecial(divisor Decimal) (Decimal, error) {
	switch {
	case d.IsNaN() || divisor.IsNaN() || !d.IsFinite() && !divisor.IsFinite():
		return decimalNaN, nil
	case divisor.IsZero():
		return Decimal{}, DivisionByZero()
	case d.IsFinite():
		return Decimal{}, nil
	}
	return DecimalInfinity(d.Sign() * divisor.Sign()), nil
}

// leadingGroup returns the first digit of d in base 10000, and its power of
// 10000. PostgreSQL holds numerics so, which shows in the scale of a quotient.
func (d Decimal) leadingGroup() (weight int, group uint64) {
	if d.IsZero() {
		return 0, 0
	}
	weight = d.Exponent() >> 2
	following := weight*groupDigits + int(d.Scale)
	switch {
	case d.Form == DecimalBig:
		return weight, magnitudeOf(new(big.Int).Quo(d.Big, BigPowerOfTen(following)).Int64())
	case following < 0:
		return weight, magnitudeOf(d.Coef) * powersOfTen[-following]
	}
	return weight, magnitudeOf(d.Coef) / powersOfTen[following]
}

// divSmall divides in 128 bits, if the quotient at this scale fits an int64.
func divSmall(x, y Decimal, scale int32) (Decimal, bool) {
	shift := int(scale - x.Scale + y.Scale)
	if x.Form|y.Form != DecimalSmall || shift < 0 || shift >= len(powersOfTen) {
		return Decimal{}, false
	}
	divisor := magnitudeOf(y.Coef)
	high, low := bits.Mul64(magnitudeOf(x.Coef), powersOfTen[shift])
	if high >= divisor {
		return Decimal{}, false
	}
	quotient, remainder := bits.Div64(high, low, divisor)
	if quotient >= math.MaxInt64 {
		return Decimal{}, false
	}
	if remainder >= divisor-remainder {
		quotient++
	}
	return Decimal{Coef: int64(quotient) * int64(x.Sign()*y.Sign()), Scale: scale}, true
}

// Quo returns d/divisor without its fraction.
func (d Decimal) Quo(divisor Decimal) (Decimal, error) {
	if !d.IsFinite() || !divisor.IsFinite() || divisor.IsZero() {
		return d.divSpecial(divisor)
	}
	if a, b, _, ok := alignSmall(d, divisor); ok && a != math.MinInt64 {
		return DecimalOf(a / b), nil
	}
	quotient, _ := d.wide().QuoRem(divisor.wide(), 0)
	return narrow(quotient).Checked()
}

// Mod returns what Quo leaves over, which has the sign of d.
func (d Decimal) Mod(divisor Decimal) (Decimal, error) {
	switch {
	case divisor.IsZero() && !d.IsNaN():
		return Decimal{}, DivisionByZero()
	case !d.IsFinite() || divisor.IsNaN():
		return decimalNaN, nil
	case !divisor.IsFinite():
		return d, nil
	}
	if a, b, scale, ok := alignSmall(d, divisor); ok {
		return Decimal{Coef: a % b, Scale: scale}, nil
	}
	return narrow(d.wide().Mod(divisor.wide())), nil
}

// Round returns d with this many digits after its point, or for a negative
// scale this many zeros before it. A half goes away from zero.
func (d Decimal) Round(scale int32) Decimal { return d.rescale(scale, true) }

// Trunc is Round, but always towards zero.
func (d Decimal) Trunc(scale int32) Decimal { return d.rescale(scale, false) }

func (d Decimal) rescale(scale int32, round bool) Decimal {
	if d.Scale == scale || !d.IsFinite() {
		return d
	}
	if d.Form == DecimalSmall {
		if result, ok := d.rescaleSmall(scale, round); ok {
			return result
		}
	}
	if scale > d.Scale {
		return DecimalOfBig(new(big.Int).Mul(d.Coefficient(), BigPowerOfTen(int(scale-d.Scale))), scale)
	}
	unit := BigPowerOfTen(int(d.Scale - scale))
	coef, dropped := new(big.Int).QuoRem(d.Coefficient(), unit, new(big.Int))
	if round && dropped.Lsh(dropped, 1).CmpAbs(unit) >= 0 {
		coef.Add(coef, big.NewInt(int64(d.Sign())))
	}
	return DecimalOfBig(coef, scale)
}

func (d Decimal) rescaleSmall(scale int32, round bool) (Decimal, bool) {
	if scale > d.Scale {
		coef, ok := shiftSmall(d.Coef, scale-d.Scale)
		return Decimal{Coef: coef, Scale: scale}, ok
	}
	if d.Scale-scale > maxSmallDigits {
		return Decimal{}, false
	}
	unit := int64(powersOfTen[d.Scale-scale])
	coef := d.Coef / unit
	if round {
		coef += 2 * (d.Coef % unit) / unit
	}
	coef, ok := shiftSmall(coef, max(-scale, 0))
	return Decimal{Coef: coef, Scale: max(scale, 0)}, ok
}

// WholeTowards returns the first integer from d upwards (1) or downwards (-1).
func (d Decimal) WholeTowards(direction int) (Decimal, error) {
	whole := d.Trunc(0)
	if d.Compare(whole) == direction {
		return whole.Add(DecimalOf(int64(direction)))
	}
	return whole, nil
}
