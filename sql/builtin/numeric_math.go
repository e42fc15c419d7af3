package builtin

import (
	"cmp"
	"math"
	"math/big"

	"cairn/sql/types"
)

// Roots, powers and logarithms of numerics. Each estimates the size of its
// result, picks the scale from that as PostgreSQL does, computes with digits to
// spare, and rounds.

const (
	spareDigits = 20
	// maxExpArgument is where exp overflows, and maxPowerLn where a power with a
	// fractional exponent does.
	maxExpArgument = 6000
	maxPowerLn     = 6020
)

var (
	nearOneLow  = types.Decimal{Coef: 9, Scale: 1}
	nearOneHigh = types.Decimal{Coef: 11, Scale: 1}
)

// inexactScale is the scale of a result of about 10^exponent.
func inexactScale(exponent int, a, b types.Decimal) int32 {
	return min(max(int32(types.InexactDigits-exponent), a.Scale, b.Scale), types.MaxInexactScale)
}

func decimalSqrt(d types.Decimal) (types.Decimal, error) {
	if d.Sign() < 0 {
		return d, negativeSquareRoot()
	}
	if !d.IsFinite() {
		return d, nil
	}
	exponent := 1
	if !d.IsZero() {
		exponent += d.Exponent() >> 2 << 1
	}
	return sqrtAtScale(d, inexactScale(exponent, d, d)), nil
}

func sqrtAtScale(d types.Decimal, scale int32) types.Decimal {
	root := new(big.Int).Sqrt(d.Trunc(2 * (scale + 1)).Coefficient())
	return types.DecimalOfBig(root, scale+1).Round(scale)
}

func decimalExp(d types.Decimal) (types.Decimal, error) {
	if d.Form == types.DecimalNegInf {
		return types.Decimal{}, nil
	}
	if !d.IsFinite() {
		return d, nil
	}
	estimate, _ := toBigFloat(d, spareDigits).Float64()
	if math.Abs(estimate) >= maxExpArgument {
		return beyondRange(estimate)
	}
	exponent := int(estimate * math.Log10E)
	scale := inexactScale(exponent, d, d)
	return fromBigFloat(bigExp(toBigFloat(d, exponent+int(scale))), scale), nil
}

// beyondRange is the outcome of a result whose logarithm is far from zero.
func beyondRange(logarithm float64) (types.Decimal, error) {
	if logarithm > 0 {
		return types.Decimal{}, types.DecimalOverflow()
	}
	return types.Decimal{Scale: types.MaxInexactScale}, nil
}

func decimalLn(d types.Decimal) (types.Decimal, error) {
	if err := checkLogarithm(d.Sign()); err != nil || !d.IsFinite() {
		return d, err
	}
	exponent := lnExponent(d)
	scale := inexactScale(exponent, d, d)
	return fromBigFloat(bigLn(d, exponent+int(scale)), scale), nil
}

func decimalLog(base, d types.Decimal) (types.Decimal, error) {
	if base.IsNaN() || d.IsNaN() {
		return types.Decimal{Form: types.DecimalNaN}, nil
	}
	if err := cmp.Or(checkLogarithm(base.Sign()), checkLogarithm(d.Sign())); err != nil {
		return d, err
	}
	if !base.IsFinite() || !d.IsFinite() {
		return d.Div(base)
	}
	if base.Compare(decimalOne) == 0 {
		return d, types.DivisionByZero()
	}
	exponent := lnExponent(d) - lnExponent(base)
	scale := inexactScale(exponent, base, d)
	quotient := bigLn(d, exponent+int(scale))
	return fromBigFloat(quotient.Quo(quotient, bigLn(base, exponent+int(scale))), scale), nil
}

func isNearOne(d types.Decimal) bool {
	return d.Compare(nearOneLow) >= 0 && d.Compare(nearOneHigh) <= 0
}

// lnExponent estimates the power of ten of ln(d).
func lnExponent(d types.Decimal) int {
	if !isNearOne(d) {
		return int(math.Log10(math.Abs(estimateLog10(d) * math.Ln10)))
	}
	if excess, _ := d.Sub(decimalOne); !excess.IsZero() {
		return excess.Exponent()
	}
	return 0
}

// estimateLog10 returns log10 of the magnitude of d, exactly for a power of ten.
func estimateLog10(d types.Decimal) float64 {
	exponent := d.Exponent()
	leading, _ := toBigFloat(types.DecimalOfBig(d.Coefficient(), d.Scale+int32(exponent)), spareDigits).Float64()
	return float64(exponent) + math.Log10(math.Abs(leading))
}

func decimalPower(base, exponent types.Decimal) (types.Decimal, error) {
	whole := exponent.Trunc(0)
	fractional := whole.Compare(exponent) != 0
	if err := checkPower(base.Sign(), exponent.Sign() < 0, fractional); err != nil {
		return base, err
	}
	odd := whole.IsFinite() && whole.Coefficient().Bit(0) == 1
	var result types.Decimal
	var err error
	switch n, fits := whole.Int64(); {
	case !base.IsFinite() || !exponent.IsFinite():
		result = specialPower(base, exponent)
	case !fractional && fits && n == int64(int32(n)):
		result, err = wholePower(base.Abs(), n, exponent)
	case base.IsZero():
		result.Scale = types.InexactDigits
	default:
		result, err = generalPower(base.Abs(), exponent)
	}
	if base.Sign() < 0 && odd {
		result = result.Neg()
	}
	return result, err
}

