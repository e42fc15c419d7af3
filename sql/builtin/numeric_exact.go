package builtin

import (
	"math/big"
	"strings"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// maxFactorial is the greatest number whose factorial a numeric can hold.
const maxFactorial = 32177

func arithmeticFunctions() []*Func {
	numeric, integer := types.Numeric, types.Int4
	functions := []*Func{
		numeric2("gcd", decimalGCD), numeric2("lcm", decimalLCM),
		numeric1("trim_scale", func(d types.Decimal) (types.Decimal, error) { return trimScale(d), nil }),
		func1("min_scale", numeric, integer, func(ctx *Context, d types.Decimal) (int64, error) { return decimalScale(ctx, trimScale(d)) }),
		func1("factorial", types.Int8, numeric, factorial),
	}
	for _, t := range []types.Type{integer, types.Int8} {
		in := integerArithmetic{t.Def}
		functions = append(functions, func2("gcd", t, t, t, in.gcd), func2("lcm", t, t, t, in.lcm))
	}
	return functions
}

func signedGCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (in integerArithmetic) gcd(ctx *Context, a, b int64) (int64, error) {
	return in.abs(ctx, signedGCD(a, b))
}

func (in integerArithmetic) lcm(ctx *Context, a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	multiple, err := in.multiply(ctx, a/signedGCD(a, b), b)
	if err != nil {
		return 0, err
	}
	return in.abs(ctx, multiple)
}

// atOneScale computes on the coefficients of two finite numerics at the greater of their scales.
func atOneScale(a, b types.Decimal, compute func(x, y *big.Int) *big.Int) (types.Decimal, error) {
	if !a.IsFinite() || !b.IsFinite() {
		return types.Decimal{Form: types.DecimalNaN}, nil
	}
	scale := max(a.Scale, b.Scale)
	return types.DecimalOfBig(compute(a.Trunc(scale).Coefficient(), b.Trunc(scale).Coefficient()), scale).Checked()
}

func decimalGCD(a, b types.Decimal) (types.Decimal, error) {
	return atOneScale(a, b, func(x, y *big.Int) *big.Int { return new(big.Int).GCD(nil, nil, x, y) })
}

func decimalLCM(a, b types.Decimal) (types.Decimal, error) {
	return atOneScale(a, b, func(x, y *big.Int) *big.Int {
		result := new(big.Int).GCD(nil, nil, x, y)
		if result.Sign() == 0 {
			return result
		}
		return result.Abs(result.Mul(result.Quo(x, result), y))
	})
}

func trimScale(d types.Decimal) types.Decimal {
	if d.Form == types.DecimalBig {
		digits := d.Big.String()
		return d.Trunc(max(d.Scale-int32(len(digits)-len(strings.TrimRight(digits, "0"))), 0))
	}
	for d.Scale > 0 && d.Coef%10 == 0 {
		d.Coef, d.Scale = d.Coef/10, d.Scale-1
	}
	return d
}

func factorial(ctx *Context, n int64) (types.Decimal, error) {
	switch {
	case n < 0:
		return types.Decimal{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > maxFactorial:
		return types.Decimal{}, types.DecimalOverflow()
	}
	return types.DecimalOfBig(new(big.Int).MulRange(1, n), 0), ctx.canceled()
}
