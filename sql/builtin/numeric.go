package builtin

import "cairn/sql/types"

var (
	decimalOne = types.DecimalOf(1)
	decimalTen = types.DecimalOf(10)
)

// numeric1 and numeric2 declare functions from numeric to numeric. One row can
// take milliseconds once it outgrows an int64, so those check for cancellation.
func numeric1(name string, body func(types.Decimal) (types.Decimal, error)) *Func {
	return func1(name, types.Numeric, types.Numeric, func(ctx *Context, a types.Decimal) (types.Decimal, error) {
		result, err := body(a)
		if err == nil && a.Form|result.Form != types.DecimalSmall {
			err = ctx.canceled()
		}
		return result, err
	})
}

func numeric2(name string, body func(a, b types.Decimal) (types.Decimal, error)) *Func {
	return func2(name, types.Numeric, types.Numeric, types.Numeric, func(ctx *Context, a, b types.Decimal) (types.Decimal, error) {
		result, err := body(a, b)
		if err == nil && a.Form|b.Form|result.Form != types.DecimalSmall {
			err = ctx.canceled()
		}
		return result, err
	})
}

func numericOperators() []*Func {
	numeric := types.Numeric
	return []*Func{
		shortcut2(numeric2("+", types.Decimal.Add), addDecimals),
		shortcut2(numeric2("-", types.Decimal.Sub), subtractDecimals),
		shortcut2(numeric2("*", types.Decimal.Mul), multiplyDecimals),
		numeric2("/", types.Decimal.Div),
		numeric2("%", types.Decimal.Mod),
		numeric2("^", decimalPower),
		func1("+", numeric, numeric, identity[types.Decimal]),
		func1("-", numeric, numeric, pure1(types.Decimal.Neg)),
		func1("@", numeric, numeric, pure1(types.Decimal.Abs)),
	}
}

func numericFunctions() []*Func {
	numeric := types.Numeric
	ceil := numeric1("ceil", func(d types.Decimal) (types.Decimal, error) { return d.WholeTowards(1) })
	log10 := numeric1("log10", func(d types.Decimal) (types.Decimal, error) { return decimalLog(decimalTen, d) })
	return []*Func{
		func1("abs", numeric, numeric, pure1(types.Decimal.Abs)),
		func1("sign", numeric, numeric, pure1(decimalSign)),
		func1("scale", numeric, types.Int4, decimalScale),
		numeric1("round", func(d types.Decimal) (types.Decimal, error) { return d.Round(0).Checked() }),
		numeric1("trunc", func(d types.Decimal) (types.Decimal, error) { return d.Trunc(0), nil }),
		func2("round", numeric, types.Int4, numeric, toScale(types.Decimal.Round)),
		func2("trunc", numeric, types.Int4, numeric, toScale(types.Decimal.Trunc)),
		ceil, alias("ceiling", ceil),
		numeric1("floor", func(d types.Decimal) (types.Decimal, error) { return d.WholeTowards(-1) }),
		numeric2("mod", types.Decimal.Mod),
		numeric2("div", types.Decimal.Quo),
		numeric1("sqrt", decimalSqrt),
		numeric1("exp", decimalExp),
		numeric1("ln", decimalLn),
		log10, alias("log", log10),
		numeric2("log", decimalLog),
		numeric2("power", decimalPower),
		numeric2("pow", decimalPower),
	}
}

func decimalSign(d types.Decimal) types.Decimal {
	if d.IsNaN() {
		return d
	}
	return types.DecimalOf(int64(d.Sign()))
}

func decimalScale(_ *Context, d types.Decimal) (int64, error) {
	if !d.IsFinite() {
		return 0, errNull
	}
	return int64(d.Scale), nil
}

func toScale(rescale func(types.Decimal, int32) types.Decimal) func(*Context, types.Decimal, int64) (types.Decimal, error) {
	return func(_ *Context, d types.Decimal, scale int64) (types.Decimal, error) {
		return rescale(d, int32(min(max(scale, -types.MaxDecimalWholeDigits-1), types.MaxDecimalScale))).Checked()
	}
}
