package types

import (
	"encoding/binary"

	"cairn/sql/calendar"
	"cairn/sql/pgerr"
)

var (
	// Time is a time of day, in microseconds from 00:00 through 24:00. Its modifier
	// is its digits of fraction.
	Time = Type{&Def{
		OID: 1083, Name: "time", SQLName: "time without time zone", Rep: RepInt, Size: 8, Category: CategoryDateTime,
		ParseText: parseTime, ParseBinary: parseTimeBinary, AppendText: appendTime, AppendBinary: appendTimestampBinary,
		ParseModifier: precisionModifier("TIME", ""), FormatModified: precisionName("time", " without time zone"),
	}, NoMod}
	// Timetz is a Time with an offset from UTC, held as JoinTimetz makes it.
	Timetz = Type{&Def{
		OID: 1266, Name: "timetz", SQLName: "time with time zone", Rep: RepInt, Size: 12, Category: CategoryDateTime,
		ParseText: parseTimetz, ParseBinary: parseTimetzBinary, AppendText: appendTimetz, AppendBinary: appendTimetzBinary,
		ParseModifier: precisionModifier("TIME", " WITH TIME ZONE"), FormatModified: precisionName("time", " with time zone"),
	}, NoMod}
)

// A timetz sorts by its time in UTC and then from east to west. So it is held as
// that time, above a biased count of seconds west.
const (
	timetzZoneBits = 22
	timetzZoneBias = 1 << (timetzZoneBits - 1)
	// MaxTimetzOffset bounds the offsets that JoinTimetz takes.
	MaxTimetzOffset = 7 * calendar.Day
)

// JoinTimetz returns the timetz whose clock is an offset, in whole seconds, ahead of UTC.
func JoinTimetz(clock, offset int64) int64 {
	return (clock-offset)<<timetzZoneBits | (timetzZoneBias - offset/calendar.Second)
}

// SplitTimetz is the inverse of JoinTimetz.
func SplitTimetz(value int64) (clock, offset int64) {
	offset = (timetzZoneBias - value&(1<<timetzZoneBits-1)) * calendar.Second
	return value>>timetzZoneBits + offset, offset
}

func parseTime(env *Env, input string, out *Vector) error {
	clock, _, err := env.reader().ReadClock(input, "time")
	if err == nil {
		out.Ints = append(out.Ints, RoundTimestamp(clock, out.Type.Mod))
	}
	return err
}

func parseTimetz(env *Env, input string, out *Vector) error {
	clock, offset, err := env.reader().ReadClock(input, "time with time zone")
	if err == nil {
		out.Ints = append(out.Ints, JoinTimetz(RoundTimestamp(clock, out.Type.Mod), offset))
	}
	return err
}

func appendTime(_ *Env, buf []byte, v *Vector, row int) []byte {
	return calendar.AppendClock(buf, uint64(v.Int(row)))
}

func appendTimetz(_ *Env, buf []byte, v *Vector, row int) []byte {
	clock, offset := SplitTimetz(v.Int(row))
	return calendar.AppendOffset(calendar.AppendClock(buf, uint64(clock)), offset)
}

// readBinaryClock reads the time that starts a binary form of a size.
func readBinaryClock(input string, size int, mod int32) (int64, error) {
	if err := checkBinarySize(input, size); err != nil {
		return 0, err
	}
	if uint64(int64At(input)) > calendar.Day {
		return 0, TimeOutOfRange("time")
	}
	return RoundTimestamp(int64At(input), mod), nil
}

func parseTimeBinary(_ *Env, input string, out *Vector) error {
	clock, err := readBinaryClock(input, 8, out.Type.Mod)
	if err == nil {
		out.Ints = append(out.Ints, clock)
	}
	return err
}

func parseTimetzBinary(_ *Env, input string, out *Vector) error {
	clock, err := readBinaryClock(input, 12, out.Type.Mod)
	if err != nil {
		return err
	}
	offset := -int32At(input[8:]) * calendar.Second
	if max(offset, -offset) >= 16*calendar.Hour {
		return pgerr.New(pgerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	out.Ints = append(out.Ints, JoinTimetz(clock, offset))
	return nil
}

func appendTimetzBinary(_ *Env, buf []byte, v *Vector, row int) []byte {
	clock, offset := SplitTimetz(v.Int(row))
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(buf, uint64(clock)), uint32(-offset/calendar.Second))
}
