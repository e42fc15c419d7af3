// Package fuzztest bounds the memory that a fuzz target may take. The fuzzing engine
// itself fails an input that crashes, or that runs for ten seconds.
package fuzztest

import (
	"runtime/metrics"
	"testing"
)

// Budget is how much may be allocated, freed or not, to handle an input.
type Budget struct{ BaseBytes, BytesPerByte int }

// Start begins the count for an input. It returns the check, which is to be deferred.
func (b Budget) Start(t *testing.T, inputBytes int) (check func()) {
	before := allocatedBytes()
	return func() {
		t.Helper()
		if taken, limit := allocatedBytes()-before, b.BaseBytes+b.BytesPerByte*inputBytes; taken > limit {
			t.Errorf("an input of %d bytes took %d, and may take %d", inputBytes, taken, limit)
		}
	}
}

func allocatedBytes() int {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
