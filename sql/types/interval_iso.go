package types

import (
	"bytes"
	"strconv"
)

// appendISODuration writes a finite interval as P1Y2M3DT4H5M6.7S, with a sign on
// each part that is negative, and without those that are zero.
func appendISODuration(buf []byte, span Span) []byte {
	const second, minute, hour = 1_000_000, 60_000_000, 3_600_000_000
	if span == (Span{}) {
		return append(buf, "PT0S"...)
	}
	part := func(amount int64, unit byte) {
		if amount != 0 {
			buf = append(strconv.AppendInt(buf, amount, 10), unit)
		}
	}
	buf = append(buf, 'P')
	part(int64(span.Months/12), 'Y')
	part(int64(span.Months%12), 'M')
	part(int64(span.Days), 'D')
	if span.Micros != 0 {
		buf = append(buf, 'T')
	}
	part(span.Micros/hour, 'H')
	part(span.Micros%hour/minute, 'M')
	if micros := span.Micros % minute; micros != 0 {
		buf = strconv.AppendFloat(buf, float64(micros)/second, 'f', 6, 64)
		buf = append(bytes.TrimSuffix(bytes.TrimRight(buf, "0"), []byte(".")), 'S')
	}
	return buf
}
