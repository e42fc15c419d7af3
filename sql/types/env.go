package types

import (
	"math"
	"strconv"
	"strings"
	"time"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
)

// Env holds the session settings that text forms depend on. It does not change
// while a statement runs, and goroutines share it.
type Env struct {
	Zone          *Zone
	DateOrder     DateOrder
	DateStyle     DateStyle
	IntervalStyle IntervalStyle
	// Now is the start of the transaction, for input such as 'now' and 'today'.
	Now              int64
	ExtraFloatDigits int
	// ByteaEscape selects bytea's escape format instead of hex.
	ByteaEscape bool
	// Names gives the reg types their text forms. Without it they are numbers.
	Names Names
	// Room, if set, bounds the values and forms that are made.
	Room Room
}

type (
	// Zone is the value of the setting TimeZone.
	Zone = calendar.Zone
	// DateOrder is the part of the setting DateStyle that affects input too. Its
	// zero value is the default, MDY.
	DateOrder = calendar.DateOrder
)

// DefaultEnv returns the settings of a new session.
func DefaultEnv() *Env { return &Env{Zone: calendar.UTC, ExtraFloatDigits: 1} }

// TimestampOf returns a time as a timestamptz value.
func TimestampOf(t time.Time) int64 { return calendar.InstantOf(t) }

// LoadZone reads a value of the setting TimeZone: a zone's name, a POSIX
// specification, hours east of UTC, or INTERVAL '...'. It also returns the
// spelling that SHOW gives.
func LoadZone(name string) (zone *Zone, canonical string, err error) {
	invalid := invalidSetting("TimeZone", name)
	offset, isOffset, err := zoneSettingOffset(name, invalid)
	if err != nil {
		return nil, "", err
	}
	var ok bool
	if isOffset {
		zone, ok = calendar.ZoneAt(offset)
		invalid.Detail = "UTC timezone offset is out of range."
	} else {
		zone, ok = calendar.FindZone(name)
	}
	if !ok {
		return nil, "", invalid
	}
	return zone, zone.Name(), nil
}

func zoneSettingOffset(value string, invalid *pgerr.Error) (offset int64, isOffset bool, err error) {
	if hours, err := strconv.ParseFloat(value, 64); err == nil && !math.IsNaN(hours) {
		return int64(max(-1000, min(hours, 1000))*3600) * calendar.Second, true, nil
	}
	quoted, isInterval := strings.CutPrefix(strings.ToLower(value), "interval")
	if !isInterval {
		return 0, false, nil
	}
	parts := strings.Split(strings.TrimSpace(quoted), "'")
	if len(parts) != 3 || parts[0] != "" || parts[2] != "" {
		return 0, false, invalid
	}
	span, err := parseSpan(parts[1], NoMod, PostgresIntervals)
	switch {
	case err != nil:
		return 0, false, err
	case span.Months != 0:
		return 0, false, invalid.WithDetail("Cannot specify months in time zone interval.")
	case span.Days != 0:
		return 0, false, invalid.WithDetail("Cannot specify days in time zone interval.")
	}
	return span.Micros - span.Micros%calendar.Second, true, nil
}

func invalidSetting(name, value string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value)
}
