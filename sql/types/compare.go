package types

import (
	"cmp"
	"strings"
)

// Compare orders two rows of one representation, neither NULL, as their keys do.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch a.Type.Rep {
	case RepInt:
		return cmp.Compare(a.Int(i), b.Int(j))
	case RepFloat:
		return CompareFloats(a.Float(i), b.Float(j))
	case RepText:
		return strings.Compare(a.Text(i), b.Text(j))
	case RepNumeric:
		return a.Decimal(i).Compare(b.Decimal(j))
	default:
		return CompareSpans(a.Span(i), b.Span(j))
	}
}

// CompareFloats orders floats with -0 equal to 0, and NaN equal to itself and
// greater than all else.
func CompareFloats(a, b float64) int {
	// cmp.Compare puts NaN first, so compare the mirror images.
	return cmp.Compare(-b, -a)
}

// CompareSpans orders intervals, counting a month as 30 days and a day as 24 hours.
func CompareSpans(a, b Span) int {
	aDays, aMicros := a.normalized()
	bDays, bMicros := b.normalized()
	return cmp.Or(cmp.Compare(aDays, bDays), cmp.Compare(aMicros, bMicros))
}

// normalized returns s as whole days and a remainder that is never negative.
func (s Span) normalized() (days, micros int64) {
	const day = 86_400_000_000
	days, micros = int64(s.Months)*30+int64(s.Days)+s.Micros/day, s.Micros%day
	if micros < 0 {
		return days - 1, micros + day
	}
	return days, micros
}
