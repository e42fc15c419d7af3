package derive

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"cairn/sql/types"
)

// share is what some rows add to a group of a roll-up, or take from it. Shares add up
// exactly and in any order, so a row that goes leaves no trace: no rounding error, no
// NaN, and no digits after the point that only it had.
//
// For that, each value is a whole number within a class, and each class of each measure
// has a term of its own:
//
//	integer   one class
//	numeric   the coefficient, in the class of its scale
//	float     the mantissa, in the class of its exponent
//	interval  microseconds, days and months, in a class each
//
// NaN and the infinities have classes that are only counted. Terms are in order of id.
type share []term

// term is the count of some values, and their sum.
type term struct {
	// id is the measure, and then 16 bits of class.
	id         uint32
	count, sum int64
	// carried, if set, is a part of the sum that did not fit.
	carried *big.Int
}

const (
	classBits = 16

	classNaN, classInfinity, classMinusInfinity = 0xFFFF, 0xFFFE, 0xFFFD
	classMicros, classDays, classMonths         = 0, 1, 2

	// A float is its mantissa times 2 to the power of its class less exponentBias.
	mantissaBits, exponentBias = 53, 1 << 11
)

func termID(measure, class int) uint32 { return uint32(measure<<classBits | class) }

func (t *term) class() int { return int(t.id & (1<<classBits - 1)) }

// search returns where the term with an id is, or belongs.
func (s share) search(id uint32) int {
	low, high := 0, len(s)
	for low < high {
		if middle := (low + high) / 2; s[middle].id < id {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// add adds to a term, and returns it.
func (s *share) add(id uint32, count, sum int64) *term {
	at := s.search(id)
	if at == len(*s) || (*s)[at].id != id {
		*s = slices.Insert(*s, at, term{id: id})
	}
	t := &(*s)[at]
	t.count += count
	if total, fits := types.AddInt64(t.sum, sum); fits {
		t.sum = total
	} else {
		t.carry(big.NewInt(t.sum), 1)
		t.sum = sum
	}
	return t
}

func (t *term) carry(value *big.Int, sign int64) {
	if t.carried == nil {
		t.carried = new(big.Int)
	}
	if sign > 0 {
		t.carried.Add(t.carried, value)
	} else {
		t.carried.Sub(t.carried, value)
	}
}

// addWhole adds a number for a sign of 1, and takes it away for -1.
func (s *share) addWhole(id uint32, sign, count, value int64) *term {
	if sign > 0 || value != math.MinInt64 {
		return s.add(id, sign*count, sign*value)
	}
	t := s.add(id, -count, 0)
	t.carry(big.NewInt(value), sign)
	return t
}

// addValue is addWhole for a slot of v that is not NULL.
func (s *share) addValue(measure int, sign int64, v *types.Vector, slot int) {
	switch v.Type.Rep {
	case types.RepNumeric:
		s.addDecimal(measure, sign, &v.Decimals[slot])
	case types.RepFloat:
		s.addFloat(measure, sign, v.Floats[slot])
	case types.RepInterval:
		s.addSpan(measure, sign, v.Spans[slot])
	default:
		s.addWhole(termID(measure, 0), sign, 1, v.Ints[slot])
	}
}

func (s *share) addDecimal(measure int, sign int64, value *types.Decimal) {
	switch id := termID(measure, int(value.Scale)); value.Form {
	case types.DecimalSmall:
		s.addWhole(id, sign, 1, value.Coef)
	case types.DecimalBig:
		s.add(id, sign, 0).carry(value.Big, sign)
	case types.DecimalNaN:
		s.add(termID(measure, classNaN), sign, 0)
	default:
		s.addInfinity(measure, sign, value.Sign() > 0)
	}
}

func (s *share) addFloat(measure int, sign int64, value float64) {
	switch {
	case math.IsNaN(value):
		s.add(termID(measure, classNaN), sign, 0)
	case math.IsInf(value, 0):
		s.addInfinity(measure, sign, value > 0)
	default:
		fraction, exponent := math.Frexp(value)
		s.addWhole(termID(measure, exponent-mantissaBits+exponentBias), sign, 1, int64(fraction*(1<<mantissaBits)))
	}
}

func (s *share) addSpan(measure int, sign int64, value types.Span) {
	if infinite := value.Infinite(); infinite != 0 {
		s.addInfinity(measure, sign, infinite > 0)
		return
	}
	s.addWhole(termID(measure, classMicros), sign, 1, value.Micros)
	s.addWhole(termID(measure, classDays), sign, 0, int64(value.Days))
	s.addWhole(termID(measure, classMonths), sign, 0, int64(value.Months))
}

func (s *share) addInfinity(measure int, sign int64, positive bool) {
	if positive {
		s.add(termID(measure, classInfinity), sign, 0)
	} else {
		s.add(termID(measure, classMinusInfinity), sign, 0)
	}
}

// tidy gives equal shares one form. A sum lies wholly in one of its two fields, and
// terms that have come to nothing are gone.
func (s *share) tidy() {
	kept := (*s)[:0]
	for _, t := range *s {
		if t.carried != nil {
			t.carry(big.NewInt(t.sum), 1)
			if t.sum = 0; t.carried.IsInt64() {
				t.sum, t.carried = t.carried.Int64(), nil
			}
		}
		if t.count != 0 || t.sum != 0 || t.carried != nil {
			kept = append(kept, t)
		}
	}
	*s = kept
}

// of returns the terms of a measure.
func (s share) of(measure int) share {
	return s[s.search(termID(measure, 0)):s.search(termID(measure+1, 0))]
}

// count is the number of values in the terms of one measure.
func (s share) count() (count int64) {
	for i := range s {
		count += s[i].count
	}
	return count
}

// appendTo appends the stored form of a tidy share, which for each term is
//
//	id | count | sum | length of what is carried, with its sign | the bytes of that
//
// where all but the last are signed varints.
func (s share) appendTo(buf []byte) []byte {
	for _, t := range s {
		buf = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(buf, int64(t.id)), t.count), t.sum)
		if t.carried == nil {
			buf = append(buf, 0)
			continue
		}
		magnitude := t.carried.Bytes()
		buf = append(binary.AppendVarint(buf, int64(t.carried.Sign()*len(magnitude))), magnitude...)
	}
	return buf
}

// addStored adds a share in its stored form, or for a sign of -1 takes it away.
func (s *share) addStored(stored string, sign int64) {
	for rest := types.Bytes(stored); len(rest) > 0; {
		var fields [4]int64
		for i := range fields {
			value, size := binary.Varint(rest)
			fields[i], rest = value, rest[max(size, 1):]
		}
		t, carried := s.addWhole(uint32(fields[0]), sign, fields[1], fields[2]), fields[3]
		if size := max(carried, -carried); size > 0 {
			t.carry(new(big.Int).SetBytes(rest[:size]), sign*carried)
			rest = rest[size:]
		}
	}
}
