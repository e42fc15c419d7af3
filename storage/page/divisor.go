package page

import (
	"math"
	"math/bits"
)

// divisor divides its multiples by a multiplication, which is several times quicker
// than a division. Any other number gives more than maxQuotient.
type divisor struct {
	value, maxQuotient uint64
	// value is an odd number times 2^twos, and inverse times that number wraps to 1.
	inverse uint64
	twos    int
}

func newDivisor(value uint64) divisor {
	d := divisor{value: value, maxQuotient: math.MaxUint64 / value, twos: bits.TrailingZeros64(value)}
	odd := value >> d.twos
	// Each round of Newton's method doubles the bits that are right.
	for d.inverse = odd; odd*d.inverse != 1; {
		d.inverse *= 2 - odd*d.inverse
	}
	return d
}

func (d divisor) divide(multiple uint64) uint64 {
	return bits.RotateLeft64(multiple*d.inverse, -d.twos)
}

// commonDivisor returns the greatest divisor of all the distances from low, of which
// one at least is not zero.
func commonDivisor(values []int64, low int64) divisor {
	common := divisor{inverse: 1} // which takes only zero for a multiple
	for _, value := range values {
		rest := uint64(value - low)
		if common.divide(rest) <= common.maxQuotient {
			continue
		}
		greatest := common.value
		for rest != 0 {
			greatest, rest = rest, greatest%rest
		}
		if common = newDivisor(greatest); greatest == 1 {
			break
		}
	}
	return common
}
