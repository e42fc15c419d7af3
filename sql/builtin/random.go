package builtin

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Random is a session's source of random numbers. Until setseed it is the runtime's. After
// that it is xoroshiro128**, seeded and read so as to give the numbers that PostgreSQL gives.
type Random struct {
	seeded atomic.Bool
	lock   sync.Mutex
	state  [2]uint64
}

const fractionBits = 52

func randomFunctions() []*Func {
	double := types.Float8
	normal := volatile(func2("random_normal", double, double, double, randomNormal))
	normal.ArgNames = []string{"mean", "stddev"}
	normal.Defaults = []*types.Vector{types.ConstantOf(double, 0.0), types.ConstantOf(double, 1.0)}
	return []*Func{
		normal,
		volatile(func0("random", double, func(ctx *Context) (float64, error) { return ctx.Session.Random().fraction(), nil })),
		volatile(func2("random", types.Int4, types.Int4, types.Int4, randomBetween)),
		volatile(func2("random", types.Int8, types.Int8, types.Int8, randomBetween)),
		volatile(func2("random", types.Numeric, types.Numeric, types.Numeric, randomDecimal)),
		volatile(func1("setseed", double, types.Void, setSeed)),
	}
}

func setSeed(ctx *Context, seed float64) (string, error) {
	if math.IsNaN(seed) || math.Abs(seed) > 1 {
		return "", invalidArgument("setseed parameter %g is out of allowed range [-1,1]", seed)
	}
	r := ctx.Session.Random()
	r.lock.Lock()
	defer r.lock.Unlock()
	// The state is the first two numbers of SplitMix64.
	counter := uint64(int64(seed * (1<<fractionBits - 1)))
	for i := range r.state {
		counter += 0x9E3779B97F4A7C15
		mixed := (counter ^ counter>>30) * 0xBF58476D1CE4E5B9
		mixed = (mixed ^ mixed>>27) * 0x94D049BB133111EB
		r.state[i] = mixed ^ mixed>>31
	}
	r.seeded.Store(true)
	return "", nil
}

func (r *Random) next() uint64 {
	if !r.seeded.Load() {
		return rand.Uint64()
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	first, mixed := r.state[0], r.state[0]^r.state[1]
	r.state = [2]uint64{bits.RotateLeft64(first, 24) ^ mixed ^ mixed<<16, bits.RotateLeft64(mixed, 37)}
	return bits.RotateLeft64(first*5, 7) * 9
}

func (r *Random) fraction() float64 {
	return float64(r.next()>>(64-fractionBits)) / (1 << fractionBits)
}

// upTo returns a number from 0 through limit.
func (r *Random) upTo(limit uint64) uint64 {
	for limit > 0 {
		if number := r.next() >> bits.LeadingZeros64(limit); number <= limit {
			return number
		}
	}
	return 0
}

// randomNormal is the Box-Muller transform.
func randomNormal(ctx *Context, mean, deviation float64) (float64, error) {
	r := ctx.Session.Random()
	radius := math.Sqrt(-2 * libmLog(1-r.fraction()))
	return mean + float64(deviation*(radius*libmSin(2*math.Pi*(1-r.fraction())))), nil
}

func boundsReversed() error {
	return pgerr.New(pgerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")
}

func randomBetween(ctx *Context, low, high int64) (int64, error) {
	if low > high {
		return 0, boundsReversed()
	}
	return low + int64(ctx.Session.Random().upTo(uint64(high-low))), nil
}

func randomDecimal(ctx *Context, low, high types.Decimal) (types.Decimal, error) {
	for i, bound := range [...]types.Decimal{low, high} {
		if !bound.IsFinite() {
			return bound, pgerr.New(pgerr.InvalidParameterValue, "%s bound cannot be %s",
				[...]string{"lower", "upper"}[i], [...]string{"infinity", "NaN"}[types.Truth(bound.IsNaN())])
		}
	}
	if low.Compare(high) > 0 {
		return low, boundsReversed()
	}
	return atOneScale(low, high, func(x, y *big.Int) *big.Int {
		// With words to spare, the remainder is as good as uniform.
		choices := new(big.Int).Sub(y, x)
		words := make([]big.Word, len(choices.Bits())+2)
		for i := range words {
			words[i] = big.Word(ctx.Session.Random().next())
		}
		choice := new(big.Int).SetBits(words)
		return choice.Add(choice.Mod(choice, choices.Add(choices, big.NewInt(1))), x)
	})
}
