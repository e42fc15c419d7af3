// Package calendar holds the proleptic Gregorian calendar, time zones, and the
// reading of dates and times from text.
//
// A day is a count of days since 2000-01-01. A timestamp is a count of
// microseconds since that day's midnight: an instant if that midnight is UTC's,
// and a local time if it is a wall clock's. Years are astronomical, so 0 is 1 BC.
package calendar

import (
	"math"
	"time"
)

// Lengths of time, in microseconds.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

// Finite days and timestamps run from Min up to, but not including, End. The
// infinities are the extremes of the binary forms.
const (
	MinDay       = -JulianEpoch // 4714-11-24 BC
	EndDay       = 2145031949   // 5874898-01-01
	MinTimestamp = MinDay * Day
	EndTimestamp = 106751983 * Day // 294277-01-01

	DayInfinity    = math.MaxInt32
	DayNegInfinity = math.MinInt32
	Infinity       = math.MaxInt64
	NegInfinity    = math.MinInt64
)

const (
	// JulianEpoch is the Julian day number of day 0.
	JulianEpoch = 2451545
	// UnixEpochDay is 1970-01-01.
	UnixEpochDay = -10957
)

// The conversions count from a 1 March so long ago that they need no signs. The
// leap day then ends the year, and months follow a straight line.
const (
	daysPerEra = 146097 // 400 years
	erasBefore = 1 << 23
	yearShift  = 400*erasBefore - 2000
	dayShift   = daysPerEra*erasBefore - 60
)

// Date is a day by year, month and day of the month.
type Date struct{ Year, Month, Day int64 }

// marchYear returns the shifted year that starts on the 1 March at or before a
// day, and the days since.
func marchYear(day int64) (year uint64, dayOfYear uint32) {
	quarterDays := 4*uint64(day+dayShift) + 3
	century, rest := quarterDays/daysPerEra, uint32(quarterDays%daysPerEra)|3
	return 100*century + uint64(rest/1461), rest % 1461 / 4
}

// DateOf returns the date of a day.
func DateOf(day int64) Date {
	year, dayOfYear := marchYear(day)
	scaled := 2141*dayOfYear + 197913
	month := int64(scaled >> 16) // 3 to 14
	nextYear := (month + 3) >> 4
	return Date{int64(year) - yearShift + nextYear, month - 12*nextYear, int64(scaled&0xFFFF/2141) + 1}
}

// StartOfMonth returns the first day of a day's month.
func StartOfMonth(day int64) int64 {
	_, dayOfYear := marchYear(day)
	return day - int64((2141*dayOfYear+197913)&0xFFFF/2141)
}

// Days returns the day of a date, whose Day may lie outside its month.
func (d Date) Days() int64 {
	lastYear := (d.Month - 3) >> 63 // -1 in January and February
	year, month := uint64(d.Year+yearShift+lastYear), uint64(d.Month-12*lastYear)
	century := year / 100
	return int64(1461*year/4-century+century/4+(979*month-2919)/32) + d.Day - 1 - dayShift
}

// Valid reports whether the month and the day exist.
func (d Date) Valid() bool {
	return d.Month >= 1 && d.Month <= 12 && d.Day >= 1 && (d.Day <= 28 || d.Day <= DaysInMonth(d.Year, d.Month))
}

// AddMonths moves by whole months, stopping at the end of a shorter month.
func (d Date) AddMonths(months int64) Date {
	months += d.Month - 1
	years := FloorDiv(months, 12)
	d.Year, d.Month = d.Year+years, months-12*years+1
	d.Day = min(d.Day, DaysInMonth(d.Year, d.Month))
	return d
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int64) int64 {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	default:
		return 28
	}
}

// DayOfYear counts from 1 on 1 January.
func DayOfYear(day int64) int64 { return day - Date{DateOf(day).Year, 1, 0}.Days() }

// Weekday counts from 0 on Sunday.
func Weekday(day int64) int64 { return ISOWeekday(day) % 7 }

// ISOWeekday counts from 1 on Monday.
func ISOWeekday(day int64) int64 { return int64(uint64(day+dayShift+2)%7) + 1 }

// ISOWeek returns a day's week, which belongs to the year of its Thursday.
func ISOWeek(day int64) (year, week int64) {
	thursday := day - ISOWeekday(day) + 4
	return DateOf(thursday).Year, (DayOfYear(thursday) + 6) / 7
}

// EraYear returns a year as it is written: from 1 upwards, AD or BC.
func EraYear(year int64) (written int64, bc bool) {
	if year <= 0 {
		return 1 - year, true
	}
	return year, false
}

// Split returns the day of a finite timestamp and the time since its midnight.
func Split(timestamp int64) (day, clock int64) {
	const daysBefore = 1 << 22
	shifted := uint64(timestamp) + daysBefore*Day
	return int64(shifted/Day) - daysBefore, int64(shifted % Day)
}

// Join is the inverse of Split. It leaves room on either side of the valid
// timestamps for a zone's offset, and fails beyond that.
func Join(day, clock int64) (timestamp int64, ok bool) {
	day += clock / Day
	return day*Day + clock%Day, day >= MinDay-7 && day < EndTimestamp/Day+1
}

// ValidTimestamp reports whether a timestamp is finite and in range.
func ValidTimestamp(timestamp int64) bool {
	return uint64(timestamp-MinTimestamp) < EndTimestamp-MinTimestamp
}

// ValidDay reports whether a day is finite and in range.
func ValidDay(day int64) bool { return day >= MinDay && day < EndDay }

// Infinite reports whether a timestamp is one of the infinities.
func Infinite(timestamp int64) bool { return timestamp == Infinity || timestamp == NegInfinity }

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

// InstantOf converts from Go's time.
func InstantOf(t time.Time) int64 { return t.UnixMicro() + UnixEpochDay*Day }

// TimeOf is the inverse of InstantOf.
func TimeOf(instant int64) time.Time { return time.UnixMicro(instant - UnixEpochDay*Day) }
