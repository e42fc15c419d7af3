package builtin

import "cairn/sql/types"

// The values of a column that declares a scale all have it, and nearly always fit an int64.
// These loops work on such a batch's coefficients.

func shortcut2(f *Func, shortcut func([]*types.Vector, []types.Decimal) bool) *Func {
	f.Kernel = withShortcut(f.Kernel, shortcut)
	return f
}

// alignDecimals returns the slots of a flat vector and of another operand, if they have one
// scale or the other is a constant that can be given it.
func alignDecimals(flat, other *types.Vector, rows int) (a, b []types.Decimal, bMask int, ok bool) {
	if flat.Shape != types.Flat {
		return nil, nil, 0, false
	}
	scale, ok := types.CommonScale(flat.Decimals[:rows])
	switch b, bMask = operand[types.Decimal](other); {
	case !ok:
	case other.Shape == types.Flat:
		otherScale, common := types.CommonScale(b[:rows])
		ok = common && otherScale == scale
	default:
		var coef int64
		if coef, ok = b[0].CoefAt(scale); b[0].Scale != scale {
			b = []types.Decimal{{Coef: coef, Scale: scale}}
		}
	}
	if !ok {
		return nil, nil, 0, false
	}
	return flat.Decimals[:rows], b, bMask, true
}

func addDecimals(args []*types.Vector, results []types.Decimal) bool {
	left, right := args[0], args[1]
	if left.Shape == types.Constant {
		left, right = right, left
	}
	a, b, mask, ok := alignDecimals(left, right, len(results))
	for i := 0; i < len(a) && ok; i++ {
		var coef int64
		coef, ok = types.AddInt64(a[i].Coef, b[i&mask].Coef)
		results[i] = types.Decimal{Coef: coef, Scale: a[i].Scale}
	}
	return ok
}

func subtractDecimals(args []*types.Vector, results []types.Decimal) bool {
	left, right, mirrored := args[0], args[1], args[0].Shape == types.Constant
	if mirrored {
		left, right = right, left
	}
	a, b, mask, ok := alignDecimals(left, right, len(results))
	for i := 0; i < len(a) && ok; i++ {
		x, y := a[i].Coef, b[i&mask].Coef
		if mirrored {
			x, y = y, x
		}
		x, ok = types.SubInt64(x, y)
		results[i] = types.Decimal{Coef: x, Scale: a[i].Scale}
	}
	return ok
}

func multiplyDecimals(args []*types.Vector, results []types.Decimal) bool {
	a, aMask := operand[types.Decimal](args[0])
	b, bMask := operand[types.Decimal](args[1])
	for i := range results {
		x, y := &a[i&aMask], &b[i&bMask]
		coef, fits := types.MulInt64(x.Coef, y.Coef)
		if !fits || x.Form|y.Form != types.DecimalSmall || x.Scale+y.Scale > types.MaxDecimalScale {
			return false
		}
		results[i] = types.Decimal{Coef: coef, Scale: x.Scale + y.Scale}
	}
	return true
}
