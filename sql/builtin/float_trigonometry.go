package builtin

import (
	"math"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

const radiansPerDegree = math.Pi / 180

func trigonometricFunctions() []*Func {
	double, huge, inf := types.Float8, math.MaxFloat64, math.Inf(1)
	within := func(name string, low, high float64, f func(float64) float64) *Func {
		return func1(name, double, double, func(_ *Context, x float64) (float64, error) {
			switch {
			case x < low || x > high:
				return 0, pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")
			case math.IsNaN(x):
				return x, nil
			}
			return f(x), nil
		})
	}
	return []*Func{
		within("sin", -huge, huge, libmSin), within("sind", -huge, huge, sinDegrees),
		within("cos", -huge, huge, libmCos), within("cosd", -huge, huge, cosDegrees),
		within("tan", -huge, huge, libmTan), within("tand", -huge, huge, func(x float64) float64 { return ratioDegrees(x, false) }),
		within("cot", -huge, huge, func(x float64) float64 { return 1 / libmTan(x) }),
		within("cotd", -huge, huge, func(x float64) float64 { return ratioDegrees(x, true) }),
		within("asin", -1, 1, libmAsin), within("asind", -1, 1, asinDegrees),
		within("acos", -1, 1, libmAcos), within("acosd", -1, 1, acosDegrees),
		within("atan", -inf, inf, libmAtan),
		within("atand", -inf, inf, func(x float64) float64 { return arcDegrees(libmAtan(x)) }),
		func2("atan2", double, double, double, pure2(libmAtan2)),
		func2("atan2d", double, double, double, pure2(func(y, x float64) float64 { return arcDegrees(libmAtan2(y, x)) })),
		within("sinh", -inf, inf, libmSinh), within("asinh", -inf, inf, libmAsinh),
		within("cosh", -inf, inf, libmCosh), within("acosh", 1, inf, libmAcosh),
		within("tanh", -inf, inf, libmTanh), within("atanh", -1, 1, libmAtanh),
		within("erf", -inf, inf, libmErf), within("erfc", -inf, inf, libmErfc),
		func1("degrees", double, double, func(ctx *Context, x float64) (float64, error) {
			return floatArithmetic{}.divide(ctx, x, radiansPerDegree)
		}),
		func1("radians", double, double, func(ctx *Context, x float64) (float64, error) {
			return floatArithmetic{}.multiply(ctx, x, radiansPerDegree)
		}),
	}
}

// The functions in degrees are exact at 30, 45, 60 and 90, because each is scaled by what
// the library gives there.
var (
	sinOf30, versineOf60   = sinOfDegrees(30), versineOfDegrees(60)
	asinOfHalf, acosOfHalf = libmAsin(0.5), libmAcos(0.5)
	tanOf45                = acuteSin(45) / acuteCos(45)
)

func sinOfDegrees(x float64) float64 { return libmSin(x * radiansPerDegree) }

func versineOfDegrees(x float64) float64 { return 1 - libmCos(x*radiansPerDegree) }

func acuteSin(x float64) float64 {
	if x <= 30 {
		return sinOfDegrees(x) / sinOf30 / 2
	}
	return 1 - versineOfDegrees(90-x)/versineOf60/2
}

func acuteCos(x float64) float64 {
	if x <= 60 {
		return 1 - versineOfDegrees(x)/versineOf60/2
	}
	return sinOfDegrees(90-x) / sinOf30 / 2
}

// acute returns the angle up to 90 that has the sine and cosine of x, but for their signs.
func acute(x float64) (angle, sinSign, cosSign float64) {
	angle, sinSign, cosSign = math.Mod(x, 360), 1, 1
	if angle < 0 {
		angle, sinSign = -angle, -1
	}
	if angle > 180 {
		angle, sinSign = 360-angle, -sinSign
	}
	if angle > 90 {
		angle, cosSign = 180-angle, -1
	}
	return angle, sinSign, cosSign
}

func sinDegrees(x float64) float64 {
	angle, sign, _ := acute(x)
	return sign * acuteSin(angle)
}

func cosDegrees(x float64) float64 {
	angle, _, sign := acute(x)
	return sign * acuteCos(angle)
}

// ratioDegrees is the tangent, or its inverse. Neither is ever -0.
func ratioDegrees(x float64, inverse bool) float64 {
	angle, sinSign, cosSign := acute(x)
	over, under := acuteSin(angle), acuteCos(angle)
	if inverse {
		over, under = under, over
	}
	if over == 0 {
		return 0
	}
	return sinSign * cosSign * (over / under / tanOf45)
}

func arcDegrees(radians float64) float64 { return radians / (math.Pi / 4) * 45 }

func asinDegrees(x float64) float64 {
	if math.Abs(x) <= 0.5 {
		return libmAsin(x) / asinOfHalf * 30
	}
	return math.Copysign(90-acosDegrees(math.Abs(x)), x)
}

func acosDegrees(x float64) float64 {
	if x > 0.5 {
		return float64(libmAcos(x) / acosOfHalf * 60)
	}
	return 90 - float64(asinDegrees(x))
}
