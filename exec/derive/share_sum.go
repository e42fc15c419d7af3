package derive

import (
	"math"
	"math/big"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// The methods here take the tidy terms of one measure of a whole group.

// appendCount appends the count to a vector of any type of number.
func (s share) appendCount(out *types.Vector) {
	switch count := s.count(); out.Type.Rep {
	case types.RepNumeric:
		out.Decimals = append(out.Decimals, types.DecimalOf(count))
	case types.RepFloat:
		out.Floats = append(out.Floats, float64(count))
	default:
		out.Ints = append(out.Ints, count)
	}
}

// appendSum appends the sum to a vector of the type that sum gives for the measure, or
// that avg does.
func (s share) appendSum(out *types.Vector) error {
	if len(s) == 0 {
		out.AppendNull()
		return nil
	}
	switch out.Type.Rep {
	case types.RepNumeric:
		return appendResult(&out.Decimals, s.decimalSum)
	case types.RepFloat:
		return appendResult(&out.Floats, func() (float64, error) { return s.floatSum(out.Type.Is(types.Float4)) })
	case types.RepInterval:
		return appendResult(&out.Spans, s.spanSum)
	default:
		if out.Ints = append(out.Ints, s[0].sum); s[0].carried != nil {
			return pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")
		}
		return nil
	}
}

func appendResult[T types.Value](slots *[]T, result func() (T, error)) error {
	value, err := result()
	*slots = append(*slots, value)
	return err
}

// special returns the sum of the values that are not finite, or 0 if there are none.
func (s share) special() (sum float64) {
	for i := range s {
		switch s[i].class() {
		case classNaN:
			return math.NaN()
		case classInfinity:
			sum += math.Inf(1)
		case classMinusInfinity:
			sum += math.Inf(-1)
		}
	}
	return sum
}

func (s share) decimalSum() (sum types.Decimal, err error) {
	if special := s.special(); math.IsNaN(special) {
		return types.Decimal{Form: types.DecimalNaN}, nil
	} else if special != 0 {
		return types.DecimalInfinity(int(math.Copysign(1, special))), nil
	}
	for i := 0; i < len(s) && err == nil; i++ {
		part := types.Decimal{Coef: s[i].sum, Scale: int32(s[i].class())}
		if s[i].carried != nil {
			part = types.DecimalOfBig(s[i].carried, part.Scale)
		}
		sum, err = sum.Add(part)
	}
	return sum, err
}

// floatSum rounds the exact sum once.
func (s share) floatSum(single bool) (sum float64, err error) {
	if special := s.special(); special != 0 {
		return special, nil
	}
	var whole, part big.Int
	for _, t := range s {
		if part.SetInt64(t.sum); t.carried != nil {
			part.Set(t.carried)
		}
		whole.Add(&whole, part.Lsh(&part, uint(t.class()-s[0].class())))
	}
	var exact big.Float
	exact.SetMantExp(exact.SetInt(&whole), s[0].class()-exponentBias)
	if sum, _ = exact.Float64(); single {
		rounded, _ := exact.Float32()
		sum = float64(rounded)
	}
	if math.IsInf(sum, 0) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	}
	return sum, nil
}

func (s share) spanSum() (types.Span, error) {
	special := s.special()
	if math.IsInf(special, 0) {
		return types.InfiniteSpan(int64(math.Copysign(1, special))), nil
	}
	var fields [classMonths + 1]int64
	fits := special == 0
	for i := 0; i < len(s) && fits; i++ {
		fields[s[i].class()], fits = s[i].sum, s[i].carried == nil
	}
	sum := types.Span{Micros: fields[classMicros], Days: int32(fields[classDays]), Months: int32(fields[classMonths])}
	if !fits || int64(sum.Days) != fields[classDays] || int64(sum.Months) != fields[classMonths] || sum.Infinite() != 0 {
		return sum, types.TimeOutOfRange("interval")
	}
	return sum, nil
}
