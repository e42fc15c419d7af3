package main

import (
	"errors"
	"strconv"
	"strings"
)

// fallbackMemoryBytes stands for the memory of a machine that does not tell.
const fallbackMemoryBytes = 4 << 30

// byteSize is a flag that takes a size with a unit.
type byteSize int64

var unitShifts = map[string]int{"k": 10, "m": 20, "g": 30, "t": 40}

// Set implements pflag.Value.
func (b *byteSize) Set(text string) error {
	const smallest, largest = 1 << 20, 1 << 50
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	shift, known := unitShifts[strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(unit)), "b"), "i")]
	bytes := number * float64(int64(1)<<shift)
	if err != nil || !known || bytes < smallest || bytes > largest {
		return errors.New("expected a size of at least 1MB, such as 512MB or 4GB")
	}
	*b = byteSize(bytes)
	return nil
}

// String implements pflag.Value.
func (b *byteSize) String() string { return strconv.FormatInt(int64(*b), 10) }

// Type implements pflag.Value.
func (*byteSize) Type() string { return "size" }
