package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCountLessAgreesWithABinarySearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := range 200 {
		values := make([]uint64, size)
		for i := range values {
			values[i] = random.Uint64N(uint64(size))
		}
		slices.Sort(values)
		for mark := range uint64(size + 1) {
			if want, _ := slices.BinarySearch(values, mark); countLess(values, mark) != want {
				t.Fatalf("countLess(%v, %d) = %d, want %d", values, mark, countLess(values, mark), want)
			}
		}
	}
}
