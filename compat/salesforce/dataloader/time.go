package dataloader

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"cairn/sql/calendar"
	"cairn/sql/types"
)

// timeReader turns dates and times as tools and spreadsheets write them into ISO 8601.
// It is stricter than SQL, which guesses at the order of a date and takes GMT-08:00 to
// lie east of Greenwich.
type timeReader struct {
	order *convention
	// zone is set for a type that holds a wall clock's time, and is where that clock is.
	zone *calendar.Zone
	// dayOnly is set for a date, which is kept as it is written whatever time follows.
	dayOnly bool
	buf     []byte
}

// read returns a string that is valid until the next call.
func (t *timeReader) read(text string, line int64) (string, error) {
	if _, _, zoned, ok := calendar.ReadISO(text); ok && (!zoned || t.zone == nil) || isBeyondCalendar(text) {
		return text, nil
	}
	c := cursor{rest: text}
	dates := c.dates()
	clock := c.clock()
	zone, offset := c.zone()
	asMonthFirst, asDayFirst := isDate(dates[monthFirst]), isDate(dates[dayFirst])
	if c.failed || c.rest != "" || !asMonthFirst && !asDayFirst {
		return "", errNotTime(text)
	}
	var way reading
	var err error
	switch {
	case dates[monthFirst] == dates[dayFirst]:
	case asMonthFirst && asDayFirst:
		way = t.order.choose(line, text, false)
	case asMonthFirst:
		err = t.order.prove(monthFirst, line, text)
	default:
		way, err = dayFirst, t.order.prove(dayFirst, line, text)
	}
	return t.spell(dates[way].Days()*calendar.Day+clock, zone, offset), err
}

func (t *timeReader) spell(local int64, zone *calendar.Zone, offset int64) string {
	suffix := ""
	if zone != nil && !t.dayOnly {
		if local = zone.Instant(local) - offset; t.zone != nil {
			local = t.zone.Local(local)
		} else {
			suffix = "Z"
		}
	}
	buf, bc := calendar.AppendLocal(t.buf[:0], local)
	if buf = append(buf, suffix...); bc {
		buf = append(buf, " BC"...)
	}
	t.buf = buf
	return types.Freeze(buf)
}

// isBeyondCalendar reports whether text is SQL's spelling of a time outside the years 1 to 9999.
func isBeyondCalendar(text string) bool {
	year := countDigits(text)
	if year < len("YYYY") || !strings.HasPrefix(text[year:], "-") {
		return strings.TrimPrefix(text, "-") == "infinity"
	}
	return year > len("YYYY") && year < len("YYYYMMDD") || strings.HasSuffix(text, " BC")
}

func isDate(d calendar.Date) bool { return d.Year > 0 && d.Valid() }

func errNotTime(text string) error {
	if countDigits(text) == len("45000") && isNumber(strings.Replace(text, ",", ".", 1), '.', false) {
		return fmt.Errorf("%s looks like a spreadsheet's number for a date; format the column as dates and save it again", shown(text))
	}
	return fmt.Errorf("%s is not a date or time, such as 2024-01-31 or 2024-01-31T23:01:01Z", shown(text))
}

// cursor reads the parts of a time in turn.
type cursor struct {
	rest   string
	failed bool
}

// take passes over one of some bytes, if it comes next.
func (c *cursor) take(set string) bool {
	if c.rest == "" || strings.IndexByte(set, c.rest[0]) < 0 {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// takeWord passes over spaces, and then over a word in any letter case if it comes next.
func (c *cursor) takeWord(word string) bool {
	c.rest = strings.TrimLeftFunc(c.rest, unicode.IsSpace)
	if len(c.rest) < len(word) || !strings.EqualFold(c.rest[:len(word)], word) {
		return false
	}
	c.rest = c.rest[len(word):]
	return true
}

func (c *cursor) require(ok bool) { c.failed = c.failed || !ok }

func (c *cursor) number(fewest, most int) (n int64) {
	digits := min(countDigits(c.rest), most)
	for i := range digits {
		n = n*10 + int64(c.rest[i]-'0')
	}
	c.rest = c.rest[digits:]
	c.require(digits >= fewest)
	return n
}

// year takes two digits as PostgreSQL does, for a year from 1970 to 2069.
func (c *cursor) year() int64 {
	if countDigits(c.rest) == len("YY") {
		return 1970 + (c.number(2, 2)+30)%100
	}
	return c.number(4, 4)
}

func (c *cursor) monthName() int64 {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); c.takeWord(name) || month == time.September && c.takeWord("Sept") || c.takeWord(name[:3]) {
			c.take(".")
			return int64(month)
		}
	}
	c.failed = true
	return 0
}

