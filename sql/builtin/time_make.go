package builtin

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func timeConstructors() []*Func {
	integers := func(n int, rest ...types.Type) []types.Type {
		return append(slices.Repeat([]types.Type{types.Int4}, n), rest...)
	}
	maker := func(name string, result types.Type, kernel Kernel, args []types.Type, names string) *Func {
		return &Func{Name: name, Args: args, ArgNames: strings.Fields(names), Result: result, Kernel: kernel}
	}
	const timestampArgs = "year month mday hour min sec"
	interval := maker("make_interval", types.Interval, liftRows(makeInterval), integers(6, types.Float8), "years months weeks days hours mins secs")
	interval.Defaults = append(slices.Repeat([]*types.Vector{types.ConstantOf[int64](types.Int4, 0)}, 6), types.ConstantOf(types.Float8, 0.0))
	return []*Func{
		interval,
		maker("make_date", types.Date, liftRows(makeDate), integers(3), "year month day"),
		maker("make_time", types.Time, liftRows(makeTime), integers(2, types.Float8), "hour min sec"),
		maker("make_timestamp", types.Timestamp, liftRows(makeTimestamp), integers(5, types.Float8), timestampArgs),
		stable(maker("make_timestamptz", types.Timestamptz, liftRows(makeInstant), integers(5, types.Float8), timestampArgs)),
		stable(maker("make_timestamptz", types.Timestamptz, liftRows(makeInstant), integers(5, types.Float8, types.Text), timestampArgs+" timezone")),
	}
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

func clockArgumentsText(args []*types.Vector, row int) string {
	return fmt.Sprintf("%d:%02d:%02.6g", args[0].Int(row), args[1].Int(row), args[2].Float(row))
}

func makeTime(_ *Context, args []*types.Vector, row int) (int64, error) {
	hour, minute, micros := args[0].Int(row), args[1].Int(row), math.RoundToEven(args[2].Float(row)*calendar.Second)
	clock := hour*calendar.Hour + minute*calendar.Minute + int64(micros)
	if inMinute := micros >= 0 && micros <= calendar.Minute; !inMinute || uint64(hour) > 24 || uint64(minute) > 59 || clock > calendar.Day {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time field value out of range: %s", clockArgumentsText(args, row))
	}
	return clock, nil
}

func makeTimestamp(ctx *Context, args []*types.Vector, row int) (int64, error) {
	given := readDateArguments(args, row)
	day, err := given.day(given)
	if err != nil {
		return 0, err
	}
	clock, err := makeTime(ctx, args[3:], row)
	if err != nil {
		return 0, err
	}
	local, ok := calendar.Join(day, clock)
	if !ok || !calendar.ValidTimestamp(local) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range: %s %s", given, clockArgumentsText(args[3:], row))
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
	var sum spanSum
	years, months, weeks, days, hours, minutes := args[0].Int(row), args[1].Int(row), args[2].Int(row), args[3].Int(row), args[4].Int(row), args[5].Int(row)
	micros := sum.Add(hours*calendar.Hour+minutes*calendar.Minute, sum.Truncate(math.RoundToEven(args[6].Float(row)*calendar.Second)))
	return sum.span(int64(sum.Narrow(12*years))+months, int64(sum.Narrow(7*weeks))+days, micros)
}
