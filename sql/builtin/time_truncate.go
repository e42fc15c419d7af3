package builtin

import (
	"strings"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func truncateFunctions() []*Func {
	return []*Func{
		localKind.batched(truncateBatch, funcNamed("date_trunc", types.Timestamp, types.Timestamp, localKind.truncation)),
		instantKind.batched(truncateBatch, funcNamed("date_trunc", types.Timestamptz, types.Timestamptz, instantKind.truncation)),
		funcNamed("date_trunc", types.Interval, types.Interval, spanTruncation),
		{Name: "date_trunc", Args: []types.Type{types.Text, types.Timestamptz, types.Text}, Result: types.Timestamptz, Kernel: truncateInZone},
	}
}

// unitError says that a type has no use for a unit, which is NoUnit if unknown.
func unitError(name string, unit calendar.Unit, t types.Type) *pgerr.Error {
	if unit == calendar.NoUnit {
		return pgerr.New(pgerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, name, t.SQLName)
	}
	return pgerr.New(pgerr.FeatureNotSupported, `unit "%s" not supported for type %s`, name, t.SQLName)
}

func (k timestampKind) truncation(ctx *Context, name string) timestampBody {
	return k.truncationIn(k.zone(ctx), name)
}

func (k timestampKind) truncationIn(zone *calendar.Zone, name string) timestampBody {
	name = strings.ToLower(name)
	unit := calendar.UnitNamed(name)
	if unit == calendar.NoUnit || unit > calendar.Millennia {
		return finiteOnly(failing[int64, int64](unitError(name, unit, k.Type)))
	}
	if unit < calendar.Days {
		// The offset stays as it is, so that a repeated hour is two hours.
		length := uint64(unit.Micros())
		return func(_ *Context, value int64) (int64, error) {
			if calendar.Infinite(value) {
				return value, nil
			}
			_, clock := calendar.Split(zone.Local(value))
			return checkTimestamp(value - int64(uint64(clock)%length))
		}
	}
	return func(_ *Context, value int64) (int64, error) {
		if calendar.Infinite(value) {
			return value, nil
		}
		day, _ := calendar.Split(zone.Local(value))
		return checkTimestamp(zone.Instant(firstDay(unit, day) * calendar.Day))
	}
}

// truncateBatch covers days and longer units. Short passes let the processor work
// on several rows at once.
func truncateBatch(zone *calendar.Zone, name string, values []int64, out *types.Vector) bool {
	unit := calendar.UnitNamed(name)
	if unit < calendar.Days || unit > calendar.Millennia {
		return false
	}
	out.SetLen(len(values))
	results := out.Ints
	for i, value := range values {
		results[i], _ = calendar.Split(zone.Local(value))
	}
	switch unit {
	case calendar.Days:
	case calendar.Months:
		for i, day := range results {
			results[i] = calendar.StartOfMonth(day)
		}
	default:
		for i, day := range results {
			results[i] = firstDay(unit, day)
		}
	}
	for i, day := range results {
		results[i] = zone.Instant(day * calendar.Day)
	}
	return allValid(results)
}

// firstDay returns the start of the unit that holds a day.
func firstDay(unit calendar.Unit, day int64) int64 {
	switch unit {
	case calendar.Days:
		return day
	case calendar.Weeks:
		return day - calendar.ISOWeekday(day) + 1
	case calendar.Months:
		return calendar.StartOfMonth(day)
	}
	date := calendar.DateOf(day)
	first := calendar.Date{Year: date.Year, Month: 1, Day: 1}
	switch unit {
	case calendar.Quarters:
		first.Month = 3*quarterOf(date) - 2
	case calendar.Decades:
		first.Year = calendar.FloorDiv(date.Year, 10) * 10
	case calendar.Centuries:
		first.Year = calendar.FloorDiv(date.Year-1, 100)*100 + 1
	case calendar.Millennia:
		first.Year = calendar.FloorDiv(date.Year-1, 1000)*1000 + 1
	}
	return first.Days()
}

func truncateInZone(ctx *Context, args []*types.Vector, rows int, out *types.Vector) error {
	prepare := func(zoneName, unitName string) timestampBody {
		zone, err := calendar.ResolveZone(zoneName)
		if err != nil {
			return finiteOnly(failing[int64, int64](err))
		}
		return instantKind.truncationIn(zone, unitName)
	}
	if zones := args[2]; zones.Shape == types.Constant && !zones.IsNull(0) {
		return liftNamed(func(_ *Context, unitName string) timestampBody {
			return prepare(zones.Text(0), unitName)
		})(ctx, args[:2], rows, out)
	}
	return lift3(func(ctx *Context, unitName string, instant int64, zoneName string) (int64, error) {
		return prepare(zoneName, unitName)(ctx, instant)
	})(ctx, args, rows, out)
}

func spanTruncation(_ *Context, name string) func(*Context, types.Span) (types.Span, error) {
	name = strings.ToLower(name)
	unit := calendar.UnitNamed(name)
	return func(_ *Context, span types.Span) (types.Span, error) {
		switch {
		case span.Infinite() != 0:
			return span, nil
		case unit == calendar.Weeks:
			return span, unitError(name, unit, types.Interval).WithDetail("Months usually have fractional weeks.")
		case unit == calendar.NoUnit || unit > calendar.Millennia:
			return span, unitError(name, unit, types.Interval)
		}
		return span.Truncate(unit), nil
	}
}