// dates returns the date under each reading.
func (c *cursor) dates() [2]calendar.Date {
	const marks = "-/."
	var d calendar.Date
	switch digits := countDigits(c.rest); {
	case digits >= len("YYYYMMDD"):
		d = calendar.Date{Year: c.number(4, 4), Month: c.number(2, 2), Day: c.number(2, 2)}
	case digits == len("YYYY"):
		d.Year = c.number(4, 4)
		c.require(c.take(marks))
		d.Month = c.number(1, 2)
		c.require(c.take(marks))
		d.Day = c.number(1, 2)
	case digits == 0:
		d.Month = c.monthName()
		c.take(" -")
		d.Day = c.number(1, 2)
		c.take(",")
		c.require(c.take(" -"))
		d.Year = c.year()
	default:
		d.Day = c.number(1, 2)
		dashed := strings.HasPrefix(c.rest, "-")
		if c.require(c.take(marks + " ")); countDigits(c.rest) == 0 {
			d.Month = c.monthName()
			c.take(marks + " ")
			d.Year = c.year()
			break
		}
		d.Month = c.number(1, 2)
		// In 24-01-31 the year could be at either end.
		c.require(c.take(marks) && (!dashed || countDigits(c.rest) == len("YYYY")))
		d.Year = c.year()
		return [2]calendar.Date{monthFirst: {Year: d.Year, Month: d.Day, Day: d.Month}, dayFirst: d}
	}
	return [2]calendar.Date{d, d}
}

// clock returns the time of day, if one follows.
func (c *cursor) clock() int64 {
	ahead := *c
	ahead.take(",")
	if marked := ahead.takeWord("T"); !marked && countDigits(ahead.rest) == 0 {
		return 0
	}
	*c = ahead
	hour := c.number(1, 2)
	colons := c.take(":")
	minute, second, micros := c.number(2, 2), int64(0), int64(0)
	if colons && c.take(":") || !colons && countDigits(c.rest) > 0 {
		if second = c.number(2, 2); c.take(".,") {
			micros = c.fraction()
		}
	}
	if pm := c.takeWord("PM"); pm || c.takeWord("AM") {
		c.require(hour <= 12)
		hour = hour%12 + 12*types.Truth(pm)
	}
	c.require(hour < 24 && minute < 60 && second < 60)
	return hour*calendar.Hour + minute*calendar.Minute + second*calendar.Second + micros
}

// fraction reads the digits after a second's point, rounded to microseconds.
func (c *cursor) fraction() int64 {
	digits, tenths := countDigits(c.rest), int64(0)
	for i, worth := 0, int64(calendar.Second); i < digits; i, worth = i+1, worth/10 {
		tenths += int64(c.rest[i]-'0') * worth
	}
	c.rest = c.rest[digits:]
	return (tenths + 5) / 10
}

// zone returns nil if none follows, and else how far the clock is ahead of that zone's.
func (c *cursor) zone() (zone *calendar.Zone, offset int64) {
	if c.takeWord("Z") || c.takeWord("GMT") || c.takeWord("UTC") {
		zone = calendar.UTC
	} else if strings.Contains(c.rest, "/") {
		zone, ok := calendar.FindZone(c.rest)
		c.require(ok)
		c.rest = ""
		return zone, 0
	}
	west := c.take("-")
	if !west && !c.take("+") {
		return zone, 0
	}
	offset = c.number(1, 2) * calendar.Hour
	for _, unit := range [...]int64{calendar.Minute, calendar.Second} {
		if c.take(":") || c.rest != "" {
			count := c.number(2, 2)
			c.require(count < 60)
			offset += count * unit
		}
	}
	if c.require(offset < 16*calendar.Hour); west {
		offset = -offset
	}
	return calendar.UTC, offset
}
