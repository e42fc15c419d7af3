package calendar

import "math"

// Checked does integer arithmetic and remembers whether any of it overflowed, so
// that a whole calculation needs one test.
type Checked struct{ Overflowed bool }

// Add returns a + b.
func (c *Checked) Add(a, b int64) int64 {
	sum := a + b
	c.Overflowed = c.Overflowed || (a^sum)&(b^sum) < 0
	return sum
}

// Sub returns a - b.
func (c *Checked) Sub(a, b int64) int64 {
	difference := a - b
	c.Overflowed = c.Overflowed || (a^b)&(a^difference) < 0
	return difference
}

// Scale returns a times a positive factor.
func (c *Checked) Scale(a, factor int64) int64 {
	c.Overflowed = c.Overflowed || a > math.MaxInt64/factor || a < math.MinInt64/factor
	return a * factor
}

// Narrow returns a as an int32.
func (c *Checked) Narrow(a int64) int32 {
	c.Overflowed = c.Overflowed || a != int64(int32(a))
	return int32(a)
}

// Truncate returns the whole part of f.
func (c *Checked) Truncate(f float64) int64 {
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return int64(f)
	}
	c.Overflowed = true
	return 0
}