// specialPower is the magnitude of a power with an operand that is not finite.
func specialPower(base, exponent types.Decimal) types.Decimal {
	growth := base.Abs().Compare(decimalOne) * exponent.Sign()
	switch {
	case exponent.IsZero() || base.Compare(decimalOne) == 0:
		return decimalOne
	case base.IsNaN() || exponent.IsNaN():
		return types.Decimal{Form: types.DecimalNaN}
	case growth > 0:
		return types.DecimalInfinity(1)
	case growth < 0:
		return types.Decimal{}
	}
	return decimalOne
}

// wholePower squares and multiplies in decimal, so that short results are exact.
func wholePower(base types.Decimal, n int64, exponent types.Decimal) (types.Decimal, error) {
	var estimate float64
	if !base.IsZero() {
		estimate = float64(n) * estimateLog10(base)
	}
	if estimate > types.MaxDecimalWholeDigits || estimate+1 < -types.MaxInexactScale {
		return beyondRange(estimate)
	}
	scale := inexactScale(int(estimate), base, exponent)
	digits := max(int(estimate)+int(scale), 0) + spareDigits
	power, square := scaledInt{big.NewInt(1), 0}, scaledInt{base.Coefficient(), int(base.Scale)}
	for rest := max(n, -n); rest > 0; rest >>= 1 {
		if rest&1 == 1 {
			power = power.times(square, digits)
		}
		if rest > 1 {
			square = square.times(square, digits)
		}
	}
	if n < 0 {
		shift := max(int(scale)+1+power.scale, 0)
		power = scaledInt{new(big.Int).Quo(types.BigPowerOfTen(shift), power.coef), shift - power.scale}
	}
	if power.coef.Sign() == 0 {
		return types.Decimal{Scale: scale}, nil
	}
	return types.DecimalOfBig(power.coef, int32(power.scale)).Round(scale).Checked()
}

// scaledInt is coef times 10^-scale, free of the limits of a Decimal.
type scaledInt struct {
	coef  *big.Int
	scale int
}

// times multiplies, and keeps about this many digits of the product.
func (a scaledInt) times(b scaledInt, digits int) scaledInt {
	product := scaledInt{new(big.Int).Mul(a.coef, b.coef), a.scale + b.scale}
	if excess := int(float64(product.coef.BitLen())*math.Ln2/math.Ln10) - digits; excess > 0 {
		product.coef.Quo(product.coef, types.BigPowerOfTen(excess))
		product.scale -= excess
	}
	return product
}

func generalPower(base, exponent types.Decimal) (types.Decimal, error) {
	lnOfResult := func(digits int) *big.Float {
		ln := bigLn(base, digits)
		return ln.Mul(ln, toBigFloat(exponent, digits))
	}
	estimate, _ := lnOfResult(spareDigits).Float64()
	if math.Abs(estimate) > maxPowerLn {
		return beyondRange(estimate)
	}
	resultExponent := int(estimate * math.Log10E)
	scale := inexactScale(resultExponent, base, exponent)
	return fromBigFloat(bigExp(lnOfResult(resultExponent+int(scale))), scale), nil
}

// toBigFloat converts d with this many significant digits, and some to spare.
func toBigFloat(d types.Decimal, digits int) *big.Float {
	precision := uint(float64(max(digits, 0)+spareDigits) * math.Ln10 / math.Ln2)
	value := new(big.Float).SetPrec(precision).SetInt(d.Coefficient())
	return value.Quo(value, new(big.Float).SetInt(types.BigPowerOfTen(int(d.Scale))))
}

func fromBigFloat(value *big.Float, scale int32) types.Decimal {
	coef, _ := value.Mul(value, new(big.Float).SetInt(types.BigPowerOfTen(int(scale)+1))).Int(nil)
	return types.DecimalOfBig(coef, scale+1).Round(scale)
}

// negligible reports whether term is too small to change sum.
func negligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || term.MantExp(nil) < sum.MantExp(nil)-int(sum.Prec())
}

// bigExp halves x until its Taylor series is quick, and squares the sum back.
func bigExp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+8, 0)
	small := new(big.Float).SetMantExp(x, -halvings)
	sum := new(big.Float).SetPrec(x.Prec() + uint(halvings)).SetInt64(1)
	term := new(big.Float).Set(sum)
	for n := 1.0; !negligible(term, sum); n++ {
		term.Quo(term.Mul(term, small), big.NewFloat(n))
		sum.Add(sum, term)
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// bigLn takes square roots until x is near 1, and then sums the series of
// ln x = 2 atanh((x-1)/(x+1)).
func bigLn(d types.Decimal, digits int) *big.Float {
	x, one, roots := toBigFloat(d, digits), big.NewFloat(1), 0
	z := new(big.Float)
	if isNearOne(d) {
		// Subtract before rounding, or the digits that matter would be lost.
		excess, _ := d.Sub(decimalOne)
		z = toBigFloat(excess, digits)
	} else {
		for ; z.Sub(x, one).MantExp(nil) > -3; roots++ {
			x.Sqrt(x)
		}
	}
	z.Quo(z, x.Add(x, one))
	sum, term, zSquared := new(big.Float).Set(z), new(big.Float), new(big.Float).Mul(z, z)
	for n := 3.0; !negligible(z, sum); n += 2 {
		sum.Add(sum, term.Quo(z.Mul(z, zSquared), big.NewFloat(n)))
	}
	return sum.SetMantExp(sum, roots+1)
}
