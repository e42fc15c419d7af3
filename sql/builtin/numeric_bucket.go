package builtin

import (
	"cmp"
	"math"
	"sort"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func bucketFunctions() []*Func {
	declare := func(t types.Type, body rowBody[int64]) *Func {
		return &Func{Name: "width_bucket", Args: []types.Type{t, t, t, types.Int4}, Result: types.Int4, Kernel: liftRows(body)}
	}
	return []*Func{declare(types.Float8, floatBucket), declare(types.Numeric, decimalBucket), {
		Name: "width_bucket", Args: []types.Type{types.AnyCompatible, types.AnyCompatibleArray}, Result: types.Int4,
		Kernel: withCallState(thresholdBucket),
	}}
}

// thresholdBucket counts the thresholds, which are in order, up to the operand.
func thresholdBucket(list *decodedList, _ *Context, args []*types.Vector, row int) (int64, error) {
	thresholds := list.of(args[1], row)
	switch {
	case len(types.ArrayDims(args[1].Text(row))) > 1:
		return 0, pgerr.New(pgerr.ArraySubscriptError, "thresholds must be one-dimensional array")
	case thresholds.HasNulls():
		return 0, pgerr.New(pgerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
	case !thresholds.Type.Orderable():
		return 0, pgerr.New(pgerr.UndefinedFunction, "could not identify a comparison function for type %s", thresholds.Type)
	}
	return int64(sort.Search(thresholds.Len(), func(i int) bool { return types.Compare(args[0], row, thresholds, i) < 0 })), nil
}

// bucketOf checks the arguments of width_bucket, and answers for a value outside the bounds.
// For one inside them it asks share, which counts buckets from 0.
func bucketOf(ctx *Context, args []*types.Vector, row int, anyNaN, finiteBounds bool, share func(count int64) (int64, error)) (int64, error) {
	count, direction := args[3].Int(row), types.Compare(args[2], row, args[1], row)
	problem := ""
	switch {
	case count <= 0:
		problem = "count must be greater than zero"
	case anyNaN:
		problem = "operand, lower bound, and upper bound cannot be NaN"
	case !finiteBounds:
		problem = "lower and upper bounds must be finite"
	case direction == 0:
		problem = "lower bound cannot equal upper bound"
	case types.Compare(args[1], row, args[0], row) == direction:
		return 0, nil
	case types.Compare(args[2], row, args[0], row) != direction:
		return integerArithmetic{types.Int4.Def}.add(ctx, count, 1)
	default:
		bucket, err := share(count)
		return min(bucket+1, count), err
	}
	return 0, pgerr.New(pgerr.InvalidArgumentForBucket, "%s", problem)
}

func floatBucket(ctx *Context, args []*types.Vector, row int) (int64, error) {
	value, first, last := args[0].Float(row), args[1].Float(row), args[2].Float(row)
	return bucketOf(ctx, args, row, math.IsNaN(max(value, first, last)), !math.IsInf(first, 0) && !math.IsInf(last, 0),
		func(count int64) (int64, error) {
			if math.IsInf(last-first, 0) {
				value, first, last = value/2, first/2, last/2
			}
			return int64(float64(count) * ((value - first) / (last - first))), nil
		})
}

func decimalBucket(ctx *Context, args []*types.Vector, row int) (int64, error) {
	value, first, last := args[0].Decimal(row), args[1].Decimal(row), args[2].Decimal(row)
	return bucketOf(ctx, args, row, value.IsNaN() || first.IsNaN() || last.IsNaN(), first.IsFinite() && last.IsFinite(),
		func(count int64) (int64, error) {
			offset, offsetErr := value.Sub(first)
			width, widthErr := last.Sub(first)
			scaled, scaleErr := offset.Mul(types.DecimalOf(count))
			bucket, err := scaled.Quo(width)
			return bucket.Coef, cmp.Or(offsetErr, widthErr, scaleErr, err)
		})
}
