package types

import (
	"encoding/binary"
	"math"
	"strings"
)

// DecodeKey appends the first field of key to out, and returns the rest of the key.
func DecodeKey(key string, order Order, out *Vector) (rest string) {
	if key[0] == tagNullFirst || key[0] == tagNullLast {
		out.AppendNull()
		return key[1:]
	}
	in := keyReader{key: key}
	if order.Desc {
		in.flip = 0xFF
	}
	switch out.Type.Rep {
	case RepInt:
		out.Ints = append(out.Ints, in.int())
	case RepFloat:
		out.Floats = append(out.Floats, in.float())
	case RepText:
		if text := in.text(); out.Type.ByRep() {
			out.Texts = append(out.Texts, text)
		} else {
			out.AppendNull()
		}
	case RepNumeric:
		out.Decimals = append(out.Decimals, in.decimal())
	case RepInterval:
		out.Spans = append(out.Spans, in.span())
	}
	return in.key
}

// keyReader consumes a key, undoing the inversion of its bytes.
type keyReader struct {
	key  string
	flip byte
}

func (r *keyReader) byte() byte {
	next := r.key[0] ^ r.flip
	r.key = r.key[1:]
	return next
}

func (r *keyReader) int() int64 {
	var value int64
	tag := r.byte()
	if tag < tagIntZero {
		tag, value = ^tag, -1
	}
	size := uint(tag - tagIntZero)
	var word [8]byte
	if len(r.key) >= len(word) {
		word = [8]byte(Bytes(r.key))
	} else {
		copy(word[:], r.key)
	}
	r.key = r.key[size:]
	const everyByte = 0x0101010101010101
	return value<<(8*size) | int64((binary.BigEndian.Uint64(word[:])^everyByte*uint64(r.flip))>>(64-8*size))
}

func (r *keyReader) float() float64 {
	rank := r.int()
	if rank < 0 {
		return -math.Float64frombits(uint64(-rank))
	}
	return math.Float64frombits(uint64(rank))
}

func (r *keyReader) text() string {
	r.byte()
	if end := strings.IndexByte(r.key, 0); r.flip == 0 && r.key[end+1] == 0x01 {
		text := r.key[:end]
		r.key = r.key[end+2:]
		return text
	}
	text := make([]byte, 0, strings.IndexByte(r.key, r.flip))
	for {
		next := r.byte()
		if next == 0x00 && r.byte() == 0x01 {
			return Freeze(text)
		}
		text = append(text, next)
	}
}

func (r *keyReader) decimal() Decimal {
	digits := []byte{'+'}
	switch r.byte() {
	case tagDecimalNaN:
		return Decimal{Form: DecimalNaN}
	case tagDecimalInf:
		return Decimal{Form: DecimalInf}
	case tagDecimalNegInf:
		return Decimal{Form: DecimalNegInf}
	case tagDecimalZero:
		return Decimal{}
	case tagDecimalNegative:
		digits[0], r.flip = '-', ^r.flip
	}
	exponent := int(r.int())
	for pair := r.byte(); pair != 0; pair = r.byte() {
		digits = append(digits, '0'+(pair-1)/10, '0'+(pair-1)%10)
	}
	for len(digits)-1 < exponent {
		digits = append(digits, '0')
	}
	scale := int32(len(digits) - 1 - exponent)
	coefficient := bigOfDigits(string(digits[1:]), 10)
	if digits[0] == '-' {
		coefficient.Neg(coefficient)
	}
	if coefficient.IsInt64() {
		return Decimal{Coef: coefficient.Int64(), Scale: scale}
	}
	return Decimal{Form: DecimalBig, Big: coefficient, Scale: scale}
}

// span fills months, then days, then microseconds, since each alone may be too
// narrow for the total.
func (r *keyReader) span() Span {
	days := r.int()
	micros := r.int()
	clamp := func(n int64) int64 { return min(max(n, math.MinInt32), math.MaxInt32) }
	months := clamp(days / daysPerMonth)
	days -= months * daysPerMonth
	return Span{Months: int32(months), Days: int32(clamp(days)), Micros: micros + (days-clamp(days))*microsPerDay}
}
