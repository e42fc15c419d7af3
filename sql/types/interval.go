package types

import (
	"encoding/binary"
	"math"

	"cairn/sql/calendar"
)

// Interval is a length of time. Its modifier is its fields and digits of fraction.
var Interval = Type{&Def{
	OID: 1186, Name: "interval", SQLName: "interval", Rep: RepInterval, Size: 16, Category: CategoryTimespan, Preferred: true,
	ParseText: parseInterval, ParseBinary: parseIntervalBinary, AppendText: appendInterval, AppendBinary: appendIntervalBinary,
	ParseModifier: intervalModifier, FormatModified: intervalName,
}, NoMod}

// InfiniteSpan returns the infinite interval with a sign.
func InfiniteSpan(sign int64) Span {
	if sign < 0 {
		return Span{math.MinInt64, math.MinInt32, math.MinInt32}
	}
	return Span{math.MaxInt64, math.MaxInt32, math.MaxInt32}
}

// Infinite returns the sign of an infinite interval, and 0 for any other.
func (s Span) Infinite() int64 {
	if s != InfiniteSpan(s.Micros) {
		return 0
	}
	return s.Micros>>63 | 1
}

func parseInterval(env *Env, input string, out *Vector) error {
	span, err := parseSpan(input, out.Type.Mod, env.IntervalStyle)
	if err == nil {
		out.Spans = append(out.Spans, span)
	}
	return err
}

func parseSpan(input string, mod int32, style IntervalStyle) (Span, error) {
	qualifier := intervalFieldsOf(mod).Qualifier
	qualifier.SignLeads = style == SQLIntervals
	read, err := calendar.ReadInterval(input, qualifier)
	if err != nil {
		return Span{}, err
	}
	if read.Infinite != 0 {
		return InfiniteSpan(read.Infinite), nil
	}
	var checked calendar.Checked
	months := checked.Narrow(12*int64(read.Years) + int64(read.Months))
	if checked.Overflowed {
		return Span{}, TimeOutOfRange("interval")
	}
	return FitSpan(Span{read.Micros, read.Days, months}, mod)
}

// FitSpan fits an interval to a modifier: it drops what is smaller than the last
// field, and rounds the seconds.
func FitSpan(span Span, mod int32) (Span, error) {
	if mod < 0 || span.Infinite() != 0 {
		return span, nil
	}
	if last := intervalFieldsOf(mod).Last; last != calendar.Seconds {
		return span.Truncate(last), nil
	}
	if digits := mod & anyIntervalDigits; digits < maxSecondDigits {
		rounded := roundMicros(span.Micros, digits)
		if rounded != 0 && rounded^span.Micros < 0 {
			return Span{}, TimeOutOfRange("interval")
		}
		span.Micros = rounded
	}
	return span, nil
}

// Truncate drops the parts of a finite interval that are smaller than a unit.
func (s Span) Truncate(unit calendar.Unit) Span {
	switch {
	case unit < calendar.Days:
		s.Micros -= s.Micros % unit.Micros()
	case unit < calendar.Months:
		s.Micros = 0
	default:
		s = Span{Months: s.Months - s.Months%int32(unit.Months())}
	}
	return s
}

func appendInterval(env *Env, buf []byte, v *Vector, row int) []byte {
	span := v.Span(row)
	if sign := span.Infinite(); sign != 0 {
		return appendTimeInfinity(buf, sign)
	}
	switch env.IntervalStyle {
	case VerboseIntervals:
		return span.appendVerbose(buf)
	case SQLIntervals:
		return span.appendSQL(buf)
	case ISOIntervals:
		return span.appendISO(buf)
	default:
		return span.appendPostgres(buf)
	}
}

func parseIntervalBinary(_ *Env, input string, out *Vector) error {
	if err := checkBinarySize(input, 16); err != nil {
		return err
	}
	span, err := FitSpan(spanAt(input), out.Type.Mod)
	if err == nil {
		out.Spans = append(out.Spans, span)
	}
	return err
}

func spanAt(s string) Span { return Span{int64At(s), int32(int32At(s[8:])), int32(int32At(s[12:]))} }

func appendIntervalBinary(_ *Env, buf []byte, v *Vector, row int) []byte {
	span := v.Span(row)
	buf = binary.BigEndian.AppendUint64(buf, uint64(span.Micros))
	buf = binary.BigEndian.AppendUint32(buf, uint32(span.Days))
	return binary.BigEndian.AppendUint32(buf, uint32(span.Months))
}
