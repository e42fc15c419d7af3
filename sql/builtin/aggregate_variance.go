package builtin

import (
	"cmp"
	"math"

	"cairn/sql/types"
)

// spread says which of the measures of spread an aggregate is.
type spread struct{ sample, root bool }

func varianceAggregates() (functions []*Func) {
	for name, kind := range map[string]spread{
		"var_pop": {}, "var_samp": {sample: true}, "variance": {sample: true},
		"stddev_pop": {root: true}, "stddev_samp": {sample: true, root: true}, "stddev": {sample: true, root: true},
	} {
		for _, t := range append([]types.Type{types.Numeric}, integerTypes...) {
			functions = append(functions, aggregate(name, types.Numeric, func() Accumulator { return &exactSpread{spread: kind} }, t))
		}
		for _, t := range floatTypes {
			functions = append(functions, aggregate(name, types.Float8, func() Accumulator { return &floatSpread{spread: kind} }, t))
		}
	}
	return functions
}

// divisor is what the squared deviations of so many values are averaged over.
func (s spread) divisor(count int64) int64 { return count - types.Truth(s.sample) }

// exactSpread is the variance or standard deviation of integers or numerics.
type exactSpread struct {
	perGroup[exactMoments]
	spread
}

type exactMoments struct {
	count           int64
	values, squares decimalSum
}

func (m *exactMoments) add(count int64, value, square types.Decimal) error {
	m.count += count
	if err := m.values.add(value); err != nil {
		return err
	}
	return m.squares.add(square)
}

func (a *exactSpread) Add(_ *Context, groups []uint32, args []*types.Vector) error {
	for row, group := range groups {
		var value types.Decimal
		switch {
		case args[0].SlotIsNull(row):
			continue
		case args[0].Type.Rep == types.RepInt:
			value.Coef = args[0].Ints[row]
		default:
			value = args[0].Decimals[row]
		}
		square, err := value.Mul(value)
		if err == nil {
			err = a.states[group].add(1, value, square)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *exactMoments) totals() (values, squares types.Decimal, err error) {
	values, valuesErr := m.values.total()
	squares, err = m.squares.total()
	return values, squares, cmp.Or(valuesErr, err)
}

func (a *exactSpread) Merge(other Accumulator, moves []Move) error {
	return a.mergeStates(other, moves, func(into, from *exactMoments) error {
		values, squares, err := from.totals()
		return cmp.Or(err, into.add(from.count, values, squares))
	})
}

func (a *exactSpread) AppendResults(first, end int, out *types.Vector) error {
	return appendResults(a.states[first:end], out, a.result)
}

// result works out (n Σx² − (Σx)²) / (n × divisor).
func (a *exactSpread) result(m *exactMoments) (types.Decimal, error) {
	values, squares, err := m.totals()
	if a.divisor(m.count) <= 0 || err != nil {
		return values, cmp.Or(err, errNull)
	}
	if !values.IsFinite() {
		return types.Decimal{Form: types.DecimalNaN}, nil
	}
	count := types.DecimalOf(m.count)
	squares, scalingErr := squares.Mul(count)
	values, squaringErr := values.Mul(values)
	deviations, err := squares.Sub(values)
	if err := cmp.Or(scalingErr, squaringErr, err); err != nil || deviations.Sign() <= 0 {
		return types.Decimal{}, err
	}
	count, _ = count.Mul(types.DecimalOf(a.divisor(m.count))) // far from the limits of the type
	variance, err := deviations.Div(count)
	if a.root && err == nil {
		return sqrtAtScale(variance, variance.Scale), nil
	}
	return variance, err
}

// floatSpread is the variance or standard deviation of floats.
type floatSpread struct {
	perGroup[floatMoments]
	spread
}

type floatMoments struct {
	count float64
	x     series
}

// series is a sum of floats, and the sum of their squared deviations from the mean.
// It is updated by the method of Youngs and Cramer, which does not cancel digits
// as a sum of squares would. The conversions to float64 keep a compiler from fusing
// operations, so that results are the same on every processor.
type series struct{ sum, squares float64 }

// add puts a value, which makes count in all, into the sum. It returns count times
// the value's distance from the new mean.
func (s *series) add(value, count float64) (distance float64) {
	s.sum += value
	return float64(value*count) - s.sum
}

// settle finishes the addition of value to before.
func (s *series) settle(before series, value float64) error {
	if isFiniteFloat(s.sum) && isFiniteFloat(s.squares) {
		return nil
	}
	if (math.IsInf(s.sum, 0) || math.IsInf(s.squares, 0)) && !math.IsInf(before.sum, 0) && !math.IsInf(value, 0) {
		return floatOverflow()
	}
	s.squares = math.NaN()
	return nil
}

// merge adds other's values to s's. It returns the distance between their means.
func (s *series) merge(count float64, other series, otherCount float64) (distance float64, err error) {
	distance = s.sum/count - other.sum/otherCount
	s.sum, err = floatArithmetic{}.add(nil, s.sum, other.sum)
	squares, squaresErr := mergedProducts(s.squares, other.squares, count, otherCount, distance, distance)
	s.squares = squares
	return distance, cmp.Or(err, squaresErr)
}

// mergedProducts joins two sums of products of deviations, whose means are x and y apart.
func mergedProducts(a, b, aCount, bCount, x, y float64) (float64, error) {
	return floatArithmetic{}.fit(a+b+aCount*bCount*x*y/(aCount+bCount), a, b, false)
}

func isFiniteFloat(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

func (a *floatSpread) Add(_ *Context, groups []uint32, args []*types.Vector) error {
	for row, group := range groups {
		if args[0].SlotIsNull(row) {
			continue
		}
		m, value := &a.states[group], args[0].Floats[row]
		before := m.x
		m.count++
		if distance := m.x.add(value, m.count); m.count > 1 {
			m.x.squares += distance * distance / (m.count * (m.count - 1))
		}
		if err := m.x.settle(before, value); err != nil {
			return err
		}
	}
	return nil
}

func (a *floatSpread) Merge(other Accumulator, moves []Move) error {
	return a.mergeStates(other, moves, func(into, from *floatMoments) (err error) {
		if into.count == 0 {
			*into = *from
		} else if from.count > 0 {
			_, err = into.x.merge(into.count, from.x, from.count)
			into.count += from.count
		}
		return err
	})
}

func (a *floatSpread) AppendResults(first, end int, out *types.Vector) error {
	return appendResults(a.states[first:end], out, func(m *floatMoments) (float64, error) {
		switch divisor := float64(a.divisor(int64(m.count))); {
		case divisor <= 0:
			return 0, errNull
		case a.root:
			return math.Sqrt(m.x.squares / divisor), nil
		default:
			return m.x.squares / divisor, nil
		}
	})
}
