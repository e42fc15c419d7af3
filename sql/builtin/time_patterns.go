package builtin

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"

	"cairn/sql/calendar"
)

// timePatterns is keyed by upper case.
var timePatterns = func() map[string]timePattern {
	patterns := map[string]timePattern{"FX": {}}
	addClockPatterns(patterns)
	addDayPatterns(patterns)
	addYearPatterns(patterns)
	addZonePatterns(patterns)
	return patterns
}()

func numberPattern(width int, number func(*clockReading) int64) timePattern {
	return timePattern{width: width, number: number}
}

func wordPattern(width int, word func(*clockReading) string) timePattern {
	return timePattern{width: width, word: word}
}

func eitherPattern(test func(*clockReading) bool, ifTrue, ifFalse string) timePattern {
	return wordPattern(0, func(at *clockReading) string {
		if test(at) {
			return ifTrue
		}
		return ifFalse
	})
}

func addClockPatterns(p map[string]timePattern) {
	p["HH24"] = numberPattern(2, func(at *clockReading) int64 { return at.clock / calendar.Hour })
	p["HH12"] = numberPattern(2, func(at *clockReading) int64 { return cmp.Or(at.clock/calendar.Hour%12, 12) })
	p["MI"] = numberPattern(2, func(at *clockReading) int64 { return at.clock / calendar.Minute % 60 })
	p["SS"] = numberPattern(2, func(at *clockReading) int64 { return at.clock / calendar.Second % 60 })
	p["SSSS"] = numberPattern(0, func(at *clockReading) int64 { return at.clock / calendar.Second })
	for i, place := range []int64{100000, 10000, 1000, 100, 10, 1} {
		p["FF"+strconv.Itoa(i+1)] = timePattern{width: i + 1, fixedWidth: true, signInWidth: true, number: func(at *clockReading) int64 {
			return at.clock % calendar.Second / place
		}}
	}
	morning := func(at *clockReading) bool { return at.clock%calendar.Day < 12*calendar.Hour }
	p["AM"], p["A.M."] = eitherPattern(morning, "AM", "PM"), eitherPattern(morning, "A.M.", "P.M.")
	p["HH"], p["SSSSS"], p["MS"], p["US"], p["PM"], p["P.M."] = p["HH12"], p["SSSS"], p["FF3"], p["FF6"], p["AM"], p["A.M."]
}

func addDayPatterns(p map[string]timePattern) {
	field := func(width int, unit calendar.Unit) timePattern {
		return numberPattern(width, func(at *clockReading) int64 { return dayField(unit, at.day) })
	}
	p["DDD"], p["ID"], p["IW"] = field(3, calendar.OrdinalDay), field(0, calendar.ISODayOfWeek), field(2, calendar.Weeks)
	p["Q"], p["J"], p["CC"] = field(0, calendar.Quarters), field(0, calendar.JulianDay), field(2, calendar.Centuries)
	p["MM"] = numberPattern(2, func(at *clockReading) int64 { return at.Month })
	p["DD"] = numberPattern(2, func(at *clockReading) int64 { return at.Day })
	p["D"] = numberPattern(0, func(at *clockReading) int64 { return calendar.Weekday(at.day) + 1 })
	p["W"] = numberPattern(0, func(at *clockReading) int64 { return (at.Day + 6) / 7 })
	p["WW"] = numberPattern(2, func(at *clockReading) int64 { return (calendar.DayOfYear(at.day) + 6) / 7 })
	p["IDDD"] = numberPattern(3, func(at *clockReading) int64 {
		return 7*(dayField(calendar.Weeks, at.day)-1) + calendar.ISOWeekday(at.day)
	})

	month := func(at *clockReading) string { return time.Month(at.Month).String() }
	weekday := func(at *clockReading) string { return time.Weekday(calendar.Weekday(at.day)).String() }
	p["MONTH"], p["MON"] = wordPattern(nameWidth, month), wordPattern(0, func(at *clockReading) string { return month(at)[:3] })
	p["DAY"], p["DY"] = wordPattern(nameWidth, weekday), wordPattern(0, func(at *clockReading) string { return weekday(at)[:3] })
	p["RM"] = wordPattern(4, func(at *clockReading) string { return romanNumeral(at.Month) })
}

