package calendar

import "encoding/binary"

// Moment is a date and time as it was written. Its day may be out of range.
type Moment struct {
	Day, Clock int64
	// Zone is nil if none was written. Else the clock is Offset ahead of Zone's.
	Zone   *Zone
	Offset int64
	// Infinite is the sign of an infinity, or 0.
	Infinite int64
}

// Reader reads dates and times under a session's settings.
type Reader struct {
	Zone  *Zone
	Order DateOrder
	Now   int64
}

// Read reads any spelling. An error says that input is not a typeName.
func (r Reader) Read(input, typeName string) (Moment, error) {
	moment, err := r.readTokens(input)
	if err != nil {
		return Moment{}, describe(err, typeName, input)
	}
	return moment, nil
}

// ReadISO reads the spellings that programs write, much faster than Read:
//
//	YYYY-MM-DD[{T| }HH:MM:SS[.FFFFFF][Z|{+|-}HH[[:]MM]]]
//
// It leaves anything else, errors included, to Read. The timestamp is an instant
// plus offset if the input is zoned, and a local time in either case.
func ReadISO(s string) (local, offset int64, zoned, ok bool) {
	const dateBytes, clockBytes = len("YYYY-MM-DD"), len("THH:MM:SS")
	if len(s) < dateBytes {
		return 0, 0, false, false
	}
	pairs, ok := readPairs(s, "0000-00-")
	tens, ones := s[8]-'0', s[9]-'0'
	date := Date{pairs&0xFF*100 + pairs>>16&0xFF, pairs >> 40 & 0xFF, int64(10*tens + ones)}
	if !ok || tens > 9 || ones > 9 || date.Year == 0 || !date.Valid() {
		return 0, 0, false, false
	}
	local, s = date.Days()*Day, s[dateBytes:]
	if len(s) < clockBytes || s[0] != ' ' && s[0] != 'T' {
		return local, 0, false, s == ""
	}
	pairs, ok = readPairs(s[1:], "00:00:00")
	hour, minute, second := pairs&0xFF, pairs>>24&0xFF, pairs>>48&0xFF
	if !ok || hour > 23 || minute > 59 || second > 59 {
		return 0, 0, false, false
	}
	local, s = local+((hour*60+minute)*60+second)*Second, s[clockBytes:]
	if peek(s) == '.' {
		end := 1
		for ; end < min(len(s), len(placeValues)) && isDigit(s[end]); end++ {
			local += int64(s[end]-'0') * placeValues[end]
		}
		s = s[end:]
	}
	if s == "" || s == "Z" {
		return local, 0, s != "", true
	}
	offset, ok = readISOOffset(s)
	return local, offset, true, ok
}

// placeValues holds what a digit is worth, by its distance from the point.
var placeValues = [...]int64{0, 100000, 10000, 1000, 100, 10, 1}

// readPairs matches eight bytes at once against a pattern, in which 0 is any
// digit. Each byte of the result is the two-digit number that starts there.
func readPairs(s, pattern string) (pairs int64, ok bool) {
	const ones = 0x0101010101010101
	want := binary.LittleEndian.Uint64([]byte(pattern))
	values := binary.LittleEndian.Uint64([]byte(s[:8])) ^ want
	separators := (want ^ '0'*ones + 0x7F*ones) >> 7 & ones
	// A digit's byte may be at most 9 and a separator's 0, or this sets its top bit.
	overflows := (values + 0x76*ones + 9*separators | values) & (0x80 * ones)
	return int64(values*10 + values>>8), overflows == 0
}

func readISOOffset(s string) (offset int64, ok bool) {
	if n := len(s); (n == len("+HHMM") || n == len("+HH:MM") && s[3] == ':') && s[n-2]-'0' <= 5 && isDigit(s[n-1]) {
		offset, s = int64(10*(s[n-2]-'0')+s[n-1]-'0')*Minute, s[:3]
	}
	if len(s) != len("+HH") || !isDigit(s[1]) || !isDigit(s[2]) {
		return 0, false
	}
	hours := int64(10*(s[1]-'0') + s[2] - '0')
	offset += hours * Hour
	if s[0] == '-' {
		offset = -offset
	}
	return offset, hours <= maxOffsetHours && (s[0] == '+' || s[0] == '-')
}
