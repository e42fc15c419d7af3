package builtin

import (
	"math"
	"strings"

	"cairn/sql/calendar"
	"cairn/sql/types"
)

// extract and date_part take the same fields, as numeric and as float8.
func extractFunctions() []*Func {
	functions := []*Func{
		funcNamed("extract", types.Date, types.Numeric, extractFromDate),
		funcNamed("extract", types.Interval, types.Numeric, exactResults.fromSpan),
		funcNamed("date_part", types.Date, types.Float8, partOfDate),
		funcNamed("date_part", types.Interval, types.Float8, floatResults.fromSpan),
	}
	for _, kind := range timestampKinds {
		functions = append(functions,
			kind.batched(extractBatch, funcNamed("extract", kind.Type, types.Numeric, exactResults.fromTimestamp(kind))),
			kind.batched(extractBatch, funcNamed("date_part", kind.Type, types.Float8, floatResults.fromTimestamp(kind))),
		)
	}
	return functions
}

// fieldResults says how to make results of one type.
type fieldResults[R float64 | types.Decimal] struct {
	// scaled returns n times 10^-scale.
	scaled   func(n int64, scale int32) R
	infinity func(sign int) R
	// sinceEpoch returns the seconds from 1970 to a timestamp.
	sinceEpoch func(value int64) (R, error)
	// spanSeconds returns the seconds in an interval.
	spanSeconds func(types.Span) (R, error)
	// days returns a sum of whole days and microseconds.
	days func(whole, micros int64) (R, error)
}

var exactResults = fieldResults[types.Decimal]{
	scaled:   func(n int64, scale int32) types.Decimal { return types.Decimal{Coef: n, Scale: scale} },
	infinity: types.DecimalInfinity,
	sinceEpoch: func(value int64) (types.Decimal, error) {
		return types.DecimalOf(-unixEpochSeconds).Add(types.Decimal{Coef: value, Scale: 6})
	},
	spanSeconds: func(span types.Span) (types.Decimal, error) {
		years, months, days := secondsByField(span)
		return types.DecimalOf(years + months + days).Add(types.Decimal{Coef: span.Micros, Scale: 6})
	},
	days: func(whole, micros int64) (types.Decimal, error) {
		fraction, err := types.DecimalOf(micros).Div(types.DecimalOf(calendar.Day))
		if err != nil {
			return fraction, err
		}
		return types.DecimalOf(whole).Add(fraction)
	},
}

var floatResults = fieldResults[float64]{
	scaled: func(n int64, scale int32) float64 {
		if scale == 0 {
			return float64(n)
		}
		// Whole seconds are converted apart, which decides the last digit.
		fraction, unit := n%calendar.Second, math.Pow10(int(scale))
		return float64(n-fraction)/unit + float64(fraction)/unit
	},
	infinity: math.Inf,
	sinceEpoch: func(value int64) (float64, error) {
		const epoch = unixEpochSeconds * calendar.Second
		if micros, ok := types.SubInt64(value, epoch); ok {
			return float64(micros) / calendar.Second, nil
		}
		return (float64(value) - epoch) / calendar.Second, nil
	},
	spanSeconds: func(span types.Span) (float64, error) {
		years, months, days := secondsByField(span)
		return float64(span.Micros)/calendar.Second + float64(years) + float64(months) + float64(days), nil
	},
	days: func(whole, micros int64) (float64, error) { return float64(whole) + float64(micros)/calendar.Day, nil },
}

// secondsByField counts a year as 365¼ days.
func secondsByField(span types.Span) (years, months, days int64) {
	return int64(span.Months/12) * (365.25 * secondsPerDay),
		int64(span.Months%12) * calendar.DaysPerMonth * secondsPerDay,
		int64(span.Days) * secondsPerDay
}

// ofInfinity returns a field of an infinite value: infinite if the field grows
// with time, and NULL if it goes round.
func (r fieldResults[R]) ofInfinity(sign int64, grows bool) (none R, _ error) {
	if !grows {
		return none, errNull
	}
	return r.infinity(int(sign)), nil
}

func growsWithTime(field calendar.Unit) bool {
	return field >= calendar.Years && field <= calendar.Millennia || field >= calendar.ISOYear && field <= calendar.Epoch
}

func (r fieldResults[R]) fromTimestamp(kind timestampKind) func(*Context, string) func(*Context, int64) (R, error) {
	return func(ctx *Context, name string) func(*Context, int64) (R, error) {
		name = strings.ToLower(name)
		field, zone := calendar.FieldNamed(name), kind.zone(ctx)
		if field == calendar.NoUnit || field == calendar.OtherField {
			return failing[int64, R](unitError(name, field, kind.Type))
		}
		return func(_ *Context, value int64) (none R, _ error) {
			if calendar.Infinite(value) {
				return r.ofInfinity(timestampInfinity(value), growsWithTime(field))
			}
			offset := zone.Offset(value)
			day, clock := calendar.Split(value + offset)
			switch {
			case field < calendar.Days:
				return r.scaled(clockField(field, clock)), nil
			case field == calendar.Epoch:
				return r.sinceEpoch(value)
			case field == calendar.JulianDay:
				return r.days(day+calendar.JulianEpoch, clock)
			case !isZoneField(field):
				return r.scaled(dayField(field, day), 0), nil
			case kind.zoned:
				return r.scaled(zoneField(field, offset), 0), nil
			}
			return none, unitError(name, field, kind.Type)
		}
	}
}