func addYearPatterns(p map[string]timePattern) {
	year := func(at *clockReading) int64 { return max(at.Year, 1-at.Year) }
	isoYear := func(at *clockReading) int64 {
		signed := dayField(calendar.ISOYear, at.day)
		return max(signed, -signed)
	}
	addYearDigits(p, year, isoYear)
	bc := func(at *clockReading) bool { return at.Year <= 0 }
	p["BC"], p["B.C."] = eitherPattern(bc, "BC", "AD"), eitherPattern(bc, "B.C.", "A.D.")
	p["AD"], p["A.D."] = p["BC"], p["B.C."]
}

func addYearDigits(p map[string]timePattern, year, isoYear func(*clockReading) int64) {
	p["YYYY"], p["IYYY"] = numberPattern(4, year), numberPattern(4, isoYear)
	for i, modulus := range []int64{10, 100, 1000} {
		p["YYY"[:i+1]] = numberPattern(i+1, func(at *clockReading) int64 { return year(at) % modulus })
		p["IYY"[:i+1]] = numberPattern(i+1, func(at *clockReading) int64 { return isoYear(at) % modulus })
	}
	p["Y,YYY"] = timePattern{width: 3, fixedWidth: true, signInWidth: true, number: p["YYY"].number, word: func(at *clockReading) string {
		return strconv.FormatInt(year(at)/1000, 10) + ","
	}}
}

func addZonePatterns(p map[string]timePattern) {
	minutes := func(at *clockReading) int64 { return max(at.offset, -at.offset) / calendar.Minute }
	sign := eitherPattern(func(at *clockReading) bool { return at.offset < 0 }, "-", "+").word
	p["TZ"] = wordPattern(0, func(at *clockReading) string { return at.zoneName })
	hours := func(at *clockReading) int64 { return minutes(at) / 60 }
	pastHour := func(at *clockReading) string { return string(calendar.AppendPadded(nil, uint64(minutes(at)%60), 2)) }
	p["TZH"] = timePattern{width: 2, fixedWidth: true, word: sign, number: hours, tail: func(*clockReading) string { return "" }}
	p["TZM"] = wordPattern(0, pastHour)
	p["OF"] = timePattern{width: 2, word: sign, number: hours, tail: func(at *clockReading) string {
		if at.offset%calendar.Hour == 0 {
			return ""
		}
		return ":" + pastHour(at)
	}}
}

// spanPatterns is timePatterns for intervals, whose fields have signs and whose
// months have 30 days.
var spanPatterns = func() map[string]timePattern {
	p := maps.Clone(timePatterns)
	for name := range strings.FieldsSeq("AD A.D. BC B.C. MONTH MON DAY DY D ID TZ TZH TZM OF") {
		p[name] = timePattern{needsDate: true}
	}
	addYearDigits(p, func(at *clockReading) int64 { return at.Year }, func(at *clockReading) int64 {
		year, _ := calendar.ISOWeek(at.day)
		return year
	})
	days := func(at *clockReading) int64 { return (12*at.Year+at.Month)*calendar.DaysPerMonth + at.Day }
	p["DD"] = timePattern{width: 2, signInWidth: true, number: p["DD"].number}
	p["DDD"] = timePattern{width: 3, signInWidth: true, number: days}
	p["WW"] = timePattern{width: 2, signInWidth: true, number: func(at *clockReading) int64 { return (days(at)-1)/7 + 1 }}
	p["W"] = numberPattern(0, func(at *clockReading) int64 { return (at.Day-1)/7 + 1 })
	p["CC"] = numberPattern(2, func(at *clockReading) int64 { return at.Year / 100 })
	p["Q"] = wordPattern(0, func(at *clockReading) string {
		if at.Month == 0 {
			return ""
		}
		return strconv.FormatInt((at.Month-1)/3+1, 10)
	})
	p["RM"] = timePattern{word: spanRomanMonth, width: 4}
	return p
}()

// spanRomanMonth counts a negative number of months back from the end of the year.
func spanRomanMonth(at *clockReading) string {
	switch {
	case at.Month == 0 && at.Year == 0:
		return ""
	case at.Month == 0 && at.Year > 0:
		return romanNumeral(12)
	case at.Month == 0:
		return romanNumeral(1)
	}
	return romanNumeral((at.Month + 13) % 13)
}
