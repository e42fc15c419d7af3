package builtin

import (
	"cmp"
	"math"

	"cairn/sql/types"
)

// pairMoments sums up pairs of floats. The dependent variable, y, is the first argument.
type pairMoments struct {
	count float64
	x, y  series
	// products is the sum of the products of their deviations.
	products float64
}

func regressionAggregates() []*Func {
	functions := []*Func{aggregate("regr_count", types.Int8, func() Accumulator { return &regression{} }, types.Float8, types.Float8)}
	// Each is given at least one pair, and says whether it has a result.
	for name, result := range map[string]func(m *pairMoments) (float64, bool){
		"regr_avgx":  func(m *pairMoments) (float64, bool) { return m.x.sum / m.count, true },
		"regr_avgy":  func(m *pairMoments) (float64, bool) { return m.y.sum / m.count, true },
		"regr_sxx":   func(m *pairMoments) (float64, bool) { return m.x.squares, true },
		"regr_syy":   func(m *pairMoments) (float64, bool) { return m.y.squares, true },
		"regr_sxy":   func(m *pairMoments) (float64, bool) { return m.products, true },
		"covar_pop":  func(m *pairMoments) (float64, bool) { return m.products / m.count, true },
		"covar_samp": func(m *pairMoments) (float64, bool) { return m.products / (m.count - 1), m.count > 1 },
		"regr_slope": func(m *pairMoments) (float64, bool) { return m.products / m.x.squares, m.x.squares != 0 },
		"corr":       (*pairMoments).correlation, "regr_r2": (*pairMoments).determination, "regr_intercept": (*pairMoments).intercept,
	} {
		newRegression := func() Accumulator { return &regression{result: result} }
		functions = append(functions, aggregate(name, types.Float8, newRegression, types.Float8, types.Float8))
	}
	return functions
}

func (m *pairMoments) correlation() (float64, bool) {
	return m.products / math.Sqrt(m.x.squares*m.y.squares), m.x.squares != 0 && m.y.squares != 0
}

func (m *pairMoments) determination() (float64, bool) {
	if m.y.squares == 0 {
		return 1, m.x.squares != 0
	}
	return m.products * m.products / (m.x.squares * m.y.squares), m.x.squares != 0
}

func (m *pairMoments) intercept() (float64, bool) {
	return (m.y.sum - m.x.sum*m.products/m.x.squares) / m.count, m.x.squares != 0
}

func (m *pairMoments) add(x, y float64) error {
	before := *m
	m.count++
	if dx, dy := m.x.add(x, m.count), m.y.add(y, m.count); before.count > 0 {
		weight := 1 / (m.count * before.count)
		m.x.squares += float64(dx * dx * weight)
		m.y.squares += float64(dy * dy * weight)
		m.products += float64(dx * dy * weight)
	}
	if !isFiniteFloat(m.x.sum) || !isFiniteFloat(m.y.sum) {
		m.products = math.NaN()
	}
	if math.IsInf(m.products, 0) {
		return floatOverflow()
	}
	return cmp.Or(m.x.settle(before.x, x), m.y.settle(before.y, y))
}

func (m *pairMoments) merge(other *pairMoments) error {
	if m.count == 0 {
		*m = *other
		return nil
	}
	if other.count == 0 {
		return nil
	}
	dx, xErr := m.x.merge(m.count, other.x, other.count)
	dy, yErr := m.y.merge(m.count, other.y, other.count)
	products, err := mergedProducts(m.products, other.products, m.count, other.count, dx, dy)
	m.products, m.count = products, m.count+other.count
	return cmp.Or(xErr, yErr, err)
}

// regression is an aggregate of pairs. Without a result function it counts them.
type regression struct {
	perGroup[pairMoments]
	result func(*pairMoments) (float64, bool)
}

func (a *regression) Add(_ *Context, groups []uint32, args []*types.Vector) (err error) {
	y, x := args[0], args[1]
	for row := 0; row < len(groups) && err == nil; row++ {
		switch m := &a.states[groups[row]]; {
		case x.SlotIsNull(row) || y.SlotIsNull(row):
		case a.result == nil:
			m.count++
		default:
			err = m.add(x.Floats[row], y.Floats[row])
		}
	}
	return err
}

func (a *regression) Merge(other Accumulator, moves []Move) error {
	return a.mergeStates(other, moves, (*pairMoments).merge)
}

func (a *regression) AppendResults(first, end int, out *types.Vector) error {
	if a.result == nil {
		return appendResults(a.states[first:end], out, func(m *pairMoments) (int64, error) { return int64(m.count), nil })
	}
	return appendResults(a.states[first:end], out, func(m *pairMoments) (float64, error) {
		if value, ok := a.result(m); ok && m.count > 0 {
			return value, nil
		}
		return 0, errNull
	})
}
