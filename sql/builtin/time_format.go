package builtin

import (
	"strconv"
	"strings"
	"time"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func timeFormatFunctions() (functions []*Func) {
	for _, kind := range timestampKinds {
		functions = append(functions, stable(commuted(funcNamed("to_char", kind.Type, types.Text, kind.formatter))))
	}
	for _, t := range []types.Type{types.Interval, types.Numeric, types.Float8} {
		functions = append(functions, unsupportedFormat("to_char", t, types.Text))
	}
	return append(functions, unsupportedFormat("to_timestamp", types.Text, types.Timestamptz))
}

// unsupportedFormat declares an overload that PostgreSQL has, so that a call is
// refused as unsupported and not as a mistake.
func unsupportedFormat(name string, arg, result types.Type) *Func {
	return &Func{
		Name: name, Args: []types.Type{arg, types.Text}, Result: result,
		Kernel: func(*Context, []*types.Vector, int, *types.Vector) error {
			return pgerr.Unsupported("function %s(%s, text)", name, arg)
		},
	}
}

// maxTemplateBytes bounds the memory that a compiled template takes.
const maxTemplateBytes = 1 << 16

func (k timestampKind) formatter(ctx *Context, template string) func(*Context, int64) (string, error) {
	if len(template) > maxTemplateBytes {
		return failing[int64, string](pgerr.New(pgerr.ProgramLimitExceeded, "format string is longer than %d bytes", maxTemplateBytes))
	}
	steps, zone := compileTemplate(template), k.zone(ctx)
	var buf []byte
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
		buf = buf[:0]
		for i := range steps {
			buf = steps[i].append(buf, &at)
		}
		return ctx.Arena.String(buf), ctx.admitText(len(buf))
	}
}

// A clockReading is a timestamp taken apart for to_char.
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

const (
	longestPattern = len("Y,YYY")
	// nameWidth is what months and weekdays are padded to.
	nameWidth = len("September")
)

func compileTemplate(template string) (steps []templateStep) {
	var literal strings.Builder
	for template != "" {
		prefix := template[:min(2, len(template))]
		fill, translate := prefix == "FM" || prefix == "fm", prefix == "TM" || prefix == "tm"
		if fill || translate {
			template = template[2:]
		}
		step, rest, ok := cutPattern(template)
		if !ok {
			template = cutTemplateLiteral(template, &literal)
			continue
		}
		if fill && !step.fixedWidth || translate && step.width == nameWidth {
			step.width = 0
		}
		step.literal = literal.String()
		steps, template = append(steps, step), rest
		literal.Reset()
	}
	return append(steps, templateStep{literal: literal.String()})
}

// cutPattern takes the longest pattern that starts a template, with its suffix.
func cutPattern(template string) (step templateStep, rest string, ok bool) {
	for length := min(longestPattern, len(template)); length > 0 && !ok; length-- {
		name := template[:length]
		upperName := strings.ToUpper(name)
		step.upper, step.lower, rest = name == upperName, name == strings.ToLower(name), template[length:]
		step.timePattern, ok = timePatterns[upperName]
		ok = ok && (step.upper || step.lower || name == "Month" || name == "Mon" || name == "Day" || name == "Dy")
	}
	switch suffix := rest[:min(2, len(rest))]; suffix {
	case "TH", "th":
		step.ordinal, rest = suffix, rest[2:]
	case "SP":
		rest = rest[2:]
	}
	return step, rest, ok
}

// cutTemplateLiteral takes one byte, or text in double quotes.
func cutTemplateLiteral(template string, literal *strings.Builder) (rest string) {
	if template == "" {
		return ""
	}
	if template[0] != '"' {
		if strings.HasPrefix(template, `\"`) {
			template = template[1:]
		}
		literal.WriteByte(template[0])
		return template[1:]
	}
	for rest = template[1:]; rest != "" && rest[0] != '"'; rest = rest[1:] {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		literal.WriteByte(rest[0])
	}
	return strings.TrimPrefix(rest, `"`)
}

func (s *templateStep) append(buf []byte, at *clockReading) []byte {
	buf = append(buf, s.literal...)
	start := len(buf)
	if s.word != nil {
		buf = append(buf, s.word(at)...)
		recaseASCII(buf[start:], s.upper, s.lower)
	}
	if s.number == nil {
		for len(buf)-start < s.width {
			buf = append(buf, ' ')
		}
		return buf
	}
	n := s.number(at)
	if n < 0 {
		buf, n = append(buf, '-'), -n
	}
	buf = calendar.AppendPadded(buf, uint64(n), s.width)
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
	p["HH12"] = numberPattern(2, func(at *clockReading) int64 { return (at.clock/calendar.Hour+11)%12 + 1 })
	p["MI"] = numberPattern(2, func(at *clockReading) int64 { return at.clock / calendar.Minute % 60 })
	p["SS"] = numberPattern(2, func(at *clockReading) int64 { return at.clock / calendar.Second % 60 })
	p["SSSS"] = numberPattern(0, func(at *clockReading) int64 { return at.clock / calendar.Second })
	for i, place := range []int64{100000, 10000, 1000, 100, 10, 1} {
		p["FF"+strconv.Itoa(i+1)] = timePattern{width: i + 1, fixedWidth: true, number: func(at *clockReading) int64 {
			return at.clock % calendar.Second / place
		}}
	}
	morning := func(at *clockReading) bool { return at.clock < 12*calendar.Hour }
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
	roman := strings.Fields("I II III IV V VI VII VIII IX X XI XII")
	p["RM"] = wordPattern(4, func(at *clockReading) string { return roman[at.Month-1] })
}

func addYearPatterns(p map[string]timePattern) {
	year := func(at *clockReading) int64 { return max(at.Year, 1-at.Year) }
	isoYear := func(at *clockReading) int64 {
		signed := dayField(calendar.ISOYear, at.day)
		return max(signed, -signed)
	}
	p["YYYY"], p["IYYY"] = numberPattern(4, year), numberPattern(4, isoYear)
	for i, modulus := range []int64{10, 100, 1000} {
		p["YYY"[:i+1]] = numberPattern(i+1, func(at *clockReading) int64 { return year(at) % modulus })
		p["IYY"[:i+1]] = numberPattern(i+1, func(at *clockReading) int64 { return isoYear(at) % modulus })
	}
	p["Y,YYY"] = timePattern{width: 3, fixedWidth: true, number: p["YYY"].number, word: func(at *clockReading) string {
		return strconv.FormatInt(year(at)/1000, 10) + ","
	}}
	bc := func(at *clockReading) bool { return at.Year <= 0 }
	p["BC"], p["B.C."] = eitherPattern(bc, "BC", "AD"), eitherPattern(bc, "B.C.", "A.D.")
	p["AD"], p["A.D."] = p["BC"], p["B.C."]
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
