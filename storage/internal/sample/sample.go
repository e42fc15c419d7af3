// Package sample draws seeded values for the storage tests. Half are the edge
// cases that encodings get wrong.
package sample

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"

	"cairn/sql/types"
)

// Types has a type of each representation.
var Types = []types.Type{types.Int8, types.Float8, types.Bytea, types.Numeric, types.Interval}

// Pick returns one of the choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Append adds a value that is not NULL to v.
func Append(random *rand.Rand, v *types.Vector) {
	edge := random.IntN(2) == 0
	switch v.Type.Rep {
	case types.RepInt:
		v.Ints = append(v.Ints, integer(random, edge))
	case types.RepFloat:
		value := float64(integer(random, false)) / 8
		if edge {
			value = Pick(random, 0, math.Copysign(0, -1), 1, -1, math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1),
				math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64, -math.SmallestNonzeroFloat64)
		}
		v.Floats = append(v.Floats, value)
	case types.RepText:
		value := "id-" + strconv.Itoa(random.IntN(1000)) + strings.Repeat("x", random.IntN(3))
		if edge {
			value = Pick(random, "", "a", "ab", "a\x00", "a\x00\x01", "a\x00\xff", "a\x01", "a\xff", "\x00", "\x00\x00", "\xff", "\xff\xff", "\xfe")
		}
		v.Texts = append(v.Texts, value)
	case types.RepNumeric:
		v.Decimals = append(v.Decimals, decimal(random, edge))
	case types.RepInterval:
		value := types.Span{Months: random.Int32N(5) - 2, Days: 15 * (random.Int32N(9) - 4), Micros: 43_200_000_000 * (random.Int64N(9) - 4)}
		if edge {
			value = types.Span{Months: int32(integer(random, true)), Days: int32(integer(random, true)), Micros: integer(random, true)}
		}
		v.Spans = append(v.Spans, value)
	}
}

func integer(random *rand.Rand, edge bool) int64 {
	if edge {
		return Pick[int64](random, 0, 1, -1, 255, 256, -256, -257, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64)
	}
	return int64(random.Uint64()) >> random.IntN(64)
}

func decimal(random *rand.Rand, edge bool) types.Decimal {
	if !edge {
		return types.Decimal{Coef: integer(random, false), Scale: random.Int32N(4)}
	}
	huge := new(big.Int).Exp(big.NewInt(10), big.NewInt(30), nil)
	return Pick(random,
		types.Decimal{}, types.Decimal{Scale: 2}, types.Decimal{Coef: 1}, types.Decimal{Coef: 10, Scale: 1},
		types.Decimal{Coef: 100, Scale: 2}, types.Decimal{Coef: -10, Scale: 1}, types.Decimal{Coef: -100, Scale: 2},
		types.Decimal{Coef: 101, Scale: 2}, types.Decimal{Coef: 1000}, types.Decimal{Coef: 1, Scale: 300},
		types.Decimal{Coef: math.MinInt64}, types.Decimal{Form: types.DecimalNaN},
		types.Decimal{Form: types.DecimalInf}, types.Decimal{Form: types.DecimalNegInf},
		types.Decimal{Form: types.DecimalBig, Big: huge}, types.Decimal{Form: types.DecimalBig, Big: huge, Scale: 30},
		types.Decimal{Form: types.DecimalBig, Big: new(big.Int).Neg(huge), Scale: 3})
}

// Vector returns a flat vector in which about one row in nullEvery is NULL, or
// none if that is 0.
func Vector(random *rand.Rand, t types.Type, rows, nullEvery int) *types.Vector {
	v := types.NewVector(t)
	for range rows {
		if nullEvery > 0 && random.IntN(nullEvery) == 0 {
			v.AppendNull()
		} else {
			Append(random, v)
		}
	}
	return v
}

// Text spells a row so that values differ if their texts do.
func Text(v *types.Vector, row int) string {
	switch {
	case v.IsNull(row):
		return "NULL"
	case v.Type.Rep == types.RepInterval:
		return fmt.Sprint(v.Span(row))
	default:
		return strconv.Quote(string(v.Type.AppendText(env, nil, v, row)))
	}
}

var env = types.DefaultEnv()
