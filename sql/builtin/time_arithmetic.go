package builtin

import (
	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func dateOperators() []*Func {
	plusDays := func2("+", types.Date, types.Int4, types.Date, checked2(addDays))
	plusInterval := func2("+", types.Date, types.Interval, types.Timestamp, fromDate(localKind.add))
	return []*Func{
		plusDays, commuted(plusDays), plusInterval, commuted(plusInterval),
		func2("-", types.Date, types.Int4, types.Date, func(_ *Context, day, days int64) (int64, error) { return addDays(day, -days) }),
		func2("-", types.Date, types.Interval, types.Timestamp, fromDate(localKind.subtract)),
		func2("-", types.Date, types.Date, types.Int4, checked2(daysBetween)),
	}
}

func timestampOperators() (operators []*Func) {
	for _, kind := range timestampKinds {
		plus := kind.usingZone(func2("+", kind.Type, types.Interval, kind.Type, kind.add))
		operators = append(operators, plus, commuted(plus),
			kind.usingZone(func2("-", kind.Type, types.Interval, kind.Type, kind.subtract)),
			func2("-", kind.Type, kind.Type, types.Interval, checked2(timeBetween)),
		)
	}
	return operators
}

func timeArithmeticFunctions() []*Func {
	instant, interval := types.Timestamptz, types.Interval
	functions := []*Func{
		stable(func2("date_add", instant, interval, instant, instantKind.add)),
		stable(func2("date_subtract", instant, interval, instant, instantKind.subtract)),
		func3("date_add", instant, interval, types.Text, instant, inNamedZone(addSpan)),
		func3("date_subtract", instant, interval, types.Text, instant, inNamedZone(subtractSpan)),
	}
	for _, kind := range timestampKinds {
		functions = append(functions,
			func2("age", kind.Type, kind.Type, interval, kind.age),
			stable(func1("age", kind.Type, interval, kind.ageToday)),
			func3("date_bin", interval, kind.Type, kind.Type, kind.Type, binTimestamp),
		)
	}
	return functions
}

func addDays(day, days int64) (int64, error) {
	if dateInfinity(day) != 0 {
		return day, nil
	}
	if !calendar.ValidDay(day + days) {
		return 0, types.TimeOutOfRange("date")
	}
	return day + days, nil
}

func daysBetween(a, b int64) (int64, error) {
	if dateInfinity(a) != 0 || dateInfinity(b) != 0 {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return a - b, nil
}

// A shiftBody moves a timestamp by an interval.
type shiftBody = func(*Context, int64, types.Span) (int64, error)

func fromDate(shift shiftBody) shiftBody {
	return func(ctx *Context, day int64, span types.Span) (int64, error) {
		local, err := localKind.startOfDay(ctx, day)
		if err != nil {
			return 0, err
		}
		return shift(ctx, local, span)
	}
}

func inNamedZone(shift func(*calendar.Zone, int64, types.Span) (int64, error)) func(*Context, int64, types.Span, string) (int64, error) {
	return func(_ *Context, instant int64, span types.Span, name string) (int64, error) {
		zone, err := calendar.ResolveZone(name)
		if err != nil {
			return 0, err
		}
		return shift(zone, instant, span)
	}
}

func (k timestampKind) add(ctx *Context, value int64, span types.Span) (int64, error) {
	return addSpan(k.zone(ctx), value, span)
}

func (k timestampKind) subtract(ctx *Context, value int64, span types.Span) (int64, error) {
	return subtractSpan(k.zone(ctx), value, span)
}

// addSpan adds months and then days on the zone's clocks, and then elapsed time.
func addSpan(zone *calendar.Zone, value int64, span types.Span) (_ int64, err error) {
	if a, b := timestampInfinity(value), span.Infinite(); a|b != 0 {
		if a == -b {
			return 0, types.TimeOutOfRange("timestamp")
		}
		return infiniteTimestamp(a + b), nil
	}
	if span.Months != 0 {
		day, clock := calendar.Split(zone.Local(value))
		value, err = instantAt(zone, calendar.DateOf(day).AddMonths(int64(span.Months)).Days(), clock)
	}
	if span.Days != 0 && err == nil {
		day, clock := calendar.Split(zone.Local(value))
		value, err = instantAt(zone, day+int64(span.Days), clock)
	}
	if err != nil {
		return 0, err
	}
	return addMicros(value, span.Micros)
}

func subtractSpan(zone *calendar.Zone, value int64, span types.Span) (int64, error) {
	span, err := negateSpan(span)
	if err != nil {
		return 0, err
	}
	return addSpan(zone, value, span)
}

func instantAt(zone *calendar.Zone, day, clock int64) (int64, error) {
	local, ok := calendar.Join(day, clock)
	if !ok {
		return 0, types.TimeOutOfRange("timestamp")
	}
	return checkTimestamp(zone.Instant(local))
}

func addMicros(value, micros int64) (int64, error) {
	var checked calendar.Checked
	if value = checked.Add(value, micros); checked.Overflowed {
		return 0, types.TimeOutOfRange("timestamp")
	}
	return checkTimestamp(value)
}

func timeBetween(a, b int64) (types.Span, error) {
	if calendar.Infinite(a) || calendar.Infinite(b) {
		return infiniteSpan(timestampInfinity(a) - timestampInfinity(b))
	}
	var sum spanSum
	micros := sum.Sub(a, b)
	return sum.span(0, micros/calendar.Day, micros%calendar.Day)
}

// age subtracts field by field. A borrowed month is as long as the earlier
// timestamp's.
func (k timestampKind) age(ctx *Context, a, b int64) (types.Span, error) {
	if calendar.Infinite(a) || calendar.Infinite(b) {
		return timeBetween(a, b)
	}
	sign, zone := int64(1), k.zone(ctx)
	if a < b {
		a, b, sign = b, a, -1
	}
	laterDay, laterClock := calendar.Split(zone.Local(a))
	earlierDay, earlierClock := calendar.Split(zone.Local(b))
	later, earlier := calendar.DateOf(laterDay), calendar.DateOf(earlierDay)
	months, days, micros := 12*(later.Year-earlier.Year)+later.Month-earlier.Month, later.Day-earlier.Day, laterClock-earlierClock
	if micros < 0 {
		days, micros = days-1, micros+calendar.Day
	}
	if days < 0 {
		months, days = months-1, days+calendar.DaysInMonth(earlier.Year, earlier.Month)
	}
	return new(spanSum).span(sign*months, sign*days, sign*micros)
}

func (k timestampKind) ageToday(ctx *Context, value int64) (types.Span, error) {
	return k.age(ctx, k.zone(ctx).Instant(currentDay(ctx)*calendar.Day), value)
}

func binTimestamp(_ *Context, stride types.Span, value, origin int64) (int64, error) {
	var checked calendar.Checked
	width := checked.Add(checked.Scale(int64(stride.Days), calendar.Day), stride.Micros)
	switch {
	case calendar.Infinite(value):
		return value, nil
	case calendar.Infinite(origin):
		return 0, types.TimeOutOfRange("origin")
	case stride.Infinite() != 0:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamps cannot be binned into infinite intervals")
	case stride.Months != 0:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case width <= 0 && !checked.Overflowed:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	distance := checked.Sub(value, origin)
	if checked.Overflowed {
		return 0, types.TimeOutOfRange("interval")
	}
	intoBin := distance % width
	return addMicros(value, -(intoBin + width&(intoBin>>63)))
}
