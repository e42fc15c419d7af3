package types

import (
	"strconv"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
)

const maxSecondDigits = 6

// An interval's modifier has a mask of fields in its high half, and the digits of
// fraction in its low half.
const (
	monthField  = 1 << 1
	yearField   = 1 << 2
	dayField    = 1 << 3
	hourField   = 1 << 10
	minuteField = 1 << 11
	secondField = 1 << 12

	anyIntervalFields = 0x7FFF
	anyIntervalDigits = 0xFFFF
)

type intervalFields struct {
	words string
	calendar.Qualifier
}

func fieldsUpTo(last calendar.Unit, words string) intervalFields {
	return intervalFields{words, calendar.Qualifier{Last: last, MinutesFirst: words == " minute to second"}}
}

var intervalFieldsByMask = map[int32]intervalFields{
	yearField:                          fieldsUpTo(calendar.Years, " year"),
	monthField:                         fieldsUpTo(calendar.Months, " month"),
	dayField:                           fieldsUpTo(calendar.Days, " day"),
	hourField:                          fieldsUpTo(calendar.Hours, " hour"),
	minuteField:                        fieldsUpTo(calendar.Minutes, " minute"),
	secondField:                        fieldsUpTo(calendar.Seconds, " second"),
	anyIntervalFields:                  fieldsUpTo(calendar.Seconds, ""),
	yearField | monthField:             fieldsUpTo(calendar.Months, " year to month"),
	dayField | hourField:               fieldsUpTo(calendar.Hours, " day to hour"),
	hourField | minuteField:            fieldsUpTo(calendar.Minutes, " hour to minute"),
	minuteField | secondField:          fieldsUpTo(calendar.Seconds, " minute to second"),
	dayField | hourField | minuteField: fieldsUpTo(calendar.Minutes, " day to minute"),

	hourField | minuteField | secondField:            fieldsUpTo(calendar.Seconds, " hour to second"),
	dayField | hourField | minuteField | secondField: fieldsUpTo(calendar.Seconds, " day to second"),
}

func intervalFieldsOf(mod int32) intervalFields {
	return intervalFieldsByMask[mod>>16&anyIntervalFields]
}

// precisionModifier returns the ParseModifier of a time or timestamp type, which
// messages name by a keyword and a suffix.
func precisionModifier(keyword, suffix string) func([]int32) (int32, error) {
	return func(args []int32) (int32, error) {
		if len(args) != 1 {
			return 0, pgerr.New(pgerr.InvalidParameterValue, "invalid type modifier")
		}
		return secondDigits(args[0], keyword, suffix)
	}
}

func intervalModifier(args []int32) (int32, error) {
	if _, ok := intervalFieldsByMask[args[0]]; !ok || len(args) > 2 {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "invalid INTERVAL type modifier")
	}
	if len(args) == 2 {
		digits, err := secondDigits(args[1], "INTERVAL", "")
		return args[0]<<16 | digits, err
	}
	if args[0] == anyIntervalFields {
		return NoMod, nil
	}
	return args[0]<<16 | anyIntervalDigits, nil
}

// secondDigits takes too many digits as the most that there can be.
func secondDigits(digits int32, keyword, suffix string) (int32, error) {
	if digits < 0 {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "%s(%d)%s precision must not be negative", keyword, digits, suffix)
	}
	return min(digits, maxSecondDigits), nil
}

func precisionName(keyword, suffix string) func(mod int32) string {
	return func(mod int32) string { return keyword + formatSecondDigits(mod) + suffix }
}

func intervalName(mod int32) string {
	return "interval" + intervalFieldsOf(mod).words + formatSecondDigits(mod&anyIntervalDigits)
}

func formatSecondDigits(digits int32) string {
	if digits == anyIntervalDigits {
		return ""
	}
	return "(" + strconv.Itoa(int(digits)) + ")"
}
