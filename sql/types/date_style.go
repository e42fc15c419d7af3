package types

import (
	"strings"
	"time"
	"unicode"

	"cairn/sql/calendar"
)

// DateStyle is how dates and timestamps are written.
type DateStyle uint8

// The styles.
const (
	ISODates      DateStyle = iota // 1997-12-17 07:37:16-08
	SQLDates                       // 12/17/1997 07:37:16 PST
	PostgresDates                  // Wed Dec 17 07:37:16 1997 PST
	GermanDates                    // 17.12.1997 07:37:16 PST
)

func (s DateStyle) String() string { return [...]string{"ISO", "SQL", "Postgres", "German"}[s] }

var (
	dateStyleWords = map[string]DateStyle{"iso": ISODates, "sql": SQLDates, "postgres": PostgresDates, "german": GermanDates}
	dateOrderWords = map[string]DateOrder{
		"ymd": calendar.YMD, "dmy": calendar.DMY, "euro": calendar.DMY, "mdy": calendar.MDY, "us": calendar.MDY, "noneuro": calendar.MDY,
	}
)

// SetDateStyle applies a value of the setting DateStyle, which may leave the style
// or the order as it is. It returns the spelling that SHOW gives.
func (env *Env) SetDateStyle(value string) (canonical string, err error) {
	var styled, ordered, conflict bool
	for word := range strings.SplitSeq(value, ",") {
		word = dateStyleWord(word)
		style, isStyle := dateStyleWords[word]
		order, isOrder := dateOrderWords[word]
		conflict = conflict || isStyle && styled && style != env.DateStyle || isOrder && ordered && order != env.DateOrder
		switch {
		case value == "":
		case word == "" || strings.ContainsFunc(word, unicode.IsSpace):
			return "", invalidSetting("DateStyle", value).WithDetail("List syntax is invalid.")
		case !isStyle && !isOrder && word != "default":
			return "", invalidSetting("DateStyle", value).WithDetail(`Unrecognized key word: "%s".`, word)
		case style == GermanDates:
			order = calendar.DMY
		}
		// "default" is both zero values, for whichever has not been named.
		if isStyle || word == "default" && !styled {
			env.DateStyle = style
		}
		if isOrder || (word == "default" || style == GermanDates) && !ordered {
			env.DateOrder = order
		}
		styled, ordered = styled || isStyle, ordered || isOrder
	}
	if conflict {
		return "", invalidSetting("DateStyle", value).WithDetail(`Conflicting "datestyle" specifications.`)
	}
	return env.DateStyle.String() + ", " + env.DateOrder.String(), nil
}

func dateStyleWord(written string) string {
	word := strings.ToLower(strings.Trim(written, "\" \t\r\n"))
	for _, stem := range []string{"postgres", "euro", "noneuro"} {
		if strings.HasPrefix(word, stem) && !strings.ContainsFunc(word, unicode.IsSpace) {
			return stem
		}
	}
	return word
}

// WithISODates returns env, or a copy of it, with the ISO style.
func (env *Env) WithISODates() *Env {
	if env.DateStyle == ISODates {
		return env
	}
	iso := *env
	iso.DateStyle = ISODates
	return &iso
}

// appendStyledDate writes a day in a style other than ISO, and reports whether it is BC.
func (env *Env) appendStyledDate(buf []byte, day int64) (_ []byte, bc bool) {
	date, separator := calendar.DateOf(day), "-/-."[env.DateStyle]
	first, second := date.Month, date.Day
	if env.DateOrder == calendar.DMY || env.DateStyle == GermanDates {
		first, second = second, first
	}
	buf = append(calendar.AppendPadded(buf, uint64(first), 2), separator)
	return appendYear(append(calendar.AppendPadded(buf, uint64(second), 2), separator), date)
}

func appendYear(buf []byte, date calendar.Date) (_ []byte, bc bool) {
	year, bc := calendar.EraYear(date.Year)
	return calendar.AppendPadded(buf, uint64(year), 4), bc
}

// appendStyledLocal is appendStyledDate for a date and a time.
func (env *Env) appendStyledLocal(buf []byte, local int64) (_ []byte, bc bool) {
	day, clock := calendar.Split(local)
	if env.DateStyle != PostgresDates {
		buf, bc = env.appendStyledDate(buf, day)
		return calendar.AppendClock(append(buf, ' '), uint64(clock)), bc
	}
	date := calendar.DateOf(day)
	month := time.Month(date.Month).String()[:3]
	buf = append(append(buf, time.Weekday(calendar.Weekday(day)).String()[:3]...), ' ')
	if env.DateOrder == calendar.DMY {
		buf = append(append(calendar.AppendPadded(buf, uint64(date.Day), 2), ' '), month...)
	} else {
		buf = calendar.AppendPadded(append(append(buf, month...), ' '), uint64(date.Day), 2)
	}
	return appendYear(append(calendar.AppendClock(append(buf, ' '), uint64(clock)), ' '), date)
}
