package keyrange

import (
	"math"

	"cairn/sql/calendar"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
)

// field is a field of the key. The zero value stands for a column outside it.
type field struct {
	typ types.Type
	keys.Order
	nullable bool
}

// appendMatches appends the encoding of a value that is not NULL. If the field is
// cast to be compared with it, it appends instead the two ends of the field's
// matching values in stored order, and returns where the second begins.
//
// The ends are a least and a greatest value: each field that compares at or above
// the value is at least the one, and each at or below it at most the other. For
// plan.ExactMatch the converse holds too.
func (f field) appendMatches(env *types.Env, buf []byte, v *types.Vector, row int) (encoded []byte, middle int) {
	switch {
	case f.typ.Def == nil:
		buf = keys.AppendInt(buf, 0) // only whether it is NULL counts
	case f.typ.Is(v.Type) || plan.MatchKey(f.typ, v.Type) == plan.SameEncoding:
		buf = keys.Append(buf, v, row, f.Order)
	default:
		first, last := f.convert(env, v, row)
		if f.Desc {
			first, last = last, first
		}
		buf = f.appendEnd(buf, first)
		return f.appendEnd(buf, last), len(buf)
	}
	return buf, len(buf)
}

// end is an end of a range of a field's values.
type end struct {
	// beyond is -1 or 1 for an end below or above every value, and otherwise 0.
	beyond  int
	integer int64
	decimal types.Decimal
}

func (f field) appendEnd(buf []byte, e end) []byte {
	switch {
	case e.beyond == 0:
	case e.beyond < 0 != f.Desc:
		return append(buf, keys.BeforeValues...)
	default:
		return append(buf, keys.AfterValues...)
	}
	v := types.Vector{Type: f.typ, Ints: []int64{e.integer}, Decimals: []types.Decimal{e.decimal}}
	return keys.Append(buf, &v, 0, f.Order)
}

// convert handles the pairs of types that plan.MatchKey calls exact or loose.
func (f field) convert(env *types.Env, v *types.Vector, row int) (least, greatest end) {
	switch v.Type.Rep {
	case types.RepNumeric:
		return integersAround(v.Decimal(row))
	case types.RepFloat:
		below, above := floatsAround(v.Float(row), v.Type)
		if f.typ.Rep == types.RepNumeric {
			const digits = 20 // enough to tell any float from its neighbours
			return end{decimal: types.DecimalOfFloat(below, digits)}, end{decimal: types.DecimalOfFloat(above, digits)}
		}
		return integerOf(math.Ceil(below)), integerOf(math.Floor(above))
	}
	earliest, latest := v.Int(row), v.Int(row)
	if v.Type.Is(types.Timestamptz) {
		earliest, latest = localTimesAround(env.Zone, earliest)
	}
	if f.typ.Is(types.Date) {
		earliest, latest = dayOf(earliest, calendar.Day-1), dayOf(latest, 0)
	}
	return end{integer: earliest}, end{integer: latest}
}

// integersAround returns the ceiling and the floor of d.
func integersAround(d types.Decimal) (ceiling, floor end) {
	whole := d.Trunc(0)
	if whole.Form != types.DecimalSmall {
		outside := end{beyond: 1}
		if !d.IsNaN() && d.Sign() < 0 {
			outside.beyond = -1
		}
		return outside, outside
	}
	ceiling, floor = end{integer: whole.Coef}, end{integer: whole.Coef}
	switch order := d.Compare(whole); {
	case order > 0 && whole.Coef == math.MaxInt64:
		ceiling.beyond = 1
	case order > 0:
		ceiling.integer++
	case order < 0 && whole.Coef == math.MinInt64:
		floor.beyond = -1
	case order < 0:
		floor.integer--
	}
	return ceiling, floor
}

// floatsAround returns the neighbours of a value in its type. All that rounds to
// the value lies between them.
func floatsAround(value float64, t types.Type) (below, above float64) {
	if t.Is(types.Float4) {
		narrow, infinity := float32(value), float32(math.Inf(1))
		return float64(math.Nextafter32(narrow, -infinity)), float64(math.Nextafter32(narrow, infinity))
	}
	return math.Nextafter(value, math.Inf(-1)), math.Nextafter(value, math.Inf(1))
}

func integerOf(whole float64) end {
	switch {
	case whole >= 1<<63 || math.IsNaN(whole):
		return end{beyond: 1}
	case whole < -(1 << 63):
		return end{beyond: -1}
	default:
		return end{integer: int64(whole)}
	}
}

// localTimesAround brackets the local times that stand for an instant. Near a
// change of the zone's offset, local times are not in the order of their instants.
func localTimesAround(zone *types.Zone, instant int64) (earliest, latest int64) {
	if calendar.Infinite(instant) {
		return instant, instant
	}
	const reachDays = 2 // more than any one change of offset
	earliest, latest = math.MaxInt64, math.MinInt64
	for days := int64(-reachDays); days <= reachDays; days++ {
		local := instant + zone.Offset(instant+days*calendar.Day)
		earliest, latest = min(earliest, local), max(latest, local)
	}
	return earliest, latest
}

// dayOf returns the date of the time that is ahead of a timestamp by a margin.
func dayOf(timestamp, margin int64) int64 {
	switch timestamp {
	case calendar.Infinity:
		return calendar.DayInfinity
	case calendar.NegInfinity:
		return calendar.DayNegInfinity
	}
	day, rest := (timestamp+margin)/calendar.Day, (timestamp+margin)%calendar.Day
	if rest < 0 {
		day--
	}
	return day
}
