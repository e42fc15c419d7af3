package derive

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"cairn/sql/types"
)

// Whatever values come and go, and however they are divided among lanes, a sum of floats
// is the exact sum of those that stay, rounded once.
func TestSharesAddUpExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lanes [3]share
	exact := new(big.Float).SetPrec(4096)
	var passing []float64
	for range 9000 {
		value := math.Ldexp(random.Float64()-0.1, []int{0, 0, 0, 900, -1060}[random.IntN(5)])
		if lanes[random.IntN(len(lanes))].addFloat(1, 1, value); math.Abs(value) > 1 || random.IntN(4) == 0 {
			passing = append(passing, value)
		} else {
			exact.Add(exact, big.NewFloat(value))
		}
	}
	for _, value := range passing {
		lanes[random.IntN(len(lanes))].addFloat(1, -1, value)
	}
	var total share
	for _, lane := range lanes {
		lane.tidy()
		total.addStored(string(lane.appendTo(nil)), 1)
	}
	total.tidy()
	want, _ := exact.Float64()
	if got, err := total.of(1).floatSum(false); got != want || err != nil {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	total.addStored(string(total.appendTo(nil)), -1)
	if total.tidy(); len(total) > 0 {
		t.Errorf("a share less itself is %v", total)
	}
}

func TestSharesOutgrowIntegers(t *testing.T) {
	var s share
	for _, sign := range []int64{1, 1, 1, -1} {
		s.addValue(1, sign, types.ConstantOf(types.Int8, int64(math.MinInt64)), 0)
	}
	s.tidy()
	sum, err := s.of(1).decimalSum()
	if got := sum.Coefficient().String(); got != "-18446744073709551616" || s.count() != 2 || err != nil {
		t.Errorf("got %s of %d values, %v", got, s.count(), err)
	}
}