// extractBatch covers the fields that are whole numbers of a day or a clock.
func extractBatch(zone *calendar.Zone, name string, values []int64, out *types.Vector) bool {
	field := calendar.FieldNamed(name)
	if field < calendar.Minutes || isZoneField(field) || field > calendar.ISOYear {
		return false
	}
	out.SetLen(len(values))
	exact := out.Type.Rep == types.RepNumeric
	for i, value := range values {
		var n int64
		if day, clock := calendar.Split(zone.Local(value)); field < calendar.Days {
			n, _ = clockField(field, clock)
		} else {
			n = dayField(field, day)
		}
		if exact {
			out.Decimals[i] = types.DecimalOf(n)
		} else {
			out.Floats[i] = float64(n)
		}
	}
	return true
}

func extractFromDate(_ *Context, name string) func(*Context, int64) (types.Decimal, error) {
	name = strings.ToLower(name)
	field := calendar.FieldNamed(name)
	if field < calendar.Days || isZoneField(field) || field == calendar.OtherField {
		return failing[int64, types.Decimal](unitError(name, field, types.Date))
	}
	return func(_ *Context, day int64) (types.Decimal, error) {
		if sign := dateInfinity(day); sign != 0 {
			return exactResults.ofInfinity(sign, growsWithTime(field))
		}
		return types.DecimalOf(dayField(field, day)), nil
	}
}

func partOfDate(ctx *Context, name string) func(*Context, int64) (float64, error) {
	partOfTimestamp := floatResults.fromTimestamp(localKind)(ctx, name)
	return func(ctx *Context, day int64) (float64, error) {
		local, err := localKind.startOfDay(ctx, day)
		if err != nil {
			return 0, err
		}
		return partOfTimestamp(ctx, local)
	}
}

func (r fieldResults[R]) fromSpan(_ *Context, name string) func(*Context, types.Span) (R, error) {
	name = strings.ToLower(name)
	field := calendar.FieldNamed(name)
	if field == calendar.OtherField {
		field = calendar.NoUnit
	}
	if field == calendar.NoUnit || field == calendar.Weeks || field > calendar.Millennia && field != calendar.Epoch {
		return failing[types.Span, R](unitError(name, field, types.Interval))
	}
	return func(_ *Context, span types.Span) (R, error) {
		months, days := int64(span.Months), int64(span.Days)
		switch {
		case span.Infinite() != 0:
			return r.ofInfinity(span.Infinite(), growsWithTime(field) || field == calendar.Hours || field == calendar.Days)
		case field < calendar.Days:
			return r.scaled(clockField(field, span.Micros)), nil
		case field == calendar.Days:
			return r.scaled(days, 0), nil
		case field == calendar.Months:
			return r.scaled(months%12, 0), nil
		case field == calendar.Quarters:
			return r.scaled(months%12/3+1, 0), nil
		case field == calendar.Epoch:
			return r.spanSeconds(span)
		}
		return r.scaled(months/field.Months(), 0), nil
	}
}

// clockField returns a field smaller than a day, as n times 10^-scale.
func clockField(field calendar.Unit, clock int64) (n int64, scale int32) {
	switch field {
	case calendar.Hours:
		return clock / calendar.Hour, 0
	case calendar.Minutes:
		return clock / calendar.Minute % 60, 0
	default:
		return clock % calendar.Minute, 3 * int32(field-calendar.Microseconds)
	}
}

func isZoneField(field calendar.Unit) bool {
	return field >= calendar.ZoneOffset && field <= calendar.ZoneMinute
}

func zoneField(field calendar.Unit, offset int64) int64 {
	switch field {
	case calendar.ZoneHour:
		return offset / calendar.Hour
	case calendar.ZoneMinute:
		return offset / calendar.Minute % 60
	default:
		return offset / calendar.Second
	}
}

func dayField(field calendar.Unit, day int64) int64 {
	switch field {
	case calendar.Days:
		return calendar.DateOf(day).Day
	case calendar.Months:
		return calendar.DateOf(day).Month
	case calendar.Quarters:
		return quarterOf(calendar.DateOf(day))
	case calendar.Years:
		return skipZero(calendar.DateOf(day).Year)
	case calendar.Decades:
		return calendar.FloorDiv(calendar.DateOf(day).Year, 10)
	case calendar.Centuries:
		return skipZero(calendar.FloorDiv(calendar.DateOf(day).Year+99, 100))
	case calendar.Millennia:
		return skipZero(calendar.FloorDiv(calendar.DateOf(day).Year+999, 1000))
	case calendar.Weeks:
		_, week := calendar.ISOWeek(day)
		return week
	case calendar.ISOYear:
		year, _ := calendar.ISOWeek(day)
		return skipZero(year)
	case calendar.DayOfWeek:
		return calendar.Weekday(day)
	case calendar.ISODayOfWeek:
		return calendar.ISOWeekday(day)
	case calendar.OrdinalDay:
		return calendar.DayOfYear(day)
	case calendar.JulianDay:
		return day + calendar.JulianEpoch
	default:
		return (day - calendar.UnixEpochDay) * secondsPerDay
	}
}

func quarterOf(date calendar.Date) int64 { return (date.Month + 2) / 3 }

// skipZero numbers years, centuries and millennia so that -1 comes before 1.
func skipZero(n int64) int64 { return n - types.Truth(n <= 0) }
