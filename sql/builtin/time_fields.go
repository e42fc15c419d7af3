package builtin

import (
	"cmp"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// A timeField is something that a pattern of to_timestamp can supply.
type timeField uint8

const (
	ignoredField timeField = iota
	bcField
	centuryField
	yearField
	monthField
	weekField
	weekOfMonthField
	dayOfYearField
	dayOfMonthField
	weekdayField // from 1 on Sunday
	julianField
	pmField
	hourField
	minuteField
	secondField
	secondOfDayField
	milliField
	microField
	zoneHourField
	zoneMinuteField
	timeFieldCount
)

// A dateSystem is a way to number days, of which a template may use one.
type dateSystem uint8

const (
	anySystem dateSystem = iota
	gregorian
	isoWeeks
)

// timeFields is what has been read from an input. A field that is 0 counts as absent.
type timeFields struct {
	input      string
	values     [timeFieldCount]int64
	system     dateSystem
	halfDays   bool
	yearDigits int
	// precision is the digits of fraction to round to, or 0 for all.
	precision int32
	// zoneSign is 0 unless an offset was read, and zone nil unless an abbreviation was.
	zoneSign int64
	zone     *calendar.Zone
}

func (f *timeFields) outOfRange() error {
	return pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, f.input)
}

func (f *timeFields) date(*Context) (int64, error) {
	day, _, err := f.dayAndClock()
	if err == nil && !calendar.ValidDay(day) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `date out of range: "%s"`, f.input)
	}
	return day, err
}

func (f *timeFields) instant(ctx *Context) (int64, error) {
	day, clock, err := f.dayAndClock()
	if err != nil {
		return 0, err
	}
	zone := cmp.Or(f.zone, ctx.Env.Zone)
	if offset := f.values[zoneHourField]*calendar.Hour + f.values[zoneMinuteField]*calendar.Minute; f.zoneSign != 0 || offset != 0 {
		zone, clock = calendar.UTC, clock-cmp.Or(f.zoneSign, 1)*offset
	}
	instant, err := instantAt(zone, day, clock)
	return types.RoundTimestamp(instant, cmp.Or(f.precision, types.NoMod)), err
}

func (f *timeFields) dayAndClock() (day, clock int64, err error) {
	date, err := f.calendarDate()
	if err != nil {
		return 0, 0, err
	}
	switch clock, err = f.clock(); {
	case err != nil:
		return 0, 0, err
	case !date.Valid():
		return 0, 0, f.outOfRange()
	case uint64(f.values[zoneHourField]) > 15 || uint64(f.values[zoneMinuteField]) > 59:
		return 0, 0, pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, f.input)
	}
	return date.Days(), clock, nil
}

func (f *timeFields) clock() (int64, error) {
	v := &f.values
	all := v[secondOfDayField]
	hour, minute, second := cmp.Or(v[hourField], all/3600), cmp.Or(v[minuteField], all/60%60), cmp.Or(v[secondField], all%60)
	if f.halfDays {
		if hour < 1 || hour > 12 {
			return 0, badTimeInput(`hour "%d" is invalid for the 12-hour clock`, hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hour = hour%12 + 12*v[pmField]
	}
	micros := v[milliField]*calendar.Millisecond + v[microField]
	if uint64(hour) > 23 || uint64(minute) > 59 || uint64(second) > 59 || uint64(micros) >= calendar.Second {
		return 0, f.outOfRange()
	}
	return hour*calendar.Hour + minute*calendar.Minute + second*calendar.Second + micros, nil
}

// year returns the astronomical year, which is 0 if none was read.
func (f *timeFields) year() int64 {
	year, century, sign := f.values[yearField], f.values[centuryField], 1-2*f.values[bcField]
	if century != 0 && (year == 0 || f.yearDigits <= 2) {
		if century < 0 {
			century, sign = -century, -sign
		}
		switch {
		case year != 0:
			year = 100*(century-1) + cmp.Or(year%100, 100)
		case sign > 0:
			year = 100*(century-1) + 1
		default:
			year = 100 * century
		}
	}
	return sign*year + types.Truth(sign*year < 0)
}

func (f *timeFields) calendarDate() (calendar.Date, error) {
	v := f.values
	date := calendar.Date{Year: f.year(), Month: 1, Day: 1}
	if v[julianField] != 0 {
		date = calendar.DateOf(v[julianField] - calendar.JulianEpoch)
	}
	if week := v[weekField]; week != 0 && f.system == isoWeeks {
		date = isoDate(date.Year, 7*(week-1)+(cmp.Or(v[weekdayField], 2)+5)%7+1)
	} else if week != 0 {
		v[dayOfYearField] = 7*(week-1) + 1
	}
	if week := v[weekOfMonthField]; week != 0 {
		v[dayOfMonthField] = 7*(week-1) + 1
	}
	date.Month, date.Day = cmp.Or(v[monthField], date.Month), cmp.Or(v[dayOfMonthField], date.Day)
	if v[dayOfYearField] == 0 || date.Month > 1 && date.Day > 1 {
		return date, nil
	}
	return f.withDayOfYear(date, v[dayOfYearField])
}

// withDayOfYear fills in the month or the day that a date lacks.
func (f *timeFields) withDayOfYear(date calendar.Date, ordinal int64) (calendar.Date, error) {
	switch {
	case date.Year == 0 && f.values[bcField] == 0:
		return date, badTimeInput("cannot calculate day of year without year information")
	case f.system == isoWeeks:
		return isoDate(date.Year, ordinal), nil
	}
	implied := calendar.DateOf(calendar.Date{Year: date.Year, Month: 1, Day: ordinal}.Days())
	if implied.Year != date.Year {
		return date, f.outOfRange()
	}
	if date.Month <= 1 {
		date.Month = implied.Month
	}
	if date.Day <= 1 {
		date.Day = implied.Day
	}
	return date, nil
}

// isoDate counts days from 1 on the Monday of the week that holds 4 January.
func isoDate(year, ordinal int64) calendar.Date {
	fourth := calendar.Date{Year: year, Month: 1, Day: 4}.Days()
	return calendar.DateOf(fourth - calendar.ISOWeekday(fourth) + ordinal)
}
