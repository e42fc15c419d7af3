package calendar

import (
	"strings"
	"time"
)

// Unit is a unit of time, or another field that can be taken from a time.
type Unit uint8

// The units, shortest first, and then the other fields.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia

	ZoneOffset
	ZoneHour
	ZoneMinute
	DayOfWeek
	ISODayOfWeek
	OrdinalDay
	ISOYear
	JulianDay
	Epoch
	// OtherField is a word that is known, but never has a value.
	OtherField
)

// Micros returns the length of a unit up to Days.
func (u Unit) Micros() int64 {
	return [...]int64{Microseconds: 1, Milliseconds: Millisecond, Seconds: Second, Minutes: Minute, Hours: Hour, Days: Day}[u]
}

// Months returns the length of a unit from Months to Millennia.
func (u Unit) Months() int64 {
	return [...]int64{Months: 1, Quarters: 3, Years: 12, Decades: 120, Centuries: 1200, Millennia: 12000}[u]
}

// significantLetters is how much of a unit's name counts.
const significantLetters = 10

var unitsByName = func() map[string]Unit {
	units := map[string]Unit{}
	for unit, names := range map[Unit]string{
		Microseconds: "us usec usecs usecond useconds microsecon",
		Milliseconds: "ms msec msecs msecond mseconds millisecon",
		Seconds:      "s sec secs second seconds",
		Minutes:      "m min mins minute minutes",
		Hours:        "h hr hrs hour hours",
		Days:         "d day days",
		Weeks:        "w week weeks",
		Months:       "mon mons month months",
		Quarters:     "qtr quarter",
		Years:        "y yr yrs year years",
		Decades:      "dec decs decade decades",
		Centuries:    "c cent century centuries",
		Millennia:    "mil mils millennia millennium",
		ZoneOffset:   "timezone",
		ZoneHour:     "timezone_h",
		ZoneMinute:   "timezone_m",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// UnitNamed returns the unit with a name in lower case, or NoUnit.
func UnitNamed(name string) Unit { return unitsByName[name[:min(len(name), significantLetters)]] }

// FieldNamed is UnitNamed for what can be extracted, which is more.
func FieldNamed(name string) Unit {
	if unit := UnitNamed(name); unit != NoUnit {
		return unit
	}
	switch word := keywords[name]; word.role {
	case roleLabel:
		return Unit(word.value)
	case roleEpoch:
		return Epoch
	case roleNow, roleToday, roleMidnight, roleInfinity:
		return OtherField
	default:
		return NoUnit
	}
}

// A keyword is a word with a meaning in dates and times.
type keyword struct {
	role  role
	value int64
}

type role uint8

const (
	roleNone  role = iota
	roleNoise      // at, on
	roleMonth
	roleWeekday
	roleHalfDay // the value is the hour at which it starts
	roleEra     // the value is 1 for BC
	roleSummer
	roleLabel // the value is the Unit of the number that follows
	roleClockFollows
	roleNow
	roleToday // the value is a number of days to add
	roleMidnight
	roleEpoch
	roleInfinity // the value is the sign
)

var keywords = func() map[string]keyword {
	words := map[string]keyword{
		"at": {roleNoise, 0}, "on": {roleNoise, 0}, "t": {roleClockFollows, 0}, "dst": {roleSummer, 0},
		"am": {roleHalfDay, 0}, "pm": {roleHalfDay, 12}, "ad": {roleEra, 0}, "bc": {roleEra, 1},
		"now": {roleNow, 0}, "allballs": {roleMidnight, 0}, "epoch": {roleEpoch, 0},
		"yesterday": {roleToday, -1}, "today": {roleToday, 0}, "tomorrow": {roleToday, 1},
		"-infinity": {roleInfinity, -1}, "infinity": {roleInfinity, 1}, "+infinity": {roleInfinity, 1},
		"sept": {roleMonth, 9}, "tues": {roleWeekday, 0}, "weds": {roleWeekday, 0},
		"thur": {roleWeekday, 0}, "thurs": {roleWeekday, 0},
	}
	for name, unit := range map[string]Unit{
		"y": Years, "m": Months, "d": Days, "h": Hours, "mm": Minutes, "s": Seconds,
		"j": JulianDay, "jd": JulianDay, "julian": JulianDay,
		"dow": DayOfWeek, "isodow": ISODayOfWeek, "doy": OrdinalDay, "isoyear": ISOYear,
	} {
		words[name] = keyword{roleLabel, int64(unit)}
	}
	addWithShortForm := func(name string, word keyword) {
		name = strings.ToLower(name)
		words[name], words[name[:3]] = word, word
	}
	for month := time.January; month <= time.December; month++ {
		addWithShortForm(month.String(), keyword{roleMonth, int64(month)})
	}
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		addWithShortForm(weekday.String(), keyword{roleWeekday, 0})
	}
	return words
}()
