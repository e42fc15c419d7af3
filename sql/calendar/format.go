package calendar

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// digitPairs holds 00 to 99, each as the little-endian word of its two digits.
// It is longer so that a byte can index it unchecked.
var digitPairs = func() (pairs [256]uint16) {
	for i := range uint16(100) {
		pairs[i] = '0' + i/10 | ('0'+i%10)<<8
	}
	return pairs
}()

func pair(n uint32) uint64 { return uint64(digitPairs[byte(n)]) }

// AppendPadded appends a number with zeros before it, up to a width.
func AppendPadded(buf []byte, n uint64, width int) []byte {
	for limit := uint64(10); width > 1; limit, width = limit*10, width-1 {
		if n < limit {
			buf = append(buf, '0')
		}
	}
	return strconv.AppendUint(buf, n, 10)
}

// AppendDate appends a day as YYYY-MM-DD, and reports whether it is BC.
func AppendDate(buf []byte, day int64) (_ []byte, bc bool) {
	date := DateOf(day)
	written, bc := EraYear(date.Year)
	year := uint32(written)
	if year > 9999 {
		buf, year = strconv.AppendInt(buf, written/10000, 10), year%10000
	}
	buf = binary.LittleEndian.AppendUint64(buf, pair(year/100)|pair(year%100)<<16|'-'<<32|pair(uint32(date.Month))<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(buf, digitPairs[byte(date.Day)]), bc
}

// AppendClock appends a length of time as HH:MM:SS, with any fraction.
func AppendClock(buf []byte, micros uint64) []byte {
	if micros >= 100*Hour {
		buf, micros = strconv.AppendUint(buf, micros/(100*Hour), 10), micros%(100*Hour)
	}
	seconds, fraction := uint32(micros/Second), uint32(micros%Second)
	minutes := seconds / 60
	buf = binary.LittleEndian.AppendUint64(buf, pair(minutes/60)|':'<<16|pair(minutes%60)<<24|':'<<40|pair(seconds%60)<<48)
	if fraction == 0 {
		return buf
	}
	digits := pair(fraction/10000) | pair(fraction/100%100)<<16 | pair(fraction%100)<<32
	buf = binary.LittleEndian.AppendUint64(buf, '.'|digits<<8)
	unused := bits.LeadingZeros64(digits^0x303030303030)/8 - 1 // the trailing zeros and the eighth byte
	return buf[:len(buf)-unused]
}

// AppendLocal appends a date and a time, and reports whether they are BC.
func AppendLocal(buf []byte, local int64) (_ []byte, bc bool) {
	day, clock := Split(local)
	buf, bc = AppendDate(buf, day)
	return AppendClock(append(buf, ' '), uint64(clock)), bc
}

// AppendOffset appends an offset from UTC as +HH, +HH:MM or +HH:MM:SS.
func AppendOffset(buf []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	if offset%Hour == 0 && offset < 100*Hour {
		hours := digitPairs[byte(offset/Hour)]
		return append(buf, sign, byte(hours), byte(hours>>8))
	}
	buf = AppendClock(append(buf, sign), uint64(offset))
	for range 2 {
		if string(buf[len(buf)-3:]) == ":00" {
			buf = buf[:len(buf)-3]
		}
	}
	return buf
}

// DateOrder is how to read a date, such as 1/2/03, that does not say which
// field is which.
type DateOrder uint8

// The orders.
const (
	MDY DateOrder = iota
	DMY
	YMD
)

func (o DateOrder) String() string { return [...]string{"MDY", "DMY", "YMD"}[o] }
