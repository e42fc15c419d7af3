package types

import (
	"bytes"
	"slices"
	"strconv"

	"cairn/sql/calendar"
)

// IntervalStyle is how intervals are written.
type IntervalStyle uint8

// The styles.
const (
	PostgresIntervals IntervalStyle = iota // -1 years -2 mons +3 days -04:05:06
	VerboseIntervals                       // @ 1 year 2 mons -3 days 4 hours 5 mins 6 secs ago
	SQLIntervals                           // -1-2 +3 -4:05:06
	ISOIntervals                           // P-1Y-2M3DT-4H-5M-6S
)

// IntervalStyleNames has the value of the setting for each IntervalStyle.
var IntervalStyleNames = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}

func (s Span) appendPostgres(buf []byte) []byte {
	start, afterNegative := len(buf), false
	// A part that follows a negative one shows its sign even if it is positive.
	startPart := func(value int64) (magnitude uint64) {
		if len(buf) > start {
			buf = append(buf, ' ')
		}
		if value < 0 {
			buf, afterNegative = append(buf, '-'), true
			return -uint64(value)
		}
		if afterNegative {
			buf, afterNegative = append(buf, '+'), false
		}
		return uint64(value)
	}
	for i, value := range [...]int32{s.Months / 12, s.Months % 12, s.Days} {
		if value == 0 {
			continue
		}
		magnitude := startPart(int64(value))
		buf = append(strconv.AppendUint(buf, magnitude, 10), [...]string{" year", " mon", " day"}[i]...)
		if value != 1 {
			buf = append(buf, 's')
		}
	}
	if s.Micros != 0 || len(buf) == start {
		magnitude := startPart(s.Micros)
		buf = calendar.AppendClock(buf, magnitude)
	}
	return buf
}

// The positions in Span.parts of the first part of the time, and of the last.
const hoursPart, microsPart = 3, 5

// parts returns years, months, days, hours, minutes and microseconds.
func (s Span) parts() [6]int64 {
	return [...]int64{
		int64(s.Months / 12), int64(s.Months % 12), int64(s.Days),
		s.Micros / calendar.Hour, s.Micros / calendar.Minute % 60, s.Micros % calendar.Minute,
	}
}

// appendPart writes one of the parts, and microseconds as seconds.
func appendPart(buf []byte, position int, value int64) []byte {
	if position < microsPart {
		return strconv.AppendInt(buf, value, 10)
	}
	buf = bytes.TrimRight(Decimal{Coef: value, Scale: maxSecondDigits}.Append(buf), "0")
	return bytes.TrimSuffix(buf, []byte{'.'})
}

func (s Span) appendISO(buf []byte) []byte {
	if s == (Span{}) {
		return append(buf, "PT0S"...)
	}
	buf = append(buf, 'P')
	for i, value := range s.parts() {
		if i == hoursPart && s.Micros != 0 {
			buf = append(buf, 'T')
		}
		if value != 0 {
			buf = append(appendPart(buf, i, value), "YMDHMS"[i])
		}
	}
	return buf
}

// appendVerbose negates all parts, and says "ago", if the first is negative.
func (s Span) appendVerbose(buf []byte) []byte {
	if s == (Span{}) {
		return append(buf, "@ 0"...)
	}
	buf = append(buf, '@')
	var sign int64
	for i, value := range s.parts() {
		if value == 0 {
			continue
		}
		if sign == 0 {
			sign = 1 - 2*Truth(value < 0)
		}
		buf = append(appendPart(append(buf, ' '), i, sign*value), [...]string{" year", " mon", " day", " hour", " min", " sec"}[i]...)
		if i < microsPart && sign*value != 1 || i == microsPart && magnitudeOf(value) != calendar.Second {
			buf = append(buf, 's')
		}
	}
	if sign < 0 {
		return append(buf, " ago"...)
	}
	return buf
}

// appendSQL gives an interval one sign if SQL has a form for it, and otherwise three.
func (s Span) appendSQL(buf []byte) []byte {
	fields := []int64{int64(s.Months), int64(s.Days), s.Micros}
	negative, positive := slices.Min(fields) < 0, slices.Max(fields) > 0
	mixed := negative && positive || s.Months != 0 && (s.Days != 0 || s.Micros != 0)
	if !negative && !positive {
		return append(buf, '0')
	}
	start := len(buf)
	for i, value := range fields {
		if value == 0 && !mixed && (i < 2 || s.Months != 0) {
			continue
		}
		first := len(buf) == start
		if !first {
			buf = append(buf, ' ')
		}
		if mixed || first && negative {
			buf = append(buf, "+-"[Truth(value < 0)])
		}
		switch size := magnitudeOf(value); i {
		case 0:
			buf = strconv.AppendUint(append(strconv.AppendUint(buf, size/12, 10), '-'), size%12, 10)
		case 1:
			buf = strconv.AppendUint(buf, size, 10)
		default:
			hours := len(buf)
			if buf = calendar.AppendClock(buf, size); buf[hours] == '0' {
				buf = slices.Delete(buf, hours, hours+1)
			}
		}
	}
	return buf
}
