package builtin

import (
	"fmt"
	"math"
	"slices"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func timeConstructors() []*Func {
	integers := func(n int, rest ...types.Type) []types.Type {
		return append(slices.Repeat([]types.Type{types.Int4}, n), rest...)
	}
	functions := []*Func{
		{Name: "make_date", Args: integers(3), Result: types.Date, Kernel: liftRows(makeDate)},
		{Name: "make_timestamp", Args: integers(5, types.Float8), Result: types.Timestamp, Kernel: liftRows(makeTimestamp)},
		stable(&Func{Name: "make_timestamptz", Args: integers(5, types.Float8), Result: types.Timestamptz, Kernel: liftRows(makeInstant)}),
		stable(&Func{Name: "make_timestamptz", Args: integers(5, types.Float8, types.Text), Result: types.Timestamptz, Kernel: liftRows(makeInstant)}),
	}
	// Each argument of make_interval defaults to zero.
	all := integers(6, types.Float8)
	for n := range len(all) + 1 {
		functions = append(functions, &Func{Name: "make_interval", Args: all[:n:n], Result: types.Interval, Kernel: liftRows(makeInterval)})
	}
	return functions
}

// dateArguments are a year, in which -1 is 1 BC, a month and a day.
type dateArguments calendar.Date

func readDateArguments(args []*types.Vector, row int) dateArguments {
	return dateArguments{args[0].Int(row), args[1].Int(row), args[2].Int(row)}
}

func (a dateArguments) String() string { return fmt.Sprintf("%d-%02d-%02d", a.Year, a.Month, a.Day) }

func (a dateArguments) date() calendar.Date {
	a.Year += types.Truth(a.Year < 0)
	return calendar.Date(a)
}

// day returns the day, or an error that shows the date as given by shown.
func (a dateArguments) day(shown dateArguments) (int64, error) {
	if a.Year == 0 || !a.date().Valid() {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date field value out of range: %s", shown)
	}
	day := a.date().Days()
	if !calendar.ValidDay(day) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range: %s", shown)
	}
	return day, nil
}

func makeDate(_ *Context, args []*types.Vector, row int) (int64, error) {
	given := readDateArguments(args, row)
	return given.day(dateArguments(given.date()))
}

func makeTimestamp(_ *Context, args []*types.Vector, row int) (int64, error) {
	given := readDateArguments(args, row)
	day, err := given.day(given)
	if err != nil {
		return 0, err
	}
	hour, minute, seconds := args[3].Int(row), args[4].Int(row), args[5].Float(row)
	clockText := func() string { return fmt.Sprintf("%d:%02d:%02.6g", hour, minute, seconds) }
	micros := math.RoundToEven(seconds * calendar.Second)
	clock := hour*calendar.Hour + minute*calendar.Minute + int64(micros)
	if inMinute := micros >= 0 && micros <= calendar.Minute; !inMinute || uint64(hour) > 24 || uint64(minute) > 59 || clock > calendar.Day {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time field value out of range: %s", clockText())
	}
	local, ok := calendar.Join(day, clock)
	if !ok || !calendar.ValidTimestamp(local) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range: %s %s", given, clockText())
	}
	return local, nil
}

func makeInstant(ctx *Context, args []*types.Vector, row int) (int64, error) {
	const zoneArg = 6
	local, err := makeTimestamp(ctx, args, row)
	if err != nil {
		return 0, err
	}
	zone := ctx.Env.Zone
	if len(args) > zoneArg {
		if zone, err = calendar.ResolveZoneOrOffset(args[zoneArg].Text(row)); err != nil {
			return 0, err
		}
	}
	return instantIn(zone, local)
}

func makeInterval(_ *Context, args []*types.Vector, row int) (types.Span, error) {
	var given [6]int64
	var seconds float64
	for i, arg := range args {
		if i < len(given) {
			given[i] = arg.Int(row)
		} else {
			seconds = arg.Float(row)
		}
	}
	var sum spanSum
	years, months, weeks, days, hours, minutes := given[0], given[1], given[2], given[3], given[4], given[5]
	micros := sum.Add(hours*calendar.Hour+minutes*calendar.Minute, sum.Truncate(math.RoundToEven(seconds*calendar.Second)))
	return sum.span(int64(sum.Narrow(12*years))+months, int64(sum.Narrow(7*weeks))+days, micros)
}
