package builtin

import (
	"slices"
	"strings"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func timeFormatFunctions() []*Func {
	functions := []*Func{templateFunc("to_char", types.Interval, types.Text, spanFormatter)}
	for _, kind := range timestampKinds {
		functions = append(functions, templateFunc("to_char", kind.Type, types.Text, kind.formatter))
	}
	return functions
}

func (k timestampKind) formatter(ctx *Context, template string) func(*Context, int64) (string, error) {
	steps, zone := compileTemplate(template, timePatterns), k.zone(ctx)
	var at clockReading
	return func(ctx *Context, value int64) (string, error) {
		if template == "" || calendar.Infinite(value) {
			return "", errNull
		}
		at.offset = zone.Offset(value)
		at.day, at.clock = calendar.Split(value + at.offset)
		at.Date = calendar.DateOf(at.day)
		if k.zoned {
			at.zoneName = zone.Abbreviation(value)
		}
		return ctx.formatTime(steps, &at)
	}
}

func spanFormatter(_ *Context, template string) func(*Context, types.Span) (string, error) {
	steps := compileTemplate(template, spanPatterns)
	needsDate := slices.ContainsFunc(steps, func(step templateStep) bool { return step.needsDate })
	var at clockReading
	return func(ctx *Context, span types.Span) (string, error) {
		switch {
		case template == "" || span.Infinite() != 0:
			return "", errNull
		case needsDate:
			return "", pgerr.New(pgerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		}
		at.Date, at.clock = calendar.Date{Year: int64(span.Months / 12), Month: int64(span.Months % 12), Day: int64(span.Days)}, span.Micros
		at.day = calendar.Date{Year: at.Year, Month: 1, Day: 1}.AddMonths(at.Month-1).Days() + at.Day - 1
		return ctx.formatTime(steps, &at)
	}
}

func (ctx *Context) formatTime(steps []templateStep, at *clockReading) (string, error) {
	ctx.scratch = ctx.scratch[:0]
	for i := range steps {
		ctx.scratch = steps[i].append(ctx.scratch, at)
	}
	return ctx.keepScratch()
}

// A clockReading is a timestamp or an interval taken apart for to_char.
type clockReading struct {
	calendar.Date
	day, clock, offset int64
	zoneName           string
}

// A timePattern is a part of a template. It stands for whichever it has of a
// word, a number and a tail, in that order.
type timePattern struct {
	// width is what a number is padded to with zeros, and a word with spaces.
	width int
	// fixedWidth exempts it from FM.
	fixedWidth bool
	// signInWidth counts a minus sign toward the width.
	signInWidth bool
	// needsDate marks a pattern that intervals lack.
	needsDate  bool
	number     func(*clockReading) int64
	word, tail func(*clockReading) string
}

// A templateStep is literal text and then, unless it is the last, a pattern.
type templateStep struct {
	literal string
	timePattern
	upper, lower bool
	ordinal      string // "TH", "th" or none
}

// nameWidth is what months and weekdays are padded to.
const nameWidth = len("September")

func compileTemplate(template string, patterns map[string]timePattern) (steps []templateStep) {
	var literal strings.Builder
	for _, item := range splitTimeTemplate(template) {
		if item.pattern == "" {
			literal.WriteString(item.text)
			continue
		}
		step := templateStep{
			literal: literal.String(), timePattern: patterns[item.pattern], ordinal: item.ordinal,
			upper: item.text == item.pattern, lower: item.text == strings.ToLower(item.pattern),
		}
		if item.fill && !step.fixedWidth || item.translate && step.width == nameWidth {
			step.width = 0
		}
		steps = append(steps, step)
		literal.Reset()
	}
	return append(steps, templateStep{literal: literal.String()})
}

func (s *templateStep) append(buf []byte, at *clockReading) []byte {
	buf = append(buf, s.literal...)
	start := len(buf)
	if s.word != nil {
		buf = append(buf, s.word(at)...)
		recaseASCII(buf[start:], s.upper, s.lower)
	}
	if s.number == nil {
		for len(buf) > start && len(buf)-start < s.width {
			buf = append(buf, ' ')
		}
		return buf
	}
	n, width := s.number(at), s.width
	if n < 0 {
		buf, n, width = append(buf, '-'), -n, width-int(types.Truth(s.signInWidth))
	}
	buf = calendar.AppendPadded(buf, uint64(n), width)
	if s.tail != nil {
		return append(buf, s.tail(at)...)
	}
	if s.ordinal != "" {
		buf = append(buf, ordinalSuffix(n)...)
		recaseASCII(buf[len(buf)-2:], s.ordinal == "TH", false)
	}
	return buf
}

func recaseASCII(text []byte, upper, lower bool) {
	for i, c := range text {
		if upper && c >= 'a' && c <= 'z' || lower && c >= 'A' && c <= 'Z' {
			text[i] ^= 'a' - 'A'
		}
	}
}

func ordinalSuffix(n int64) string {
	if n%10 > 3 || n/10%10 == 1 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[n%10]
}
